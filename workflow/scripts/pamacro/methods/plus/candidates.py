"""The linear models that `pamacro_plus` stacks, fitted on one training set."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pamacro.data.preprocessing import Training, factor_loadings, factor_scores, inverse_sd, residualise
from pamacro.features import Array
from pamacro.methods.fitted import LinearPredictor
from pamacro.methods.nested import basis_on, by_view, compact
from pamacro.methods.net_paths import chance_covariance, linear_path
from pamacro.methods.outcome_models import least_squares
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.methods.plus.additive import DenseView, Part, SingleEffects, sample
from pamacro.methods.plus.guide import Features, choose_features
from pamacro.model.problem import PATHWAY
from pamacro.model.settings import Settings

CHAINS = 2  # their difference measures the Monte Carlo error
NET_LEVELS = (0.4, 0.2)  # multiples of the noise level
NET_RATIO = 0.9
NAMES = ("shared_severity", "own_outcome", *(f"elastic_net_{level}" for level in NET_LEVELS))
POLYGENIC_EVIDENCE = 0.9  # below this posterior probability, thousands of tiny weights are not worth keeping
NEGLIGIBLE = 1e-3  # a smaller single effect, in standard deviations, is dropped


@dataclass(frozen=True)
class Candidates:
    features: Features
    adjustment: Array  # covariates × columns
    coefficients: Array  # columns × NAMES × outcomes
    severity: Array  # columns × 1: the model of the shared severity itself
    sampling_error: float  # half the root mean square difference of the chains' fitted values, at its worst
    converged: bool

    def predictor(self, coefficients: Array) -> LinearPredictor:
        """From columns × outputs. Its outputs leave out what the covariates explain."""
        views = {"covariate": -self.adjustment @ coefficients, **by_view(coefficients, self.features.views)}
        return compact(views, self.features.snps, self.features.pairs)


def _posterior_means(
    features: Features, columns: Array, targets: Array, freedom: int, rng: Generator, sweeps: int
) -> Array:
    """Columns × chains × targets."""
    dense = {view: at for view, at in features.dense.items() if (np.abs(columns[:, at]) > 1e-6).any()}
    parts: list[Part] = [SingleEffects(columns[:, features.single], features.prior)]
    parts += [DenseView(columns[:, at]) for at in dense.values()]
    (single, _), *spread = sample(np.tile(targets.T, (CHAINS, 1)), parts, freedom, rng, sweeps)
    means = np.zeros((columns.shape[1], len(single)))
    means[features.single] = np.where(np.abs(single) > NEGLIGIBLE, single, 0).T
    for (view, at), (coefficients, presence) in zip(dense.items(), spread, strict=True):
        presence = np.tile(presence.reshape(CHAINS, -1).mean(axis=0), CHAINS)
        means[at] += coefficients.T * (view != "snp" or presence > POLYGENIC_EVIDENCE)
    return means.reshape(len(means), CHAINS, -1)


def _nets(features: Features, columns: Array, basis: Array, target: Array) -> tuple[Array, bool]:
    """Columns × levels: elastic nets on all views but the SNPs, and whether they converged."""
    at = np.concatenate([at for view, at in features.dense.items() if view != "snp"])
    penalties = np.array(NET_LEVELS) * chance_covariance(target, len(at)) / NET_RATIO
    path = list(linear_path(basis, columns[:, at], target, penalties, NET_RATIO))
    weights = np.zeros((columns.shape[1], len(path)))
    weights[at] = np.hstack([solution.weights for solution in path])
    return weights, all(solution.converged for solution in path)


def fit_candidates(
    training: Training, outcomes: Array, rng: Generator, sweeps: int, threads: int
) -> Candidates:
    """`outcomes` are the standardised scores and then the class contrasts, NaN where missing."""
    design = training.design
    leading = outcomes[:, : design.scores.shape[1] + 1]  # with the first contrast, the classes' trend
    severity = factor_scores(leading, factor_loadings(leading))
    severity *= np.copysign(inverse_sd(np.nan_to_num(severity).var()), np.nansum(severity * design.severity))
    targets = np.column_stack([severity, outcomes])
    guide = fit_pamacro(training, settings=Settings(tolerance=1e-4), threads=threads)
    features = choose_features(design, targets, [w for w in guide.weights if w.term == PATHWAY], threads)
    columns, converged = features.columns, guide.diagnostics["converged"]
    chains = np.zeros((columns.shape[1], CHAINS, targets.shape[1]))
    nets = np.zeros((columns.shape[1], len(NET_LEVELS), targets.shape[1]))
    for known in np.unique(np.isfinite(targets.T), axis=0):  # targets that the same subjects have share work
        if not known.any():
            continue
        alike = np.flatnonzero((np.isfinite(targets.T) == known).all(axis=1))
        basis = basis_on(design, known)
        x, y = residualise(columns[known], basis), residualise(targets[known][:, alike], basis)
        chains[:, :, alike] = _posterior_means(
            features, x, y, max(len(basis) - basis.shape[1], 1), rng, sweeps
        )
        for j, target in zip(alike[alike > 0], y.T[alike > 0], strict=True):
            nets[:, :, j], solved = _nets(features, x, basis, target)
            converged &= solved
    slopes = least_squares(np.column_stack([design.basis, np.nan_to_num(severity)]), outcomes)[-1]
    mean = chains.mean(axis=1, keepdims=True)
    return Candidates(
        features,
        design.basis.T @ columns / len(design),
        np.hstack([mean[:, :, :1] * slopes, mean[:, :, 1:], nets[:, :, 1:]]),
        mean[:, 0, :1],
        float(residualise(columns @ (chains[:, 0] - chains[:, 1]), design.basis).std(axis=0).max() / 2),
        bool(converged),
    )
