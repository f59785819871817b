"""Calibration, power and recovery of the biomarker tests, on cohorts with planted truth.

Usage: python benchmarks/biomarkers.py [{fdr,power,recovery,terms,locus,credible} [cohorts] [first seed]]
The scenarios on real data need PAMACRO_TEST_DATA, and `credible` needs R with susieR.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scenarios
from harness import print_header, print_row
from references import susie_r
from scenarios import APOC1, DEFAULT, Case, planted
from scipy import stats

from pamacro.biomarkers.context import Context
from pamacro.biomarkers.credible_sets import MOST, credible_sets, map_region
from pamacro.biomarkers.discovery import Discovery
from pamacro.biomarkers.linkage import CHANCE
from pamacro.biomarkers.stability import Selected
from pamacro.biomarkers.terms import LEVEL, term_table
from pamacro.data.cohort import Study
from pamacro.data.folds import nested_folds
from pamacro.data.preprocessing import Training
from pamacro.methods.fitted import Fits
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.simulation.cohort import standardise

FDR = 0.1
VIEWS = ("snp", "protein", "imaging", "gxe", "pair")
Scenario = Callable[[int], Case]


def hits(context: Context, view: str, found: np.ndarray, truth: set) -> np.ndarray:
    """Found × true (index, column) rows: which are the same feature, or SNPs linked beyond chance."""
    true = np.array(sorted(truth), int).reshape(-1, 2)
    same = found[:, None, 0] == true[:, 0]
    if view in ("snp", "gxe", "pair"):
        r = context.linkage.unit(found[:, 0]) @ context.linkage.unit(true[:, 0]).T
        near = context.snps.chromosome[found[:, None, 0]] == context.snps.chromosome[true[:, 0]]
        same |= near & (r**2 * context.genotyped.sum() >= CHANCE)
    return same & (found[:, None, 1] == true[:, 1])


def discoveries(case: Case) -> dict[tuple[str, str], float]:
    """By view: each claim's false share and power, beside that of one-at-a-time tests against severity."""
    discovery, result = Discovery(Context.of(case.cohort)), {}
    context = discovery.context
    views = discovery.views | dict(zip(["pair"], discovery.pairs.values(), strict=False))
    for view, rows in ((view, found.tests.rows) for view, found in views.items()):
        truth = case.truth.get(view, set())
        for claim, true in {"": truth, "imaging_": truth | case.in_pattern.get(view, set())}.items():
            if not claim or (view not in ("pair", "imaging") and discovery.outcomes.pattern):
                passing = rows[rows[f"{claim}lead"] & (rows[f"{claim}q_value"] <= FDR)]
                found = passing[["index", "column"]].to_numpy()
                matches = hits(context, view, found, true)
                right = matches.any(axis=1)
                if view == "snp":
                    right |= np.isin(context.cohort.variants.chromosome[found[:, 0]], case.polygenic)
                result[f"{claim}false", view] = (~right).sum() / max(len(found), 1)
                result[f"{claim}found", view] = len(found)
                result[f"{claim}power", view] = matches.any(axis=0).mean() if true else np.nan
    severity = standardise(context.design.severity)
    for view in {"snp", "protein"} & {view for view in views if case.truth.get(view)}:
        if view == "snp":
            r = context.snps.covariances(severity[:, None])[:, 0].astype(float)
        else:
            r = severity @ standardise(case.given["proteins"]) / len(severity)
        p = 2 * stats.t.sf(np.abs(r) * np.sqrt((len(severity) - 2) / (1 - r**2)), len(severity) - 2)
        passing = np.flatnonzero(stats.false_discovery_control(p) <= FDR)
        result["single", view] = (
            hits(context, view, np.c_[passing, 0 * passing], case.truth[view]).any(axis=0).mean()
        )
    return result


def recovery(case: Case) -> dict[tuple[str, str], float]:
    """The share of the k planted features in the top k loci, by `rank` and by `weight_rank`."""
    context, result = Context.of(case.cohort), {}
    weights = fit_pamacro(Training.of(Study(context.cohort))).weights
    findings = Selected(context.design, context.linkage, weights, []).beside(Discovery(context).findings(FDR))
    for view, tests in findings.views.items():
        weighted = tests.rows.dropna(subset="weight_rank").sort_values("weight_rank")
        for order, rows in {"rank": tests.rows, "weight": weighted}.items():
            top = rows.drop_duplicates(["locus", "column"])[["index", "column"]].head(len(case.truth[view]))
            result[order, view] = hits(context, view, top.to_numpy(), case.truth[view]).any(axis=0).mean()
    return result


def term_rejections(case: Case) -> dict[str, float]:
    study = Study(case.cohort)
    folds = nested_folds(study.cohort).values()
    fits = [(fold, fit_pamacro(Training.of(study.training(fold.train)))) for fold in folds]
    table = term_table(study.cohort, Fits("pamacro", fits), unlabelled=False).set_index(["term", "part"])
    table = table.drop(index=["score:score_2", "score:score_3", "class:HC", "class:MCI"], level="term")
    return {f"{term} {part}".removesuffix(" all"): p <= LEVEL for (term, part), p in table["p_value"].items()}


def one_locus(case: Case) -> dict[str, float]:
    passing = Discovery(Context.of(case.cohort)).snps.tests.rows.query(f"q_value <= {FDR}")
    trio = passing[np.isin(case.given["variants"].id[passing["index"]], APOC1)]
    return {"one locus": len(trio) == 3 and trio["locus"].nunique() == 1}


def causal_snps(seed: int) -> Case:
    """In full LD, two neighbouring SNPs explain 12% and 7% of a score."""
    (genotypes, variants), rng = scenarios.real("geuvadis", "expression.tsv")[0], scenarios.generator(seed)
    causal = rng.integers(500, len(variants) - 500) + np.array([0, rng.integers(50, 500)])
    score = standardise(genotypes.dosages(causal)) @ [0.35, 0.26] + 0.9 * rng.standard_normal(
        len(genotypes.rows)
    )
    return Case(
        {"genotypes": genotypes, "variants": variants, "scores": score}, {"snp": {(j, 0) for j in causal}}
    )


def coverage(case: Case) -> dict[str, float]:
    sets = credible_sets(Discovery(Context.of(case.cohort)), FDR).groupby(["locus", "set"])["feature"]
    causal = case.given["variants"].id[case.indices("snp")]
    return {"sets": sets.ngroups, "covering": sum(members.isin(causal).any() for _, members in sets)}


def against_susie_r(seeds: range) -> None:
    regions, ours = [], []
    for case in map(causal_snps, seeds):
        context = (discovery := Discovery(Context.of(case.cohort))).context
        around = context.linkage.around(discovery.snps.tests.rows["index"][0], MOST)
        snps, found = map_region(context, discovery.snps.model, 0, around)
        regions.append((case.given["genotypes"].dosages(snps), case.given["scores"]))
        ours.append(found.pip)
    with tempfile.TemporaryDirectory() as folder:
        pips = np.concatenate(ours), np.concatenate([pip for pip, _ in susie_r(regions, Path(folder))])
    print(f"Against susieR in {len(seeds)} regions: r = {np.corrcoef(pips)[0, 1]:.4f},", end=" ")
    print(f"largest difference {np.abs(np.subtract(*pips)).max():.3f}")


def _one(statistic: Callable[[Case], dict], scenario: Scenario, seed: int) -> pd.Series:
    return pd.Series(statistic(scenario(seed)), dtype=float)


def measure(
    statistic: Callable[[Case], dict], scenario: Scenario, seeds: Iterable[int], mapper=map
) -> pd.DataFrame:
    return pd.DataFrame(list(mapper(partial(_one, statistic, scenario), seeds)))


def report(statistic: Callable[[Case], dict], cases: dict[str, Scenario], seeds: range, columns=None) -> None:
    """A Markdown table of means ± standard errors over cohorts. All the mice are slow, and get 30."""
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for number, (name, scenario) in enumerate(cases.items()):
            table = measure(statistic, scenario, seeds[: 30 if "relatives" in name else None], pool.map)
            table = table.reindex(columns=columns or table.columns)
            if not number:
                print_header("Scenario", *(" ".join(c) if isinstance(c, tuple) else c for c in table))
            cells = (
                f"{table[c].mean():.3f} ± {table[c].sem():.3f}" if table[c].count() else "" for c in table
            )
            print_row(name, *cells)


def main(topic: str, cohorts: str = "100", first: str = "1000") -> None:
    seeds = range(int(first), int(first) + int(cohorts))
    sizes = {f"{n} subjects": partial(planted, replace(DEFAULT, subjects=n)) for n in (244, 1000)}
    if topic == "fdr":
        columns = [(claim, view) for claim in ("false", "imaging_false") for view in VIEWS]
        columns = [c for c in columns if c[0] == "false" or c[1] in ("snp", "protein", "gxe")] + [
            ("found", "snp")
        ]
        report(
            discoveries,
            scenarios.simulated_nulls() | scenarios.REAL_NULLS | scenarios.LARGER_NULLS,
            seeds,
            columns,
        )
    elif topic == "power":
        columns = [
            (kind, view) for kind in ("power", "single", "false", "imaging_power") for view in VIEWS[:4]
        ]
        report(discoveries, {"244 subjects": sizes["244 subjects"]}, seeds, columns)
        report(discoveries, {"1000 subjects": sizes["1000 subjects"]}, seeds[: len(seeds) // 10], columns)
    elif topic == "recovery":
        report(recovery, sizes, seeds)
    elif topic == "terms":
        cases = {
            "Nothing planted": replace(scenarios.NOTHING, decoy_factor=0),
            "Proteins alone": scenarios.NO_GENETICS,
        }
        cases |= {"All planted": DEFAULT}
        report(term_rejections, {name: partial(planted, recipe) for name, recipe in cases.items()}, seeds)
    elif topic == "locus":
        report(one_locus, {"`kg_apoe`": scenarios.apoe_effect}, seeds)
    elif topic == "credible":
        total = measure(coverage, causal_snps, seeds).sum()
        print(f"{total['covering']:.0f} of {total['sets']:.0f} credible sets hold a causal SNP")
        against_susie_r(seeds[:20])
    else:
        sys.exit(__doc__)


EVERYTHING = [["fdr"], ["power", "400"], ["recovery", "30"], ["terms"], ["locus"], ["credible", "400"]]

if __name__ == "__main__":
    for arguments in [sys.argv[1:]] if sys.argv[1:] else EVERYTHING:
        main(*arguments)
