"""Refits on half of the subjects, and the tables of biomarkers, loci, pairs, terms and ancestry."""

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


def rank(
    study: Path,
    fits: list[Path],
    refits: list[Path],
    genes: list[Path],
    settings: dict[str, float],
    threads: int,
) -> dict[str, Any]:
    from pamacro.biomarkers.ancestry import ancestry_table
    from pamacro.biomarkers.evidence import Evidence
    from pamacro.biomarkers.ranking import Ranking
    from pamacro.biomarkers.summaries import findings_table, loci_table
    from pamacro.biomarkers.terms import term_table
    from pamacro.io.references.genes import read_genes

    [own], loaded = Fits.gather(map(store.load, fits)), store.load_study(study)
    cohort, resampled = loaded.cohort, [refit for file in refits for refit in store.load(file)]
    evidence = Evidence(cohort, own.refit.preprocessing.apply(cohort), settings["locus_kb"], threads)
    ranking = Ranking(evidence, own.refit.weights, [refit.weights for refit in resampled], settings["fdr"])
    ranked = ranking.biomarkers(tests := ranking.tests())
    structure = ancestry_table(evidence, ranked)
    if confounded := bool(structure["concern"][0]):
        logging.getLogger(__name__).warning("%s See ancestry.tsv.", structure["verdict"][0])
    return {
        "biomarkers": ranked,
        "loci": loci_table(
            ranked, read_genes(genes[0]) if genes else None, int(1000 * settings["window_kb"])
        ),
        "snp_protein_pairs": ranking.pairs(tests),
        "term_tests": term_table(cohort, own, bool(loaded.unlabelled)),
        "ancestry": structure,
        "findings": findings_table(tests, resampled, settings["fdr"], confounded),
    }
