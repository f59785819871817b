"""Metrics of held-out predictions, by the names under which the outcomes ask for them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn import metrics

from pamacro.features import Array

Metric = Callable[[Array, Array], float]
LOWER_IS_BETTER = ("rmse", "log_loss")


def is_constant(values: Array) -> bool:
    """Equal up to rounding, whose noise would otherwise yield a correlation."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


def pearson(observed: Array, predicted: Array) -> float:
    """What the paper calls CCC."""
    if len(observed) < 3 or is_constant(observed) or is_constant(predicted):
        return np.nan
    return np.corrcoef(observed, predicted)[0, 1]


def concordance(observed: Array, predicted: Array) -> float:
    """Lin's concordance correlation, which also counts errors of level and scale."""
    if is_constant(observed):
        return np.nan
    covariance = np.mean((observed - observed.mean()) * (predicted - predicted.mean()))
    return 2 * covariance / (observed.var() + predicted.var() + (observed.mean() - predicted.mean()) ** 2)


def auc(diagnosis: Array, probabilities: Array) -> float:
    """One class against the rest, averaged over the classes that occur."""
    if len(classes := np.unique(diagnosis).astype(int)) < 2:
        return np.nan
    return metrics.roc_auc_score(diagnosis[:, None] == classes, probabilities[:, classes])


def log_loss(diagnosis: Array, probabilities: Array) -> float:
    classes = range(probabilities.shape[1])
    return metrics.log_loss(diagnosis, probabilities, labels=classes) if len(classes) > 1 else np.nan


def _of_calls(metric: Metric) -> Metric:
    return lambda diagnosis, probabilities: metric(diagnosis, probabilities.argmax(axis=1))


METRICS: dict[str, Metric] = {
    "r": pearson,
    "concordance": concordance,
    "rmse": metrics.root_mean_squared_error,
    "accuracy": _of_calls(metrics.accuracy_score),
    # The mean recall of the classes that occur, and the mean F1 of those that occur or are called.
    "balanced_accuracy": _of_calls(partial(metrics.recall_score, average="macro", zero_division=np.nan)),
    "f1_macro": _of_calls(partial(metrics.f1_score, average="macro")),
    "auc": auc,
    "log_loss": log_loss,
}


def measure(metric: str, observed: Array, predicted: Array) -> float:
    """On the subjects whose outcome is not NaN. An undefined metric is NaN."""
    known = ~np.isnan(observed)
    return float(METRICS[metric](observed[known], predicted[known])) if known.any() else np.nan
