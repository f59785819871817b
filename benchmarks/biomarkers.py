"""Calibration, power and recovery of the biomarker tables, on cohorts with planted truth.

Usage: python benchmarks/biomarkers.py [{fdr,power,recovery,terms,ancestry,locus} [cohorts] [first seed]]
The scenarios on real genotypes need PAMACRO_TEST_DATA.
"""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_header, print_row
from scipy import stats

from pamacro.biomarkers.ancestry import ancestry_table
from pamacro.biomarkers.evidence import Evidence
from pamacro.biomarkers.ranking import VIEWS, Ranking
from pamacro.biomarkers.terms import LEVEL, term_table
from pamacro.data.cohort import Study
from pamacro.data.folds import nested_folds
from pamacro.data.preprocessing import Preprocessing, Training
from pamacro.features import Table
from pamacro.io.genotypes.plink import read_genotypes
from pamacro.methods.fitted import Fits
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.simulation.cohort import Simulated, simulate, standardise
from pamacro.simulation.recipe import Recipe

FDR = 0.1
DEFAULT = Recipe(unlabelled=0)
NO_INTERACTION = replace(DEFAULT, interaction_effects=())
NO_GENETICS = replace(NO_INTERACTION, locus_effects=(), pqtl_correlations=())
APOC1 = ("rs4420638", "rs56131196", "rs12721051")
Scenario = Callable[[int], Simulated]
Planted = set[tuple[int, int]]


def changed(simulated: Simulated, **fields: object) -> Simulated:
    cohort = simulated.study.cohort
    views = {name: fields.pop(name) for name in cohort.views if name in fields}
    return replace(simulated, study=Study(cohort.replace(**fields).with_views(**views)))


@cache
def real(name: str, table: str, column: str) -> tuple:
    folder = Path(os.environ["PAMACRO_TEST_DATA"], "data", name)
    genotypes, variants, subjects = read_genotypes(folder / "genotypes")
    labels = pd.read_csv(folder / table, sep="\t", index_col=0, dtype=str)[column][subjects]
    return genotypes, variants, labels.to_numpy(str)


def skewed_noise_in_the_rare_exposure(recipe: Recipe, seed: int) -> Simulated:
    exposed = simulate(recipe, seed).study.cohort.views["exposure"].values[:, 3]  # one subject in 20
    noise = np.random.default_rng([seed, 1]).exponential(2, len(exposed))
    return simulate(recipe, seed, background=exposed * noise)


def proteins_that_follow_disease(recipe: Recipe, seed: int) -> Simulated:
    """Ten more proteins respond to atrophy, and each to a disease-free SNP: adjusting for them is a trap."""
    simulated, rng = simulate(recipe, seed), np.random.default_rng([seed, 1])
    cohort, regions = simulated.study.cohort, [row["index"] for row in simulated.planted("imaging")]
    imaging = cohort.views["imaging"].values
    atrophy = standardise(imaging.mean(axis=1) - imaging[:, regions].mean(axis=1))
    snps = standardise(cohort.genotypes.dosages(rng.choice(recipe.snps, 10, replace=False)))
    extra = 0.4 * atrophy[:, None] + snps * np.linspace(0.1, 0.7, 10) + 0.8 * rng.standard_normal(snps.shape)
    names = (*cohort.views["protein"].names, *(f"follower_{j}" for j in range(10)))
    simulated.truth.extend(
        {"view": "protein", "role": "disease", "entry": "", "exposure": "", "index": recipe.proteins + j}
        for j in range(10)
    )
    return changed(simulated, protein=Table(np.hstack([cohort.views["protein"].values, extra]), names))


def proteins_with_a_batch_effect(recipe: Recipe, seed: int) -> Simulated:
    """Every protein shares a disease-free factor with those that follow disease: a trap for proteins."""
    simulated = proteins_that_follow_disease(recipe, seed)
    proteins = simulated.study.cohort.views["protein"]
    batch = 0.4 * np.random.default_rng([seed, 2]).standard_normal((recipe.subjects, 1))
    return changed(simulated, protein=Table(proteins.values + batch, proteins.names))


def ancestry_driven(recipe: Recipe, components: int, seed: int) -> Simulated:
    genotypes, variants, continent = real("kg_genomewide", "samples.tsv", "super_pop")
    shift = pd.Series(continent).map({"AFR": 1.0, "EAS": -1.0, "EUR": 0.0, "AMR": -0.3}).to_numpy()
    simulated = simulate(replace(recipe, subjects=len(shift)), seed, (genotypes, variants), shift)
    return changed(simulated, ancestry_components=components)


def caged_mice(recipe: Recipe, seed: int) -> Simulated:
    """Related mice from 150 cages, with an effect of the cage."""
    genotypes, variants, cage = real("hs_mice", "outcomes.tsv", "cage")
    rng = np.random.default_rng([seed, 1])
    rows = np.flatnonzero(np.isin(cage, rng.choice(np.unique(cage), 150, replace=False)))
    effect = rng.standard_normal(150)[np.unique(cage[rows], return_inverse=True)[1]]
    simulated = simulate(replace(recipe, subjects=len(rows)), seed, (genotypes.take(rows), variants), effect)
    return changed(simulated, groups=cage[rows])


def null_scenarios(**sizes: int) -> dict[str, Scenario]:
    no_genetics, no_interaction = replace(NO_GENETICS, **sizes), replace(NO_INTERACTION, **sizes)
    return {
        "No genetic effect": partial(simulate, no_genetics),
        "Main effects, a rare exposure's included": partial(
            simulate, replace(no_interaction, exposure_effects=(0.3, 0.3, 0.3, 0.6))
        ),
        "Noise that depends on an exposure": partial(simulate, no_interaction, noise_by_exposure=0.6),
        "Skewed noise in the rare exposure": partial(skewed_noise_in_the_rare_exposure, no_interaction),
        "Proteins that follow disease, with pQTLs": partial(proteins_that_follow_disease, no_genetics),
        "The same, and a batch effect in all proteins": partial(proteins_with_a_batch_effect, no_genetics),
    }


REAL_SCENARIOS: dict[str, Scenario] = {
    "`kg_genomewide`, ancestry effect, 10 components": partial(ancestry_driven, NO_GENETICS, 10),
    "`hs_mice`, cage effect, `groups`": partial(caged_mice, NO_GENETICS),
}


def planted(simulated: Simulated, view: str) -> Planted:
    exposures = ("", *simulated.study.cohort.views["exposure"].names)
    return {(row["index"], max(exposures.index(row["exposure"]) - 1, 0)) for row in simulated.planted(view)}


def evidence_of(simulated: Simulated) -> Evidence:
    cohort = simulated.study.cohort
    return Evidence(cohort, Preprocessing.fit(cohort).apply(cohort))


def score(rows: pd.DataFrame, truth: Planted) -> tuple[float, float]:
    """The share of the rows' loci that hold nothing planted, and the share of the planted that they hold."""
    hits = rows[np.array([pair in truth for pair in zip(rows["index"], rows["column"], strict=True)], bool)]
    found, true = (len(part[["locus", "column"]].drop_duplicates()) for part in (rows, hits))
    return (found - true) / max(found, 1), len(hits) / len(truth) if truth else np.nan


def discoveries(simulated: Simulated) -> dict[tuple[str, str], float]:
    """Each view's false proportion and power; and the power of one-at-a-time tests against severity."""
    evidence, result = evidence_of(simulated), {}
    tests = (evidence.snps(), evidence.proteins, evidence.regions, evidence.interactions())
    for view, test in zip(VIEWS, tests, strict=True):
        passing = test.rows[test.rows["q_value"] <= FDR]
        result["false", view], result["power", view] = score(passing, planted(simulated, view))
    design = evidence.design
    for view, r in {
        "snp": design.snps.covariances(design.severity[:, None])[:, 0].astype(float),
        "protein": design.severity @ design.omics / len(design),
    }.items():
        p = 2 * stats.t.sf(np.abs(r) * np.sqrt((len(design) - 2) / (1 - r**2)), len(design) - 2)
        passing = np.flatnonzero(stats.false_discovery_control(p) <= FDR)
        # Its SNPs are grouped into loci as ours are, so that a linked SNP earns the same credit.
        if view == "snp":
            pairs = np.c_[np.union1d(passing, [snp for snp, _ in planted(simulated, view)]).astype(int)]
            rows = evidence.loci(np.c_[pairs, 0 * pairs], r[pairs[:, 0]] * np.sqrt(len(design)), len(r))
            passing = rows["index"][rows["locus"].isin(passing)].to_numpy()
        truth = [index for index, _ in planted(simulated, view)]
        result["single", view] = np.isin(truth, passing).mean() if truth else np.nan
    return result


def recovery(simulated: Simulated) -> dict[tuple[str, str], float]:
    """The share of the k planted features in the top k loci, by `rank` and by the fit's weights alone."""
    training = Training.of(simulated.study)
    ranking = Ranking(
        Evidence(simulated.study.cohort, training.design), fit_pamacro(training).weights, [], FDR
    )
    tests, result = ranking.tests(), {}
    for view in VIEWS:
        truth, table = planted(simulated, view), ranking.view(view, tests[view].rows)
        table["locus"] = table.get("locus", table["index"])
        weighted = table[table["weight"] != 0].sort_values("weight", key=np.abs, ascending=False)
        for order, rows in {"rank": table, "weight": weighted}.items():
            top = rows[["locus", "column"]].drop_duplicates().head(len(truth))
            result[order, view] = score(table.merge(top), truth)[1]
    return result


def term_rejections(simulated: Simulated) -> dict[str, float]:
    study, folds = simulated.study, nested_folds(simulated.study.cohort)
    fits = [(fold, fit_pamacro(Training.of(study.training(fold.train)))) for fold in folds.values()]
    table = term_table(study.cohort, Fits("pamacro", fits), unlabelled=False).set_index(["term", "part"])
    table = table.drop(index=["score:MMSE", "score:RAVLT", "class:HC", "class:MCI"], level="term")
    return {f"{term} {part}".removesuffix(" all"): p <= LEVEL for (term, part), p in table["p_value"].items()}


def concerns(simulated: Simulated) -> dict[str, float]:
    evidence = evidence_of(simulated)
    ranking = Ranking(evidence, [], [], FDR)
    table = ancestry_table(evidence, ranking.biomarkers(ranking.tests()))
    return dict(zip(table["check"], table["concern"], strict=True))


def apoe_effect(seed: int) -> Simulated:
    genotypes, variants, _ = real("kg_apoe", "samples.tsv", "super_pop")
    recipe = replace(NO_INTERACTION, subjects=len(genotypes.rows), locus_effects=(0.4,), loci=APOC1[:1])
    return simulate(recipe, seed, (genotypes, variants))


def one_locus(simulated: Simulated) -> dict[str, float]:
    passing = evidence_of(simulated).snps().rows.query(f"q_value <= {FDR}")
    trio = passing[np.isin(simulated.study.cohort.variants.id[passing["index"]], APOC1)]
    together = len(trio) == 3 and trio["locus"].nunique() == 1
    return {"one locus": together, "false": score(passing, planted(simulated, "snp"))[0]}


def measure(statistic: Callable[[Simulated], dict], scenario: Scenario, seeds: Iterable[int]) -> pd.DataFrame:
    return pd.DataFrame([pd.Series(statistic(scenario(seed)), dtype=float) for seed in seeds])


def report(
    statistic: Callable[[Simulated], dict], scenarios: dict[str, Scenario], seeds: range, only: str = ""
) -> None:
    """A Markdown table of means ± standard errors over cohorts."""
    for number, (name, scenario) in enumerate(scenarios.items()):
        table = measure(statistic, scenario, seeds)
        table = table[only] if only else table
        if not number:
            names = [" ".join(column) if isinstance(column, tuple) else column for column in table]
            print_header("Scenario", *names)
        cells = (f"{table[column].mean():.3f} ± {table[column].sem():.3f}" for column in table)
        print_row(name, *cells)


def main(topic: str, cohorts: str = "200", first: str = "1000") -> None:
    seeds = range(int(first), int(first) + int(cohorts))
    sizes = {f"{n} subjects": partial(simulate, replace(DEFAULT, subjects=n)) for n in (244, 1000)}
    if topic == "fdr":
        report(discoveries, null_scenarios() | REAL_SCENARIOS, seeds, "false")
    elif topic == "power":
        report(discoveries, sizes, seeds)
    elif topic == "recovery":
        report(recovery, {f"{n} subjects": partial(simulate, Recipe(subjects=n)) for n in (244, 1000)}, seeds)
    elif topic == "terms":
        nothing = replace(NO_GENETICS, protein_effects=(0,), decoy_pqtl=0, decoy_factor=0, affected_regions=0)
        cases = {"Nothing planted": nothing, "Proteins alone": NO_GENETICS, "All planted": DEFAULT}
        report(term_rejections, {name: partial(simulate, recipe) for name, recipe in cases.items()}, seeds)
    elif topic == "ancestry":
        cases = {f"`kg_genomewide`, {k} components": partial(ancestry_driven, DEFAULT, k) for k in (0, 10)}
        report(concerns, {"No structure": sizes["244 subjects"], **cases}, seeds)
    elif topic == "locus":
        report(one_locus, {"`kg_apoe`": apoe_effect}, seeds)
    else:
        sys.exit(__doc__)


EVERYTHING = [["fdr"], ["power"], ["recovery", "100"], ["terms", "100"], ["ancestry", "30"], ["locus", "100"]]

if __name__ == "__main__":
    for arguments in [sys.argv[1:]] if sys.argv[1:] else EVERYTHING:
        main(*arguments)
