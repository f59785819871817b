"""From the fits and resamples to the tables of biomarkers, loci, pairs, terms and ancestry."""

import logging
from pathlib import Path

from pamacro.biomarkers.ancestry import ancestry_table
from pamacro.biomarkers.evidence import Evidence
from pamacro.biomarkers.ranking import Ranking
from pamacro.biomarkers.summaries import findings_table, loci_table
from pamacro.biomarkers.terms import term_table
from pamacro.data.folds import nested_folds
from pamacro.evaluation.heldout import load_fits
from pamacro.io import store
from pamacro.io.references.genes import read_genes
from pamacro.results import write_table

log = logging.getLogger(__name__)


def run(
    study: Path,
    fits: list[Path],
    refits: list[Path],
    genes: list[Path],
    settings: dict[str, float],
    cv: dict[str, int],
    seed: int,
    threads: int,
    biomarkers: Path,
    loci: Path,
    pairs: Path,
    term_tests: Path,
    ancestry: Path,
    findings: Path,
) -> None:
    loaded, fitted = store.load_study(study), load_fits(fits, "pamacro")
    cohort, resampled = loaded.cohort, [refit for file in refits for refit in store.load(file)]
    fdr, locus_kb, window_kb = settings["fdr"], settings["locus_kb"], settings["window_kb"]
    evidence = Evidence(cohort, fitted["all"].preprocessing.apply(cohort), locus_kb, threads)
    ranking = Ranking(evidence, fitted["all"].weights, [refit.weights for refit in resampled], fdr)
    tests = ranking.tests()
    ranked = ranking.biomarkers(tests)
    structure = ancestry_table(evidence, ranked)
    if confounded := bool(structure["concern"][0]):
        log.warning("%s See ancestry.tsv.", structure["verdict"][0])
    folds = nested_folds(cohort, **cv, seed=seed)
    write_table(ranked, biomarkers)
    write_table(loci_table(ranked, read_genes(genes[0]) if genes else None, int(1000 * window_kb)), loci)
    write_table(ranking.pairs(tests), pairs)
    write_table(term_table(cohort, fitted, folds, bool(loaded.unlabelled)), term_tests)
    write_table(structure, ancestry)
    write_table(findings_table(tests, resampled, fdr, confounded), findings)
