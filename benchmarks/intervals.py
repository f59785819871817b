"""Coverage of the 90% prediction intervals among new simulated subjects, with and without each view.

Each cohort has the paper's size. Pa-MACRO+ is fitted, and its intervals are measured, as in the workflow.
"""

import argparse

import numpy as np
from harness import print_header, print_row

from pamacro import Cohort, PaMACROPlus
from pamacro.data.genotypes import Genotypes
from pamacro.features import Table
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

TRAINING, NEW = 244, 1000
CASES = {  # the share of each view's features that the new subjects lack
    "Nothing": {},
    "Genotypes": {"snp": 1},
    "Proteins": {"protein": 1},
    "Imaging": {"imaging": 1},
    "All but imaging": {"snp": 1, "protein": 1, "exposure": 1},
    "Half of the proteins and regions": {"protein": 0.5, "imaging": 0.5},
}


def withheld(cohort: Cohort, shares: dict[str, float], seed: int) -> Cohort:
    def blank(values: np.ndarray, view: str) -> np.ndarray:
        return np.where(
            np.random.default_rng(seed).random(values.shape[1]) < shares.get(view, 0), np.nan, values
        )

    dosages = blank(cohort.genotypes.dosages(np.arange(len(cohort.variants))), "snp")
    views = {name: Table(blank(view.values, name), view.names) for name, view in cohort.views.items()}
    return cohort.replace(genotypes=Genotypes.from_dosages(dosages)).with_views(**views)


def main(cohorts: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {case: [] for case in CASES}
    for seed in range(1, cohorts + 1):
        everyone = simulate(Recipe(subjects=TRAINING + NEW), seed).study
        new = everyone.cohort.take(np.arange(TRAINING, TRAINING + NEW))
        study = everyone.training(np.arange(TRAINING))
        model = PaMACROPlus().calibrate(study.cohort, study.unlabelled)
        for case, shares in CASES.items():
            rows = model.explain(withheld(new, shares, seed))
            rows = rows[rows["target"].isin(new.scores.names)]
            lower, upper = (rows[end].to_numpy().reshape(NEW, -1) for end in ("lower", "upper"))
            covered = (lower <= new.scores.values) & (new.scores.values <= upper)
            results[case].append((covered.mean(), np.mean((upper - lower) / new.scores.values.std(axis=0))))
    print_header("New subjects lack", "Coverage", "Lowest and highest cohort", "Width, in SDs of the score")
    for case, found in results.items():
        coverage, width = np.transpose(found)
        extremes = f"{coverage.min():.1%}–{coverage.max():.1%}"
        print_row(case, f"{coverage.mean():.1%}", extremes, f"{width.mean():.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=10)
    main(parser.parse_args().cohorts)
