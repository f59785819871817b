"""Tail probabilities, carried as normal scores z so that they neither underflow nor lose their sign."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from pamacro.data.preprocessing import inverse_sd, residualise
from pamacro.features import Array

NEWTON_STEPS = 7


def p_values(z: Array) -> Array:
    return 2 * ndtr(-np.abs(z))


def z_of_p(p: float) -> float:
    return float(-ndtri(min(p, 1) / 2))


def times_p(z: Array, factor: Array | float) -> Array:
    """The score whose two-sided p-value is `factor` times that of `z`, or 1."""
    return -np.sign(z) * ndtri_exp(np.minimum(log_ndtr(-np.abs(z)) + np.log(factor), np.log(0.5)))


def z_of_t(t: Array, df: Array | float) -> Array:
    return np.sign(t) * np.sqrt(np.maximum(df - 0.5, 0) * np.log1p(t**2 / np.maximum(df, 1)))


def z_of_correlation(r: Array, df: int) -> Array:
    """The t test of a partial correlation."""
    return z_of_t(r * np.sqrt(max(df, 0) / np.maximum(1 - r**2, 1e-12)), df)


def standard_residuals(values: Array, basis: Array) -> Array:
    """Columns freed of `basis`, at unit mean square; zero if nothing is left."""
    rest = residualise(values, basis)
    return rest * inverse_sd((rest**2).mean(axis=0))


def normal_scores(values: Array, missing: Array, basis: Array) -> Array:
    """Each column's ranks as normal quantiles, which makes its t test hold against any phenotype."""
    ranks = pd.DataFrame(np.where(missing, np.nan, values)).rank().to_numpy()
    return standard_residuals(
        np.nan_to_num(ndtri((ranks - 0.5) / np.maximum((~missing).sum(axis=0), 1))), basis
    )


def binomial_z(totals: Array, weights: Array, frequency: Array) -> Array:
    """Where each total lies in the law of Σᵢ weightsᵢ·(gᵢ − 2·frequencyᵢ), gᵢ ~ Binomial(2, frequencyᵢ).

    By the saddlepoint approximation (Barndorff-Nielsen's r*), which holds far into the tail even if a
    few subjects carry most of the weight. Subjects are in rows, and tests in columns.
    """
    variance = 2 * (frequency * (1 - frequency) * weights**2).sum(axis=0)
    z = totals * inverse_sd(variance)
    far = np.abs(z) > 2
    w, f = weights[:, far] * np.sign(z[far]), frequency[:, far]
    centre, odds = 2 * (w * f).sum(axis=0), f / (1 - f)
    total = np.minimum(np.abs(totals[far]), 0.95 * (2 * np.maximum(w, 0).sum(axis=0) - centre))
    tilt = total / variance[far]
    for _ in range(NEWTON_STEPS):
        at = tilt
        tilted = odds * np.exp(np.minimum(at * w, 300))
        other = 1 / (1 + tilted)
        moment = w * tilted * other
        slope, curvature = 2 * moment.sum(axis=0) - centre, 2 * (moment * w * other).sum(axis=0)
        tilt = np.clip(at + (total - slope) / np.maximum(curvature, 1e-300), at / 2, 2 * at)
        if np.allclose(tilt, at, rtol=1e-2):
            break
    root = np.sqrt(np.maximum(2 * (at * (total + centre) + 2 * np.log(other / (1 - f)).sum(axis=0)), 1))
    z[far] = np.sign(z[far]) * (root + np.log(np.maximum(at * np.sqrt(curvature) / root, 1e-3)) / root)
    return z


def genotype_z(dosages: Array, weights: Array, basis: Array) -> Array:
    """The score of Σ weights·dosages, if each subject's allele frequency depends on `basis` alone.

    The binomial variance is scaled to the one observed, which allows for inbreeding and imputed dosages.
    """
    rest = residualise(dosages, basis)
    totals, mean = (rest * weights).sum(axis=0), dosages.mean(axis=0) / 2
    margin = np.maximum(np.minimum(mean, 1 - mean) / 4, 1e-6)
    frequency = np.clip((dosages - rest) / 2, margin, 1 - margin)
    observed = (rest**2).sum(axis=0) * len(basis) / max(len(basis) - basis.shape[1], 1)
    binomial = 2 * (frequency * (1 - frequency)).sum(axis=0)
    # Both variances are taken after the tested effect, which would otherwise pass for overdispersion.
    effect = np.minimum(
        totals**2 / np.maximum((weights**2).sum(axis=0), 1e-300), np.minimum(observed / 2, binomial)
    )
    return binomial_z(totals * inverse_sd((observed - effect) / (binomial - effect / 2)), weights, frequency)


class Groups:
    """Subjects who may resemble each other: a family, a cage, a site."""

    def __init__(self, labels: Array) -> None:
        codes = np.unique(labels, return_inverse=True)[1]
        self.sizes = np.bincount(codes)
        self.order = np.argsort(codes, kind="stable")

    def sums(self, values: Array) -> Array:
        return np.add.reduceat(values[self.order], np.cumsum(self.sizes) - self.sizes)

    def _resemblance(self, columns: Array) -> Array:
        """Σ over pairs in a group of their product, relative to the sum of squares."""
        return (self.sums(columns) ** 2).sum(axis=0) / np.maximum((columns**2).sum(axis=0), 1e-300) - 1

    def deflate(self, z: Array, features: Array, weights: Array, at_least: Array | float = 1.0) -> Array:
        """Correct the scores of Σ features·weights for resemblance within groups (Moulton's factor).

        The factor is estimated from the groups, so few groups also cost degrees of freedom (Satterthwaite).
        """
        mates = (self.sizes * (self.sizes - 1)).sum() / len(features)
        if not mates:
            return z / np.sqrt(at_least)
        excess = (
            np.maximum(self._resemblance(features), 0) / mates * np.maximum(self._resemblance(weights), 0)
        )
        share = np.maximum(excess / (1 + excess), 1e-4)
        return z_of_t(z / np.sqrt(np.maximum(1 + excess, at_least)), (len(self.sizes) - 1) / share**2)
