"""Tail probabilities, carried as normal scores z or as log p, so that they do not underflow."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc, log_ndtr, logsumexp, ndtri, ndtri_exp

from pamacro.features import Array

SMALLEST = 1e-300  # p-value that a table shows
TINY = -30.0  # log p below which cot(πp) is 1/(πp) to every digit


def log_p(z: Array) -> Array:
    """Two-sided."""
    return np.log(2) + log_ndtr(-np.abs(z))


def p_values(z: Array) -> Array:
    return np.maximum(np.exp(log_p(z)), SMALLEST)


def z_of_log_p(logs: Array) -> Array:
    return -ndtri_exp(np.minimum(logs, 0) - np.log(2))


def z_of_correlation(r: Array, df: Array) -> Array:
    """The t test of a partial correlation, by Wallace's approximation with its first correction."""
    square = np.maximum(df - 0.5, 0) * -np.log1p(-np.minimum(r**2, 1 - 1e-12))
    fade = 48 * np.maximum(df - 0.5, 0.5) ** 2 + 0.8 * square**2 + 100
    return np.sign(r) * np.sqrt(square) * (1 + (square + 3) / fade)


def f_test(z: Array, df: Array) -> Array:
    """log p of a feature's F test on uncorrelated contrasts, from their contrasts × features scores."""
    explained = np.minimum(-np.expm1(-(z**2) / np.maximum(df - 0.5, 0.5)).sum(axis=0), 1 - 1e-12)
    rest = np.maximum(df.min(axis=0) + 1 - len(z), 1)
    return np.log(np.maximum(fdtrc(len(z), rest, explained / (1 - explained) * rest / len(z)), SMALLEST))


def cauchy(logs: Array, weights: Array) -> Array:
    """log p of the Cauchy combination of tests × features log p (Liu and Xie 2020). NaN tests are left out.

    In the tail it holds however the tests are correlated. A p-value near 1 would outvote any other, so each
    counts as 0.9 at most.
    """
    tested = np.isfinite(logs)
    weights = weights[:, None] * tested
    weights = weights / np.where(tested.any(axis=0), weights.sum(axis=0), np.nan)
    logs = np.where(tested, logs, 0)
    total = (weights / np.tan(np.pi * np.exp(np.clip(logs, TINY, np.log(0.9))))).sum(axis=0)
    combined = np.log(np.arctan2(1, total) / np.pi)
    if (far := logs.min(axis=0, initial=0) < TINY).any():
        combined[far] = -logsumexp(-logs[:, far], b=weights[:, far], axis=0)
    return np.where(tested.sum(axis=0) == 1, logs.sum(axis=0), combined)


def normal_scores(values: Array) -> Array:
    """Features × subjects: the columns' ranks as normal quantiles at unit variance, NaN where missing."""
    ranks = pd.DataFrame(values).rank().to_numpy().T
    seen = np.maximum(np.isfinite(ranks).sum(axis=1, keepdims=True), 1)
    scores = np.ascontiguousarray(ndtri((ranks - 0.5) / seen))
    scores -= np.nansum(scores, axis=1, keepdims=True) / seen
    return scores / np.sqrt(np.maximum(np.nansum(scores**2, axis=1, keepdims=True) / seen, 1e-12))
