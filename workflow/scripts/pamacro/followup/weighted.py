"""Regressions under many sets of subject weights at once. A bootstrap resample is one row of weights."""

import numpy as np
from scipy.special import ndtr, ndtri

from pamacro.features import Array

RIDGE = 1e-9  # keeps a resample solvable when it lacks some level of a covariate
FAR = 30.0  # stands for the infinite threshold beyond the first and the last class
NEWTON_STEPS = 30
TOLERANCE = 1e-3  # on the Newton decrement, the squared step in standard errors; that step is still taken


def _outer(left: Array, right: Array) -> Array:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _solve(flat: Array, sides: Array) -> Array:
    size = sides.shape[1]
    return np.linalg.solve(flat.reshape(-1, size, size) + RIDGE * np.eye(size), sides[..., None])[..., 0]


def least_squares(design: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """Resamples × coefficients, and each resample's residual variance."""
    moments = weights @ (design * y[:, None])
    coefficients = _solve(weights @ _outer(design, design), moments)
    squares = weights @ y**2 - (coefficients * moments).sum(axis=1)
    return coefficients, np.maximum(squares, 0) / np.maximum(weights.sum(axis=1) - design.shape[1], 1)


class OrderedProbit:
    """P(class ≤ k) = Φ(threshold k − design · slopes). With two classes it is the usual probit model."""

    def __init__(self, design: Array, classes: Array) -> None:
        """`design` has no constant column, and `classes` holds each of 0, 1, … at least once."""
        self.cuts = int(classes.max())
        self.members = np.eye(self.cuts + 1)[classes]
        first, last = self.members[:, 0], self.members[:, -1]
        # A subject's likelihood is Φ(upper) − Φ(lower), and both bounds are linear in the parameters.
        self.upper = np.hstack([self.members[:, :-1], -design]) * (1 - last)[:, None]
        self.lower = np.hstack([self.members[:, 1:], -design]) * (1 - first)[:, None]
        self.upper_offset, self.lower_offset = FAR * last, -FAR * first
        cross = _outer(self.upper, self.lower) + _outer(self.lower, self.upper)
        self.products = _outer(self.upper, self.upper), _outer(self.lower, self.lower), cross
        shares = self.members.mean(axis=0).cumsum()[:-1]
        start = np.concatenate([ndtri(shares), np.zeros(design.shape[1])])
        self.estimate = self._newton(start, np.ones((1, len(design))))[0]

    def fit(self, weights: Array) -> tuple[Array, Array]:
        """Resamples × thresholds, and resamples × slopes; NaN where there is no estimate."""
        parameters = self._newton(self.estimate, weights)
        return parameters[:, : self.cuts], parameters[:, self.cuts :]

    def _newton(self, start: Array, weights: Array) -> Array:
        solved = np.full((len(weights), len(start)), np.nan)
        active = np.flatnonzero((weights @ self.members > 0).all(axis=1))
        current = start[None, :]  # one row serves all resamples in the first step
        for _ in range(NEWTON_STEPS):
            step, decrement, separated = self._step(current, weights[active])
            current = current + step
            converged = (decrement < TOLERANCE) & ~separated
            solved[active[converged]] = current[converged]
            going = (decrement >= TOLERANCE) & ~separated
            active, current = active[going], current[going]
            if not len(active):
                break
        return solved

    def _step(self, parameters: Array, weights: Array) -> tuple[Array, Array, Array]:
        """Newton's step, its decrement, and whether the classes are separated, so that no maximum exists."""
        upper = np.clip(parameters @ self.upper.T + self.upper_offset, -FAR, FAR)
        lower = np.clip(parameters @ self.lower.T + self.lower_offset, -FAR, FAR)
        side = np.where(lower > 0, -1.0, 1.0)  # subtract in the tail where Φ is accurate
        likelihood = np.maximum(side * (ndtr(side * upper) - ndtr(side * lower)), 1e-200)
        high, low = (np.exp(-0.5 * bound**2) / (np.sqrt(2 * np.pi) * likelihood) for bound in (upper, lower))
        weighted_high, weighted_low = weights * high, weights * low
        gradient = weighted_high @ self.upper - weighted_low @ self.lower
        information = (
            (weighted_high * (high + upper)) @ self.products[0]
            + (weighted_low * (low - lower)) @ self.products[1]
            - (weighted_high * low) @ self.products[2]
        )
        step = _solve(information, gradient)
        return step, (step * gradient).sum(axis=1), ~((likelihood <= 0.5) & (weights > 0)).any(axis=1)
