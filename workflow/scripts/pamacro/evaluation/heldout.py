"""Predictions for the outer test subjects, their metrics fold by fold, and the levels to beat."""

from typing import Any

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.folds import Fold
from pamacro.data.outcomes import Diagnosis, Prediction
from pamacro.data.preprocessing import Preprocessing
from pamacro.evaluation.metrics import is_constant, measure
from pamacro.methods.fitted import Fits
from pamacro.methods.outcome_models import fit_outcomes

CONSTANT = "the predictions are constant, so r is undefined; it counts as 0"
UNDEFINED = "undefined: too few distinct outcomes among the fold's subjects"


def place(method: str, fold: Fold) -> dict[str, Any]:
    return {"method": method, "repeat": fold.repeat, "fold": fold.fold}


def metric_rows(prediction: Prediction, cohort: Cohort, warning: str = "") -> list[dict[str, Any]]:
    """Each outcome's metrics. `warning` joins their notes."""
    rows = []
    for outcome, predicted in prediction.items():
        observed = outcome.observed(cohort)
        known = observed[~np.isnan(observed)]
        for metric in outcome.metrics:
            value = measure(metric, observed, predicted)
            note = UNDEFINED if np.isnan(value) else ""
            # Leaving out the folds in which a model learnt nothing would flatter its mean.
            if metric == "r" and note and len(known) > 2 and not is_constant(known):
                value, note = 0.0, CONSTANT
            note = "; ".join(filter(None, (note, warning)))
            rows.append(
                {"target": outcome.name, "metric": metric, "value": value, "n": len(known), "note": note}
            )
    return rows


def held_out(fits: Fits, cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A method's rows of predictions.tsv and of performance.tsv."""
    predictions, performance = [], []
    for fold, fitted in fits.tested:
        test, where = cohort.take(fold.test), place(fits.method, fold)
        prediction = fitted.predict(test)
        for outcome, predicted in prediction.items():
            known = {"subject": test.subjects, "target": outcome.name}
            known["observed"] = outcome.shown(outcome.observed(test))
            predictions.append(pd.DataFrame(where | known | outcome.columns(predicted)))
        warning = "" if fitted.diagnostics["converged"] else "the fit did not converge"
        performance += [where | row for row in metric_rows(prediction, test, warning)]
    return pd.concat(predictions, ignore_index=True), pd.DataFrame(performance)


def levels(cohort: Cohort, fold: Fold, preprocessing: Preprocessing) -> dict[str, Prediction]:
    """Linear and multinomial models on the covariates alone, and the training subjects' class frequencies."""
    train = preprocessing.apply(cohort.take(fold.train), trained=True)
    test = preprocessing.apply(cohort.take(fold.test))
    majority: Prediction = {
        outcome: np.tile(np.nanmean(train.targets[:, outcome.outputs], axis=0), (len(test), 1))
        for outcome in train.outcomes
        if isinstance(outcome, Diagnosis)
    }
    covariates = test.prediction(test.basis @ fit_outcomes(train, np.zeros((len(train), 0))))
    return {"covariates_only": covariates, "majority_class": majority}


def level_table(fits: Fits, cohort: Cohort) -> pd.DataFrame:
    """The levels' rows of performance.tsv, with the folds and the preprocessing of any method's fits."""
    rows = [
        place(level, fold) | row
        for fold, fitted in fits.tested
        for level, prediction in levels(cohort, fold, fitted.preprocessing).items()
        for row in metric_rows(prediction, cohort.take(fold.test))
    ]
    return pd.DataFrame(rows).sort_values("method", kind="stable")
