"""From the fits to the tables of predictions, performance, weights and diagnostics."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from pamacro.data.folds import nested_folds
from pamacro.evaluation.heldout import held_out, load_fits, outer, performance_table, place, prediction_table
from pamacro.evaluation.levels import covariates_only, majority_class
from pamacro.evaluation.weights import chromosome_table, weight_table
from pamacro.io import store
from pamacro.results import write_table

log = logging.getLogger(__name__)
PLACE = ["method", "repeat", "fold"]


def run(
    study: Path,
    fits: list[Path],
    methods: list[str],
    cv: dict[str, int],
    seed: int,
    predictions: Path,
    performance: Path,
    weights: Path,
    tuning: Path,
    convergence: Path,
    trace: Path,
    chromosomes: Path,
) -> None:
    cohort = store.load_study(study).cohort
    folds = nested_folds(cohort, **cv, seed=seed)
    tables: dict[Path, list[pd.DataFrame]] = {predictions: [], performance: [], weights: []}
    records: dict[Path, list[dict[str, Any]]] = {tuning: [], convergence: [], trace: []}
    for method in methods:
        fitted = load_fits(fits, method)
        predicted = held_out(fitted, cohort, folds)
        tables[predictions].append(prediction_table(method, predicted, cohort))
        tables[performance].append(performance_table(method, predicted, cohort, fitted))
        tables[weights].append(weight_table(method, fitted, cohort))
        for name, fold in folds.items():
            fit = fitted[name]
            for path, rows in {tuning: fit.tuning, convergence: [fit.diagnostics], trace: fit.trace}.items():
                records[path] += [place(method, fold) | row for row in rows]
        if stopped := [name for name in folds if not fitted[name].diagnostics["converged"]]:
            log.warning("%s did not converge in folds %s: see convergence.tsv", method, ", ".join(stopped))

    tested = outer(folds).items()
    levels = {
        "covariates_only": [
            (f, covariates_only(cohort, f, fitted[name].preprocessing)) for name, f in tested
        ],
        "majority_class": [(fold, majority_class(cohort, fold)) for _, fold in tested],
    }
    tables[performance] += [performance_table(name, level, cohort) for name, level in levels.items()]
    tables[chromosomes] = [chromosome_table(cohort.variants)]
    for path, parts in tables.items():
        write_table(pd.concat([part for part in parts if len(part)] or parts, ignore_index=True), path)
    for path, rows in records.items():
        write_table(pd.DataFrame(rows, columns=None if rows else PLACE), path)
