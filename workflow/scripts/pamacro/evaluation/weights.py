"""A method's weights by name: from the refit on all subjects, and over the outer folds."""

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.evaluation.heldout import Fits
from pamacro.features import Variants
from pamacro.methods.fitted import Weights

COLUMNS = (
    "method", "view", "term", "feature", "exposure", "weight", "fold_mean", "fold_sd", "folds_selected",
    "chromosome", "position", "counted_allele",
)  # fmt: skip


def weight_table(method: str, fits: Fits, cohort: Cohort) -> pd.DataFrame:
    """Every feature that any fit selected. A fold that left it out counts as zero."""
    names = ["all", *(name for name in fits if name != "all")]
    terms: dict[tuple[str, str], dict[int, Weights]] = {}
    for column, name in enumerate(names):
        for weights in fits[name].weights:
            if len(weights.values):
                terms.setdefault((weights.view, weights.term), {})[column] = weights
    parts = [
        _term(view, by_fit, len(names), cohort).assign(method=method, view=view, term=term)
        for (view, term), by_fit in terms.items()
    ]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table.reindex(columns=COLUMNS).astype({"position": "Int64"})


def chromosome_table(variants: Variants) -> pd.DataFrame:
    """The stretch of each chromosome that the SNPs cover: the axis on which their weights lie."""
    positions = pd.Series(variants.position).groupby(variants.chromosome, sort=False)
    return positions.agg(snps="size", start="min", end="max").rename_axis("chromosome").reset_index()


def _term(view: str, by_fit: dict[int, Weights], fits: int, cohort: Cohort) -> pd.DataFrame:
    features, rows = np.unique(
        np.concatenate([weights.features for weights in by_fit.values()]), axis=0, return_inverse=True
    )
    values = np.zeros((len(features), fits))
    columns = np.repeat(list(by_fit), [len(weights.values) for weights in by_fit.values()])
    values[rows.ravel(), columns] = np.concatenate([weights.values for weights in by_fit.values()])
    table = pd.DataFrame(
        {
            "weight": values[:, 0],
            "fold_mean": values[:, 1:].mean(axis=1),
            "fold_sd": values[:, 1:].std(axis=1, ddof=1),
            "folds_selected": np.count_nonzero(values[:, 1:], axis=1),
        }
    )
    return table.assign(**cohort.describe(view, features))
