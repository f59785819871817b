"""The tests of every feature, refits on half of the subjects, and the tables that join them."""

import logging
from pathlib import Path
from typing import Any

from pamacro.io import store
from pamacro.methods.fitted import Fits
from pamacro.model.settings import Objective, Penalties, Settings
from pamacro.pipeline.progress import progress


def resample(
    study: Path, fits: list[Path], first: str, last: str, objective: Objective, seed: int, threads: int
) -> dict[str, Any]:
    """Resamples `first` to `last`, counted from 1, at the penalties that tuning chose on all subjects."""
    from pamacro.biomarkers.resampling import refit

    [own], loaded = Fits.gather(map(store.load, fits)), store.load_study(study)
    penalties, settings = Penalties.of(own.refit.diagnostics), Settings(objective)
    numbers = progress(range(int(first) - 1, int(last)), "resamples")
    return {"refits": [refit(loaded, number, seed, penalties, settings, threads) for number in numbers]}


def discover(study: Path, settings: dict[str, float], threads: int, gwas: Path) -> dict[str, Any]:
    from pamacro.biomarkers.context import Context
    from pamacro.biomarkers.credible_sets import credible_sets
    from pamacro.biomarkers.discovery import Discovery
    from pamacro.biomarkers.effects import effects_table, summary_statistics
    from pamacro.biomarkers.structure import ancestry_table
    from pamacro.io.gwas import write_summary_statistics

    discovery = Discovery(Context.of(store.load_study(study).cohort, settings["locus_kb"], threads))
    effects, ancestry = effects_table(discovery, fdr := settings["fdr"]), ancestry_table(discovery, fdr)
    if ancestry["concern"][0]:
        logging.getLogger(__name__).warning("%s See ancestry.tsv.", ancestry["verdict"][0])
    write_summary_statistics(summary_statistics(discovery, effects), gwas)
    sets = credible_sets(discovery, fdr)
    return {"tests": discovery.findings(fdr), "effects": effects, "credible_sets": sets, "ancestry": ancestry}


def rank(
    study: Path, tests: Path, fits: list[Path], refits: list[Path], genes: list[Path], window_kb: float
) -> dict[str, Any]:
    """Without `fits`, the columns of the fit stay empty."""
    from pamacro.biomarkers.context import Context
    from pamacro.biomarkers.stability import Selected
    from pamacro.biomarkers.verdicts import findings_table, loci_table
    from pamacro.io.references.genes import read_genes

    cohort, findings = store.load_study(study).cohort, store.load(tests)
    resampled = [refit for file in refits for refit in store.load(file)]
    for own in Fits.gather(map(store.load, fits)):
        context, weights = Context.of(cohort, findings.locus_kb), [refit.weights for refit in resampled]
        selected = Selected(context.design, context.linkage_given(findings.basis), own.refit.weights, weights)
        findings = selected.beside(findings)
    ranked = findings.biomarkers(cohort)
    return {
        "biomarkers": ranked,
        "loci": loci_table(ranked, read_genes(genes[0]) if genes else None, int(1000 * window_kb)),
        "snp_protein_pairs": findings.snp_protein_pairs(cohort),
        "findings": findings_table(findings, resampled),
    }


def terms(study: Path, fits: list[Path]) -> dict[str, Any]:
    from pamacro.biomarkers.terms import term_table

    [own], loaded = Fits.gather(map(store.load, fits)), store.load_study(study)
    return {"term_tests": term_table(loaded.cohort, own, bool(loaded.unlabelled))}
