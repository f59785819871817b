"""Predictions for the outer test subjects, and their metrics fold by fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Preprocessing
from pamacro.evaluation.metrics import CLASS_METRICS, SCORE_METRICS, is_constant
from pamacro.features import Array
from pamacro.io import store
from pamacro.methods.fitted import Fitted
from pamacro.methods.predictor import softmax

Fits = dict[str, Fitted]  # by fold name
CONSTANT = "the predictions are constant, so r is undefined; it counts as 0"
UNDEFINED = "undefined: too few distinct outcomes among the fold's subjects"


def load_fits(files: list[Path], method: str) -> Fits:
    """One method's fits, from among the files of all methods."""
    batches = (store.load(file) for file in files if file.parent.name == method)
    return {name: fitted for batch in batches for name, fitted in batch.items()}


def outer(folds: dict[str, Fold]) -> dict[str, Fold]:
    return {name: fold for name, fold in folds.items() if fold.repeat}


@dataclass(frozen=True)
class Prediction:
    scores: Array  # subjects × scores, in their own units
    probabilities: Array  # subjects × classes

    @staticmethod
    def from_outputs(outputs: Array, preprocessing: Preprocessing) -> "Prediction":
        count = len(preprocessing.scores.mean)
        return Prediction(preprocessing.scores.restore(outputs[:, :count]), softmax(outputs[:, count:]))

    @staticmethod
    def of(fitted: Fitted, cohort: Cohort) -> "Prediction":
        outputs = fitted.predictor.outputs(fitted.preprocessing.apply(cohort))
        return Prediction.from_outputs(outputs, fitted.preprocessing)


def held_out(fits: Fits, cohort: Cohort, folds: dict[str, Fold]) -> list[tuple[Fold, Prediction]]:
    return [(fold, Prediction.of(fits[name], cohort.take(fold.test))) for name, fold in outer(folds).items()]


def prediction_rows(prediction: Prediction, cohort: Cohort) -> pd.DataFrame:
    """One row per subject and target: the scores in order, then the diagnosis."""
    parts = [
        {"target": name, "observed": cohort.scores.values[:, j], "predicted": prediction.scores[:, j]}
        for j, name in enumerate(cohort.scores.names)
    ]
    if cohort.classes:
        labels = np.array([*map(str, cohort.classes), None], object)
        chances = dict(zip(cohort.classes, prediction.probabilities.T, strict=True))
        parts.append(
            {
                "target": cohort.diagnosis_name,
                "observed": labels[cohort.diagnosis],
                "predicted": labels[prediction.probabilities.argmax(axis=1)],
                **{f"probability_{label}": chance for label, chance in chances.items()},
            }
        )
    return pd.concat(
        [pd.DataFrame({"subject": cohort.subjects, **part}) for part in parts], ignore_index=True
    )


def _metrics(prediction: Prediction, cohort: Cohort) -> Iterator[dict[str, Any]]:
    def row(target: str, metric: str, value: float, known: Array) -> dict[str, Any]:
        note = UNDEFINED if np.isnan(value) else ""
        return {"target": target, "metric": metric, "value": value, "n": int(known.sum()), "note": note}

    columns = zip(cohort.scores.names, cohort.scores.values.T, prediction.scores.T, strict=False)
    for name, observed, predicted in columns:
        known = ~np.isnan(observed)
        for metric, measure in SCORE_METRICS.items():
            found = row(name, metric, measure(observed, predicted), known)
            # Leaving out the folds in which a model learnt nothing would flatter its mean.
            if metric == "r" and found["note"] and known.sum() > 2 and not is_constant(observed[known]):
                found |= {"value": 0.0, "note": CONSTANT}
            yield found
    for metric, measure in CLASS_METRICS.items() if cohort.classes else ():
        value = measure(cohort.diagnosis, prediction.probabilities)
        yield row(cohort.diagnosis_name, metric, value, cohort.diagnosis >= 0)


def place(method: str, fold: Fold) -> dict[str, Any]:
    return {"method": method, "repeat": fold.repeat, "fold": fold.fold}


def prediction_table(method: str, predictions: list[tuple[Fold, Prediction]], cohort: Cohort) -> pd.DataFrame:
    parts = [
        pd.DataFrame({**place(method, fold), **prediction_rows(prediction, cohort.take(fold.test))})
        for fold, prediction in predictions
    ]
    return pd.concat(parts, ignore_index=True)


def performance_table(
    method: str, predictions: list[tuple[Fold, Prediction]], cohort: Cohort, fits: Fits | None = None
) -> pd.DataFrame:
    """Given the `fits`, the rows of one that did not converge say so."""
    stopped = {name for name, fitted in (fits or {}).items() if not fitted.diagnostics["converged"]}
    rows = []
    for fold, prediction in predictions:
        warning = "the fit did not converge" * (f"{fold.repeat}-{fold.fold}" in stopped)
        for row in _metrics(prediction, cohort.take(fold.test)):
            rows.append(place(method, fold) | row | {"note": "; ".join(filter(None, (row["note"], warning)))})
    return pd.DataFrame(rows)
