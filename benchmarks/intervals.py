"""Coverage of the 90% prediction intervals among new simulated subjects, with and without each view.

Each cohort has the paper's size. Pa-MACRO+ is fitted, saved and reloaded as in the workflow.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import print_header, print_row

from pamacro.data.cohort import Cohort, Study
from pamacro.data.folds import nested_folds
from pamacro.data.genotypes import Genotypes
from pamacro.evaluation.new_subjects import score_subjects
from pamacro.features import Table
from pamacro.io import store
from pamacro.io.saved_model import SavedModel, load_model
from pamacro.methods.plus.fit import fit_plus
from pamacro.pipeline.steps import save_model
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

METHOD, TRAINING, NEW = "pamacro_plus", 244, 1000
CV = {"outer": 5, "inner": 5, "repeats": 1}
CASES = {  # the share of each view's features that the new subjects lack
    "Nothing": {},
    "Genotypes": {"genotypes": 1},
    "Proteins": {"proteins": 1},
    "Imaging": {"imaging": 1},
    "All but imaging": {"genotypes": 1, "proteins": 1, "environment": 1},
    "Half of the proteins and regions": {"proteins": 0.5, "imaging": 0.5},
}


def fit(study: Study, folder: Path) -> SavedModel:
    fits = {name: fit_plus(study, fold) for name, fold in nested_folds(study.cohort, **CV).items()}
    (folder / METHOD).mkdir()
    store.save(fits, batch := folder / METHOD / "1.pickle")
    store.save_study(study, folder / "study")
    save_model.run(folder / "study", [batch], [METHOD], CV, 1, "vbm", True, folder / "model.npz")
    return load_model(folder / "model.npz")


def withheld(cohort: Cohort, model: SavedModel, shares: dict[str, float], seed: int) -> Cohort:
    def blank(values: np.ndarray, view: str) -> np.ndarray:
        return np.where(
            np.random.default_rng(seed).random(values.shape[1]) < shares.get(view, 0), np.nan, values
        )

    dosages = cohort.genotypes.dosages(np.flatnonzero(np.isin(cohort.variants.id, model.variants.id)))
    tables = {view: getattr(cohort, view) for view in ("proteins", "imaging", "environment")}
    return cohort.replace(
        genotypes=Genotypes.from_dosages(blank(dosages, "genotypes")),
        variants=model.variants,
        **{view: Table(blank(table.values, view), table.names) for view, table in tables.items()},
    )


def main(cohorts: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {case: [] for case in CASES}
    for seed in range(1, cohorts + 1):
        everyone = simulate(Recipe(subjects=TRAINING + NEW), seed).study
        new = everyone.cohort.take(np.arange(TRAINING, TRAINING + NEW))
        with tempfile.TemporaryDirectory() as folder:
            model = fit(everyone.training(np.arange(TRAINING)), Path(folder))
        for case, shares in CASES.items():
            rows = score_subjects(model, METHOD, withheld(new, model, shares, seed))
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
