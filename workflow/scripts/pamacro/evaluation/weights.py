"""A method's weights by name: from the refit on all subjects, and over the outer folds."""

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.features import Variants
from pamacro.methods.fitted import Fits, Fitted

NAMES = ["view", "term", "feature", "exposure", "chromosome", "position", "counted_allele"]


def named_weights(fitted: Fitted, cohort: Cohort) -> pd.DataFrame:
    """One fit's non-zero weights. `index` and `column` are the feature's place, as in its `Weights`."""
    parts = [pd.DataFrame({"position": pd.array([], "Int64")})]
    for w in fitted.weights:
        places = dict(zip(("index", "column"), np.atleast_2d(w.features.T), strict=False))
        names = {"view": w.view, "term": w.term, **cohort.describe(w.view, w.features)}
        parts.append(pd.DataFrame(names | places | {"weight": w.values}))
    return pd.concat(parts, ignore_index=True).reindex(columns=[*NAMES, "weight", "index", "column"])


def weight_table(fits: Fits, cohort: Cohort) -> pd.DataFrame:
    """Every feature that any fit selected. A fold that left it out counts as zero."""
    every = [fits.refit, *(fitted for _, fitted in fits.tested)]
    rows = pd.concat(named_weights(fitted, cohort).assign(fit=k) for k, fitted in enumerate(every))
    rows["part"] = rows.groupby(["view", "term"], sort=False).ngroup().to_numpy()
    features = rows.groupby(["part", "index", "column"], dropna=False)
    values = np.zeros((features.ngroups, len(every)))
    values[features.ngroup(), rows["fit"]] = rows["weight"]
    table = features.first().assign(method=fits.method, weight=values[:, 0])
    table["fold_mean"], table["fold_sd"] = values[:, 1:].mean(axis=1), values[:, 1:].std(axis=1, ddof=1)
    table["folds_selected"] = np.count_nonzero(values[:, 1:], axis=1)
    return table[["method", *NAMES[:4], "weight", "fold_mean", "fold_sd", "folds_selected", *NAMES[4:]]]


def chromosome_table(variants: Variants) -> pd.DataFrame:
    """The stretch of each chromosome that the SNPs cover: the axis on which their weights lie."""
    positions = pd.Series(variants.position).groupby(variants.chromosome, sort=False)
    return positions.agg(snps="size", start="min", end="max").rename_axis("chromosome").reset_index()
