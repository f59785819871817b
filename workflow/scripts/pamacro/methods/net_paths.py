"""Elastic-net paths with unpenalised covariates, on scikit-learn's coordinate descent.

The penalty is λ·(ratio·‖w‖₁ + ½(1 − ratio)·‖w‖²), beside half the mean squared error or the mean
cross-entropy. scikit-learn cannot leave covariates unpenalised, so they are projected out of each
least-squares problem, and the multinomial model is a series of such problems, as in glmnet.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from pamacro.data.outcomes import cross_entropy
from pamacro.data.preprocessing import noise_level
from pamacro.features import Array
from pamacro.methods.outcome_models import FREE, multinomial

MAX_SWEEPS = 2000
MAX_ROUNDS = 100
TOLERANCE = 1e-4  # on the duality gap of a least-squares problem, and on the decrease of the multinomial loss


@dataclass(frozen=True)
class Solution:
    covariates: Array  # covariates × outputs
    weights: Array  # features × outputs
    converged: bool


def chance_covariance(targets: Array, features: int) -> float:
    """The noise level, on the scale of these targets."""
    return np.sqrt(targets.var(axis=0).mean() + 1e-12) * noise_level(features, len(targets))


def _weighted_net(
    basis: Array, features: Array, target: Array, trust: Array, start: Array, penalty: float, ratio: float
) -> tuple[Array, Array, bool]:
    """Penalised least squares in which each subject counts `trust` times."""
    root = np.sqrt(trust)[:, None]
    columns, basis = np.column_stack([features, target]) * root, basis * root
    adjustment = np.linalg.solve(basis.T @ basis + 1e-9 * np.eye(basis.shape[1]), basis.T @ columns)
    columns = np.asfortranarray(columns - basis @ adjustment)
    weights, sweeps = start, [0]
    if len(start):
        with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # reported with the fit instead
            _, path, _, sweeps = enet_path(
                columns[:, :-1],
                columns[:, -1],
                l1_ratio=ratio,
                alphas=np.array([penalty]),
                precompute=False,
                coef_init=start,
                return_n_iter=True,
                check_input=False,
                max_iter=MAX_SWEEPS,
                tol=TOLERANCE,
            )
        weights = path[:, 0]
    return adjustment[:, -1] - adjustment[:, :-1] @ weights, weights, sweeps[0] < MAX_SWEEPS


def _working_set(features: Array, residual: Array, weights: Array, threshold: float) -> Array:
    """The features in use, and the worst violators of optimality."""
    excess = np.where(weights != 0, -1, np.abs(residual @ features) / len(residual) - threshold)
    violators = np.flatnonzero(excess > 0)
    worst = violators[np.argsort(-excess[violators], kind="stable")[: 50 + np.count_nonzero(weights)]]
    return np.union1d(np.flatnonzero(weights), worst)


def linear_path(
    basis: Array, features: Array, target: Array, penalties: Array, ratio: float
) -> Iterator[Solution]:
    """One solution for each penalty, each starting from the one before."""
    weights, trust = np.zeros(features.shape[1]), np.ones(len(target))
    covariates = np.linalg.lstsq(basis, target, rcond=1e-8)[0]
    for penalty in penalties:
        solved = False
        used: Array | None = None
        for _ in range(MAX_ROUNDS):
            residual = target - basis @ covariates - features @ weights
            before, used = used, _working_set(features, residual, weights, penalty * ratio)
            if complete := before is not None and bool(np.isin(used, before).all()):
                break
            covariates, weights[used], solved = _weighted_net(
                basis, features[:, used], target, trust, weights[used], penalty, ratio
            )
        yield Solution(covariates[:, None], weights[:, None].copy(), solved and complete)


def multinomial_path(
    basis: Array, features: Array, diagnosis: Array, classes: int, penalties: Array, ratio: float
) -> Iterator[Solution]:
    """Newton steps on one class at a time. Of two classes, only the second has weights."""
    members, weights = np.eye(classes)[diagnosis], np.zeros((features.shape[1], classes))
    covariates = multinomial(basis, diagnosis, classes, np.full(basis.shape[1], FREE))
    logits, present = basis @ covariates, np.unique(diagnosis)
    for penalty in penalties:
        before = np.inf
        for _ in range(MAX_ROUNDS):
            for k in present if len(present) > 2 else present[1:]:
                chance = softmax(logits, axis=1)[:, k]
                residual, trust = members[:, k] - chance, np.maximum(chance * (1 - chance), 1e-3)
                used = _working_set(features, residual, weights[:, k], penalty * ratio)
                columns, target = features[:, used], logits[:, k] + residual / trust
                covariates[:, k], weights[used, k], _ = _weighted_net(
                    basis, columns, target, trust, weights[used, k], penalty, ratio
                )
                logits[:, k] = basis @ covariates[:, k] + columns @ weights[used, k]
            size = ratio * np.abs(weights).sum() + (1 - ratio) * (weights**2).sum() / 2
            value = cross_entropy(logits, members) / len(members) + penalty * size
            if converged := abs(before - value) < TOLERANCE:
                break
            before = value
        yield Solution(covariates.copy(), weights.copy(), bool(converged))
