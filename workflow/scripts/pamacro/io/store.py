"""A study, and the results that jobs pass on, as working files. Users keep none of these."""

import pickle
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.genotypes import Genotypes
from pamacro.features import Variants


def save(result: Any, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def save_study(study: Study, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    cohorts = (study.cohort, *study.unlabelled)
    for number, cohort in enumerate(cohorts):
        np.save(folder / f"genotypes_{number}.npy", cohort.genotypes.stored)
    for column in fields(Variants):
        np.save(folder / f"variant_{column.name}.npy", getattr(study.cohort.variants, column.name))
    save(
        [(c.replace(genotypes=None, variants=None), c.genotypes.rows) for c in cohorts],
        folder / "tables.pickle",
    )


def load_study(folder: Path) -> Study:
    """Genotypes and their descriptions are memory-mapped, so a job pays only for what it reads."""

    def mapped(name: str) -> Any:
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

    variants = Variants(*(mapped(f"variant_{column.name}") for column in fields(Variants)))
    cohort, *unlabelled = (
        tables.replace(genotypes=Genotypes(mapped(f"genotypes_{number}"), rows), variants=variants)
        for number, (tables, rows) in enumerate(load(folder / "tables.pickle"))
    )
    return Study(cohort, tuple(unlabelled))
