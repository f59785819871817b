"""Fine-mapping by the sum of single effects (SuSiE; Wang et al. 2020), within the mixed model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from pamacro.association.mixed import dot
from pamacro.features import Array

EFFECTS = 10
COVERAGE = 0.95
PURITY = 0.5  # the least absolute correlation within a set
TOLERANCE = 1e-3  # on the evidence lower bound
MAX_ROUNDS = 200


@dataclass(frozen=True)
class FineMap:
    pip: Array  # each SNP's posterior inclusion probability
    sets: list[Array]  # credible sets, strongest first, each with its likeliest SNP first
    converged: bool


def _log_bayes_factors(prior: Array, slopes: Array, variances: Array) -> Array:
    shrinkage = prior / (prior + variances)
    return (shrinkage * slopes**2 / variances + np.log1p(-shrinkage)) / 2


def _log_mean_exp(logs: Array) -> Array:
    top = logs.max(axis=-1)
    return top + np.log(np.exp(logs - top[..., None]).mean(axis=-1))


def _prior_variance(slopes: Array, variances: Array) -> float:
    """The likeliest, by a grid that narrows twice; zero if no effect is likelier than any."""
    grid = np.linspace(np.log(variances.min() / 100), np.log((slopes**2 + variances).max()), 12)
    for _ in range(3):
        evidence = _log_mean_exp(_log_bayes_factors(np.exp(grid)[:, None], slopes, variances))
        best, width = grid[evidence.argmax()], grid[1] - grid[0]
        grid = np.linspace(best - width, best + width, 9)
    return float(np.exp(best)) * (evidence.max() > 0)


def fine_map(snps: Array, weighted: Array, xy: Array, yy: float, df: int) -> FineMap:
    """`snps` are rows x, free of the fixed effects and at one scale; `weighted` is Px, and xy is xᵀPy."""
    xx, noise, bound = dot(snps, weighted), yy / df, -np.inf
    chances, means, explained = np.zeros((3, EFFECTS, len(snps)))  # explained is XᵀPX·(chance × mean)
    evidence = np.zeros(EFFECTS)
    for _ in range(MAX_ROUNDS):
        squares = divergence = 0.0
        for k in range(EFFECTS):
            seen = xy - explained.sum(axis=0) + explained[k]
            if not (prior := _prior_variance(seen / xx, noise / xx)):
                chances[k] = explained[k] = evidence[k] = 0
                continue
            logs = _log_bayes_factors(np.array(prior), seen / xx, noise / xx)
            evidence[k] = _log_mean_exp(logs)
            chances[k], spread = softmax(logs), 1 / (1 / prior + xx / noise)
            means[k] = spread * seen / noise
            effect, moment = chances[k] * means[k], xx @ (chances[k] * (spread + means[k] ** 2))
            explained[k] = weighted @ (effect @ snps)
            squares += moment - effect @ explained[k]
            divergence += (2 * effect @ seen - moment) / (2 * noise) - evidence[k]
        total = (chances * means).sum(axis=0)
        residual = max(yy - 2 * total @ xy + total @ explained.sum(axis=0) + squares, 1e-9 * yy)
        bound, before = -(df * np.log(noise) + residual / noise) / 2 - divergence, bound
        if converged := bound - before < TOLERANCE:
            break
        noise = residual / df
    sets = [_credible_set(chances[k], snps) for k in np.argsort(-evidence, kind="stable") if evidence[k]]
    distinct = {frozenset(members.tolist()): members for members in sets if len(members)}
    return FineMap(1 - np.prod(1 - chances, axis=0), list(distinct.values()), bool(converged))


def _credible_set(chances: Array, snps: Array) -> Array:
    """Empty if it is impure. SNPs that tie with the last one, such as its perfect proxies, are kept too."""
    order = np.argsort(-chances.round(12), kind="stable")
    last = order[np.searchsorted(chances[order].cumsum()[:-1], COVERAGE)]
    members = order[chances[order] >= chances[last] * (1 - 1e-6)]
    unit = snps[members] / np.linalg.norm(snps[members], axis=1, keepdims=True)
    pure = np.abs(unit @ unit[0]).min() >= PURITY and np.abs(unit @ unit.T).min() >= PURITY
    return members if pure else members[:0]
