"""Means over folds and tests between methods, allowing for the overlap of the training sets.

Nadeau and Bengio (2003) widen the variance of a mean over J folds from s²/J to s²(1/J + n_test/n_train).
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from pamacro.evaluation.metrics import LOWER_IS_BETTER
from pamacro.evaluation.multiplicity import holm
from pamacro.features import Array
from pamacro.methods.registry import PROPOSED
from pamacro.results import ALPHA, MEAN_OF_SCORES

COLUMNS = (
    "method", "baseline", "target", "metric", "folds", "method_mean", "baseline_mean", "difference", "t",
    "p_paired", "ci_low", "ci_high", "p_corrected", "p_holm", "better", "note",
)  # fmt: skip


def fold_test(values: Array, outer: int) -> dict[str, Any]:
    """Tests that the folds' values have a mean of zero, with the corrected 95% interval of that mean."""
    values = values[~np.isnan(values)]
    result = dict.fromkeys(("t", "p_paired", "ci_low", "ci_high", "p_corrected"), np.nan)
    if (folds := len(values)) < 2:
        return result | {"folds": folds, "note": "not tested: the metric is defined in fewer than two folds"}
    mean, sd = values.mean(), values.std(ddof=1)
    if sd < 1e-12:
        return result | {"folds": folds, "note": "not tested: the same in every fold"}
    plain, corrected = sd / np.sqrt(folds), sd * np.sqrt(1 / folds + 1 / (outer - 1))
    margin = stdtrit(folds - 1, 1 - ALPHA / 2) * corrected
    return {
        "folds": folds,
        "t": mean / plain,
        "p_paired": 2 * stdtr(folds - 1, -abs(mean) / plain),
        "ci_low": mean - margin,
        "ci_high": mean + margin,
        "p_corrected": 2 * stdtr(folds - 1, -abs(mean) / corrected),
        "note": "",
    }


def by_fold(performance: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    """For each target and metric, folds × methods. Several scores also give their mean r and concordance."""
    wide = {
        key: rows.pivot(index=["repeat", "fold"], columns="method", values="value")[rows["method"].unique()]
        for key, rows in performance.groupby(["target", "metric"], sort=False)
    }
    means = {}
    for metric in ("r", "concordance"):
        if len(scores := [table for (_, name), table in wide.items() if name == metric]) > 1:
            means[MEAN_OF_SCORES, metric] = sum(scores[1:], scores[0]) / len(scores)
    return means | wide


def summary_table(performance: pd.DataFrame, outer: int) -> pd.DataFrame:
    rows = [
        {"method": method, "target": target, "metric": metric, "mean": values.mean(), "sd": values.std()}
        | fold_test(values.to_numpy(), outer)
        for (target, metric), table in by_fold(performance).items()
        for method, values in table.items()
    ]
    return pd.DataFrame(rows)[["method", "target", "metric", "mean", "sd", "folds", "ci_low", "ci_high"]]


def comparison_table(performance: pd.DataFrame, outer: int) -> pd.DataFrame:
    """Each proposed method, else the first, against every other, on the folds where both have the metric."""
    rows, methods = [], list(performance["method"].unique())
    proposed = [method for method in PROPOSED if method in methods] or methods[:1]
    for (target, metric), table in by_fold(performance).items():
        for method in proposed:
            for baseline in table.columns.drop(method):
                pair = table[[method, baseline]].dropna()
                difference = pair[method] - pair[baseline]
                row = {"method": method, "baseline": baseline, "target": target, "metric": metric}
                row |= {"method_mean": pair[method].mean(), "baseline_mean": pair[baseline].mean()}
                row |= {"difference": difference.mean(), **fold_test(difference.to_numpy(), outer)}
                ahead = (row["difference"] < 0) == (metric in LOWER_IS_BETTER)
                winner = method if ahead else baseline
                rows.append(row | {"better": winner if row["p_corrected"] < ALPHA else "undecided"})
    tests = pd.DataFrame(rows, columns=COLUMNS)
    return tests.assign(p_holm=tests.groupby(["target", "metric", "method"])["p_corrected"].transform(holm))
