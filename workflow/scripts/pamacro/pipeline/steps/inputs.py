"""One imaging entry's inputs as the study that every later job loads, and its folds."""

import logging
from pathlib import Path
from typing import Any

from pamacro.io import store


def prepare(entry: str, settings: dict[str, Any], study: Path) -> dict[str, Any]:
    from pamacro.config.resolve import files_by_role
    from pamacro.io.notes import Notes
    from pamacro.io.study import read_study
    from pamacro.io.summary import describe_cohort, describe_files, describe_views

    prepared = read_study(settings, entry, notes := Notes())
    logging.getLogger("pamacro.progress").info("%s\n%s", entry, notes.text())
    store.save_study(prepared, study)
    return {
        "check": notes.table(),
        "cohort": describe_cohort(prepared.cohort),
        "views": describe_views(prepared.cohort),
        "inputs": describe_files(files_by_role(settings, entry)),
    }


def draw(study: Path, cv: dict[str, int], tuning: dict[str, Any], seed: int) -> dict[str, Any]:
    from pamacro.data.folds import nested_folds
    from pamacro.methods.pamacro.grid import candidates

    folds = nested_folds(store.load_study(study).cohort, **cv, seed=seed)
    return {"folds": folds, "grid": candidates(tuning, seed)}
