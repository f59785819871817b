"""Sparse multi-view CCA by block ascent. Weights and scores have one row for each point of a design."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from pamacro.data.preprocessing import inverse_sd, noise_level
from pamacro.features import Array

TOLERANCE = 1e-3  # on the relative change of every view's score in one pass
MAX_PASSES = 500


def bounded_update(view: Array, partner: Array, weights: Array, bounds: Array) -> Array:
    """Maximise cov(Xw, partner) subject to ‖w‖₂ ≤ 1 and ‖w‖₁ ≤ bound.

    The answer is a soft-thresholded gradient. Given how many entries survive, the threshold at which
    ‖w‖₁/‖w‖₂ meets the bound is the root of a quadratic.
    """
    gradient = partner @ view.T
    magnitude = np.abs(gradient)
    ranked = np.sort(magnitude, axis=1)[:, ::-1]
    top, counts = ranked[:, :1], np.arange(1, len(view) + 1)
    gaps = top - ranked  # measured from the top, so that near-ties lose no precision
    means = np.cumsum(gaps, axis=1) / counts
    variances = np.maximum(np.cumsum(gaps**2, axis=1) / counts - means**2, 0)
    slack = counts - bounds[:, None] ** 2
    following = np.hstack([gaps[:, 1:], top])
    binds = (following - means) ** 2 * slack > bounds[:, None] ** 2 * variances
    at = np.arange(len(bounds)), binds.argmax(axis=1)
    depth = means[at] + bounds * np.sqrt(variances[at] / np.maximum(slack[at], 1e-300))
    depth = np.where(binds[at], np.maximum(depth, 1e-9 * top[:, 0]), top[:, 0])
    shrunk = np.maximum(magnitude - top + depth[:, None], 0)
    size = np.maximum(np.linalg.norm(shrunk, axis=1), shrunk.sum(axis=1) / bounds)
    return np.copysign(shrunk, gradient) / np.maximum(size, 1e-300)[:, None]


@njit(cache=True, fastmath=True)
def _lasso_sweeps(view: Array, residuals: Array, weights: Array, candidates: Array, penalties: Array) -> None:
    """A few sweeps of coordinate descent over each point's candidates, in place."""
    n = view.shape[1]
    for point in range(len(weights)):
        residual, chosen = residuals[point], np.flatnonzero(candidates[point])
        for _ in range(4):
            for j in chosen:
                column, pull, square = view[j], 0.0, 0.0
                for i in range(n):
                    pull += column[i] * residual[i]
                    square += column[i] * column[i]
                pull += square * weights[point, j]
                excess = abs(pull) - n * penalties[point]
                new = np.sign(pull) * excess / square if excess > 0 else 0.0
                change, weights[point, j] = new - weights[point, j], new
                for i in range(n if change != 0 else 0):
                    residual[i] -= change * column[i]
            chosen = chosen[weights[point][chosen] != 0]


def penalised_update(view: Array, partner: Array, weights: Array, penalties: Array) -> Array:
    """Raise cov(Xw, partner) − penalty·‖w‖₁ subject to var(Xw) ≤ 1.

    The maximum is the lasso of the partner on X, scaled to unit variance. The lasso starts from the best
    multiple of the current weights, whose score has unit variance or is zero.
    """
    n, scores = view.shape[1], weights @ view
    gain = (scores * partner).mean(axis=1) - penalties * np.abs(weights).sum(axis=1)
    multiple = np.maximum(gain, 0)[:, None]
    weights, residuals = weights * multiple, partner - scores * multiple
    candidates = (weights != 0) | (np.abs(residuals @ view.T) > n * penalties[:, None])
    _lasso_sweeps(view, residuals, weights, candidates, penalties)
    return weights * inverse_sd(((partner - residuals) ** 2).mean(axis=1, keepdims=True), 1e-20)


def bounds_at(density: Array, features: int, subjects: int) -> Array:
    """From 1, which admits one feature, to √p, which admits them all."""
    return features ** (density / 2)


def penalties_at(density: Array, features: int, subjects: int) -> Array:
    """From 1.5 down to 0.15 times the noise level √(2 log p / n)."""
    return 1.5 * 0.1**density * noise_level(features, subjects)


@dataclass(frozen=True)
class Variant:
    update: Callable[[Array, Array, Array, Array], Array]
    levels: Callable[[Array, int, int], Array]  # a view's bound or penalty, at densities from 0 to 1
    adaptive: bool = False  # weight each pair by 1 / (‖Xu‖·‖Yw‖)


SMCCA = Variant(bounded_update, bounds_at)
ADASMCCA = Variant(bounded_update, bounds_at, adaptive=True)
RELPMDCCA = Variant(penalised_update, penalties_at)


def unit_variance(scores: Array) -> Array:
    return scores * inverse_sd((scores**2).mean(axis=1, keepdims=True))


def ascend(
    variant: Variant,
    views: list[Array],
    starts: list[Array],
    levels: list[Array],
    tolerance: float = TOLERANCE,
) -> tuple[list[Array], Array]:
    """Each view's weights, and which points converged. Views are centred and features × subjects.

    A lone view has no partner but itself, and so gives its sparse principal component.
    """
    weights = [start.copy() for start in starts]
    scores = np.stack([start @ view for start, view in zip(starts, views, strict=True)])
    moving = np.arange(len(starts[0]))
    for _ in range(MAX_PASSES):
        before = scores[:, moving]
        for k, view in enumerate(views):
            others = [scores[j, moving] for j in range(len(views)) if j != k or len(views) == 1]
            partner = np.sum(
                [unit_variance(other) if variant.adaptive else other for other in others], axis=0
            )
            weights[k][moving] = variant.update(view, partner, weights[k][moving], levels[k][moving])
            scores[k, moving] = weights[k][moving] @ view
        change = np.linalg.norm(scores[:, moving] - before, axis=2)
        moving = moving[(change > tolerance * np.linalg.norm(before, axis=2)).any(axis=0)]
        if not len(moving):
            break
    return weights, ~np.isin(np.arange(len(starts[0])), moving)
