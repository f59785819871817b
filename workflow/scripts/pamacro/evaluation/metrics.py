"""Metrics of held-out predictions. Missing outcomes are masked, and an undefined metric is NaN.

A diagnosis is a class index per subject, -1 where missing; probabilities are subjects × classes.
"""

from collections.abc import Callable
from functools import wraps

import numpy as np

from pamacro.features import Array

Metric = Callable[[Array, Array], float]


def _on_known(metric: Metric) -> Metric:
    @wraps(metric)
    def masked(observed: Array, predicted: Array) -> float:
        known = observed >= 0 if predicted.ndim == 2 else ~np.isnan(observed)
        return float(metric(observed[known], predicted[known])) if known.any() else np.nan

    return masked


def is_constant(values: Array) -> bool:
    """Equal up to rounding, whose noise would otherwise yield a correlation."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


@_on_known
def pearson(observed: Array, predicted: Array) -> float:
    """What the paper calls CCC."""
    if len(observed) < 3 or is_constant(observed) or is_constant(predicted):
        return np.nan
    return np.corrcoef(observed, predicted)[0, 1]


@_on_known
def concordance(observed: Array, predicted: Array) -> float:
    """Lin's concordance correlation, which also counts errors of level and scale."""
    if is_constant(observed):
        return np.nan
    covariance = np.mean((observed - observed.mean()) * (predicted - predicted.mean()))
    return 2 * covariance / (observed.var() + predicted.var() + (observed.mean() - predicted.mean()) ** 2)


@_on_known
def rmse(observed: Array, predicted: Array) -> float:
    return np.sqrt(np.mean((observed - predicted) ** 2))


def _confusion(diagnosis: Array, probabilities: Array) -> tuple[Array, Array, Array]:
    """By class: the subjects rightly called, those who belong to it, and those called so."""
    called, count = probabilities.argmax(axis=1), probabilities.shape[1]
    right = np.bincount(called[called == diagnosis], minlength=count)
    return right, np.bincount(diagnosis, minlength=count), np.bincount(called, minlength=count)


@_on_known
def accuracy(diagnosis: Array, probabilities: Array) -> float:
    return float(np.mean(probabilities.argmax(axis=1) == diagnosis))


@_on_known
def balanced_accuracy(diagnosis: Array, probabilities: Array) -> float:
    """Mean recall over the classes that occur."""
    right, members, _ = _confusion(diagnosis, probabilities)
    return float(np.mean(right[members > 0] / members[members > 0]))


@_on_known
def f1_macro(diagnosis: Array, probabilities: Array) -> float:
    """Mean F1 over the classes that occur or are called."""
    right, members, called = _confusion(diagnosis, probabilities)
    seen = members + called > 0
    return np.mean(2 * right[seen] / (members + called)[seen])


@_on_known
def auc(diagnosis: Array, probabilities: Array) -> float:
    """One class against the rest, averaged over the classes that occur. Ties count half."""
    if len(classes := np.unique(diagnosis)) < 2:
        return np.nan
    areas = []
    for label in classes:
        cases, rest = (
            probabilities[diagnosis == label, label],
            np.sort(probabilities[diagnosis != label, label]),
        )
        below = np.searchsorted(rest, cases, "left") + np.searchsorted(rest, cases, "right")
        areas.append(below.mean() / (2 * len(rest)))
    return float(np.mean(areas))


@_on_known
def log_loss(diagnosis: Array, probabilities: Array) -> float:
    return -np.log(np.maximum(probabilities[np.arange(len(diagnosis)), diagnosis], 1e-15)).mean()


SCORE_METRICS: dict[str, Metric] = {"r": pearson, "concordance": concordance, "rmse": rmse}
CLASS_METRICS: dict[str, Metric] = {
    metric.__name__: metric for metric in (accuracy, balanced_accuracy, f1_macro, auc, log_loss)
}
LOWER_IS_BETTER = ("rmse", "log_loss")
