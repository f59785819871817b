"""Adjustments for multiple tests. A missing p-value stays missing, and is not counted."""

from typing import Any

import numpy as np
from statsmodels.stats.multitest import fdrcorrection, multipletests

from pamacro.features import Array


def q_values(p_values: Any, tested: int | None = None) -> Array:
    """Benjamini–Hochberg. Of `tested` hypotheses, those absent from `p_values` count as p = 1."""
    q = np.array(p_values, float)
    if (known := ~np.isnan(q)).any():
        q[known] = fdrcorrection(q[known])[1] * (tested or known.sum()) / known.sum()
    return np.minimum(q, 1)


def holm(p_values: Any) -> Array:
    adjusted = np.array(p_values, float)
    if (known := ~np.isnan(adjusted)).any():
        adjusted[known] = multipletests(adjusted[known], method="holm")[1]
    return adjusted
