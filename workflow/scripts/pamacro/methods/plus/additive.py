"""Bayesian regression on whole views and a few single features, by Gibbs sampling.

target = Σ dense views + Σ single effects + noise. Each part is absent with prior probability ½, and its
variance, a multiple of the noise variance, is averaged over a grid, so nothing needs tuning. The single
effects are those of SuSiE (Wang et al. 2020), but sampled: fitting them greedily predicts worse among
correlated features. Each row of an array belongs to one chain, and chains may have different targets.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pamacro.features import Array

VIEW_VARIANCES = np.geomspace(0.02, 20, 10)
EFFECT_VARIANCES = np.array([0.02, 0.08, 0.3, 1.2])
RANKS = (1, 2, 3, 4, 6, 8, 12, 16)
EFFECTS = 10
BURN_IN = 25


def _choose(log_odds: Array, rng: Generator) -> tuple[Array, Array, Array]:
    """Given alternatives' log odds against none of them: their chances, one draw, and whether it is any."""
    top = np.maximum(log_odds.max(axis=1, keepdims=True), 0)
    chances = np.exp(np.maximum(log_odds - top, -60))
    chances /= chances.sum(axis=1, keepdims=True) + np.exp(-top)
    reached = chances.cumsum(axis=1) > rng.random((len(chances), 1))
    return chances, reached.argmax(axis=1), reached[:, -1]


@dataclass(frozen=True)
class Draw:
    """One part's state in each chain."""

    fitted: Array
    mean: Array  # of its effects given the other parts; averaging these has less error than averaging draws
    present: Array
    count: Array  # of its non-zero effects
    size: Array  # Σ effect² / prior variance, in units of the noise variance


class DenseView:
    """A view whose effect is spread thinly: over all its features alike, or over its leading components."""

    def __init__(self, columns: Array) -> None:
        self.columns, wide = columns, columns.shape[1] > len(columns)
        sizes, axes = np.linalg.eigh(columns @ columns.T if wide else columns.T @ columns)
        kept = np.flatnonzero(sizes > 1e-8 * sizes[-1])[::-1]
        self.sizes = sizes[kept]
        self.axes = axes[:, kept] if wide else columns @ axes[:, kept] / np.sqrt(self.sizes)
        # An eigenvector's sign is the library's choice, and would decide where each random draw points.
        self.axes *= np.copysign(1, np.sin(np.arange(1, len(columns) + 1)) @ self.axes)
        leading = [np.arange(len(kept)) < rank for rank in RANKS if rank < len(kept)]
        shapes = np.array([self.sizes, *leading])
        shapes *= len(columns) / shapes.sum(axis=1, keepdims=True)
        self.variances = np.kron(shapes, VIEW_VARIANCES[:, None])  # priors × components
        self.shrinkage = self.variances / (1 + self.variances)
        prior = np.repeat([max(len(leading), 1)] + [1] * len(leading), len(VIEW_VARIANCES))
        self.log_odds = np.log(prior / prior.sum()) - np.log1p(self.variances).sum(axis=1) / 2

    def draw(self, residuals: Array, noise: Array, rng: Generator) -> Draw:
        seen = residuals @ self.axes
        chances, pick, present = _choose(
            self.log_odds + seen**2 @ self.shrinkage.T / (2 * noise[:, None]), rng
        )
        kept = self.shrinkage[pick] * present[:, None]
        effects = kept * seen + np.sqrt(noise[:, None] * kept) * rng.standard_normal(seen.shape)
        size = (effects**2 / np.where(kept > 0, self.variances[pick], 1)).sum(axis=1)
        return Draw(
            effects @ self.axes.T, chances @ self.shrinkage * seen, present, (kept > 0).sum(axis=1), size
        )

    def coefficients(self, effects: Array) -> Array:
        return (effects / self.sizes) @ self.axes.T @ self.columns


class SingleEffects:
    """Up to `EFFECTS` effects of one column each. `prior` is each column's chance of being a given one."""

    def __init__(self, columns: Array, prior: Array) -> None:
        self.columns, self.gram = columns, columns.T @ columns
        self.squares = np.maximum(np.diag(self.gram), 1e-9)
        variances = EFFECT_VARIANCES[:, None] * self.squares
        self.shrinkage = variances / (1 + variances)  # priors × columns
        self.log_odds = np.log(prior / len(variances)) - np.log1p(variances) / 2
        self.slots: list[tuple[Array, Array]] = []  # each effect's current column and value

    def draw(self, residuals: Array, noise: Array, rng: Generator) -> Draw:
        chains = np.arange(len(residuals))
        self.slots = self.slots or [(0 * chains, 0.0 * chains)] * EFFECTS
        seen = residuals @ self.columns - sum(value[:, None] * self.gram[j] for j, value in self.slots)
        effects, mean = np.zeros((2, *seen.shape))
        count, size = np.zeros((2, len(chains)))
        for slot, (j, value) in enumerate(self.slots):
            seen += value[:, None] * self.gram[j]
            slopes = seen / self.squares
            log_odds = self.log_odds + self.shrinkage * (slopes * seen / (2 * noise[:, None]))[:, None]
            chances, pick, present = _choose(log_odds.reshape(len(chains), -1), rng)
            mean += np.einsum("cvj,vj->cj", chances.reshape(log_odds.shape), self.shrinkage) * slopes
            level, j = np.divmod(pick, seen.shape[1])
            kept = self.shrinkage[level, j] * present
            spread = np.sqrt(noise * kept / self.squares[j])
            value = kept * slopes[chains, j] + spread * rng.standard_normal(len(chains))
            seen -= value[:, None] * self.gram[j]
            self.slots[slot] = j, value
            effects[chains, j] += value
            count += present
            size += value**2 / EFFECT_VARIANCES[level]
        return Draw(effects @ self.columns.T, mean, count > 0, count, size)

    def coefficients(self, effects: Array) -> Array:
        return effects


Part = DenseView | SingleEffects


def sample(
    targets: Array, parts: Sequence[Part], freedom: int, rng: Generator, sweeps: int
) -> list[tuple[Array, Array]]:
    """For each part: the posterior mean coefficients of its columns, and the chance that it is present.

    The targets and the parts' columns are adjusted for the covariates, which leave `freedom` dimensions.
    """
    residuals, fitted = targets.copy(), np.zeros((len(parts), *targets.shape))
    noise = (targets**2).sum(axis=1) / freedom + 1e-12
    means: list[Array] = [np.zeros(())] * len(parts)
    presence = np.zeros((len(parts), len(targets)))
    for sweep in range(-BURN_IN, sweeps):
        count, size = np.zeros((2, len(targets)))
        for k, part in enumerate(parts):
            residuals += fitted[k]
            draw = part.draw(residuals, noise, rng)
            residuals -= draw.fitted
            fitted[k], count, size = draw.fitted, count + draw.count, size + draw.size
            if sweep >= 0:
                means[k] = means[k] + draw.mean / sweeps
                presence[k] += draw.present / sweeps
        noise = ((residuals**2).sum(axis=1) + size) / rng.chisquare(freedom + count) + 1e-12
    return [
        (part.coefficients(mean), share) for part, mean, share in zip(parts, means, presence, strict=True)
    ]
