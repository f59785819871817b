"""ANOVA against the diagnosis, and partial correlations. Each test takes the subjects who have its values."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth
from statsmodels.regression.linear_model import OLS

from pamacro.data.cohort import Cohort
from pamacro.data.views import IMAGING, OMICS
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Array
from pamacro.followup.selection import Selection, everything, labels, names, of_role

ANOVA_COLUMNS = (
    "view", "feature", "evidence", "after_selection", "n", "f", "df_between", "df_within",
    "partial_eta_squared", "p_value", "q_value", "p_bonferroni",
)  # fmt: skip
CORRELATION_COLUMNS = (
    "view", "feature", "target_view", "target", "evidence", "after_selection", "n", "r", "p_value", "q_value",
)  # fmt: skip
PLOTTED_REGIONS = 6


def linear_test(y: Array, tested: Array, basis: Array, groups: Array) -> dict[str, Any]:
    """The F test that the columns `tested` explain none of y beyond `basis`, and their partial correlation.

    If any subjects share a group, it is the Wald test with a cluster-robust covariance (CR1), on one degree
    of freedom fewer than there are groups. A test that the data cannot support gives only `n`.
    """
    known = ~np.isnan(y) & ~np.isnan(tested).any(axis=1)
    y, tested, n = y[known], tested[known], int(known.sum())
    if n < 3 or np.ptp(y) == 0:
        return {"n": n}
    nuisance = orth(basis[known], 1e-8)
    spread = np.sqrt(n) * y.std()
    y = y - nuisance @ (nuisance.T @ y)
    left = tested - nuisance @ (nuisance.T @ tested)
    axes, sizes, _ = np.linalg.svd(left, full_matrices=False)
    axes = axes[:, sizes > 1e-8 * np.linalg.norm(tested)]
    between = axes.shape[1]
    within = n - nuisance.shape[1] - between
    cluster = np.unique(groups[known], return_inverse=True)[1]
    clusters = cluster.max() + 1
    if not between or within < 1 or clusters <= between or np.linalg.norm(y) < 1e-8 * spread:
        return {"n": n}
    robust: dict[str, Any] = {"cov_type": "cluster", "cov_kwds": {"groups": cluster}} if clusters < n else {}
    fit = OLS(y, np.hstack([axes, nuisance])).fit(use_t=True, **robust)
    test, explained = fit.f_test(np.eye(between, len(fit.params))), max(1 - fit.ssr / (y @ y), 0)
    return {
        "n": n,
        "f": test.fvalue,
        "df_between": between,
        "df_within": int(test.df_denom),
        "partial_eta_squared": explained,
        "r": np.sign(left[:, 0] @ y) * np.sqrt(explained),
        "p_value": float(test.pvalue),
    }


def anova_table(cohort: Cohort, basis: Array, selection: Selection) -> pd.DataFrame:
    """Each feature against the diagnosis. Bonferroni counts the whole view, so it holds after selection."""
    members = cohort.diagnosis[:, None] == np.arange(len(cohort.classes))
    classes = np.where(cohort.diagnosis[:, None] < 0, np.nan, members)
    means = [f"mean_{label}" for label in cohort.classes]
    rows = []
    for view, features in selection.items() if cohort.classes else ():
        for feature in features:
            values = feature.values(cohort)
            row = {"view": view, "feature": feature.name, **labels(feature)}
            row |= linear_test(values, classes, basis, cohort.groups)
            row["p_bonferroni"] = np.minimum(row.get("p_value", np.nan) * len(names(cohort, view)), 1)
            by_class = [pd.Series(values[member]).mean() for member in members.T]
            rows.append(row | dict(zip(means, by_class, strict=True)))
    table = pd.DataFrame(rows, columns=[*ANOVA_COLUMNS, *means])
    return table.assign(q_value=table.groupby("view")["p_value"].transform(q_values))


def correlation_table(cohort: Cohort, basis: Array, selection: Selection) -> pd.DataFrame:
    """SNPs with each omics and imaging view, and regions with scores: each a family for the q-values."""
    pairs = [
        *product(selection["snp"], of_role(cohort, selection, OMICS, IMAGING)),
        *product(of_role(cohort, selection, IMAGING), everything(cohort, "score")),
    ]
    rows = [
        {"view": feature.view, "feature": feature.name, "target_view": target.view, "target": target.name}
        | labels(feature, target)
        | linear_test(target.values(cohort), feature.values(cohort)[:, None], basis, cohort.groups)
        for feature, target in pairs
    ]
    table = pd.DataFrame(rows, columns=CORRELATION_COLUMNS)
    return table.assign(q_value=table.groupby("target_view")["p_value"].transform(q_values))


def region_score_points(cohort: Cohort, selection: Selection) -> pd.DataFrame:
    """The points behind the first regions' correlations with the scores, unadjusted and without ids."""
    diagnosis = np.array([*map(str, cohort.classes), ""])[cohort.diagnosis]
    rows = [
        (region.name, score.name, *point)
        for region, score in product(
            of_role(cohort, selection, IMAGING)[:PLOTTED_REGIONS], everything(cohort, "score")
        )
        for point in zip(diagnosis, region.values(cohort), score.values(cohort), strict=True)
    ]
    return pd.DataFrame(
        rows, columns=["region", "target", "diagnosis", "region_value", "score_value"]
    ).dropna()
