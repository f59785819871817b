"""Odds ratios of two classes, or proportional odds of several ordered ones.

    logit Pr(class > k) = cₖ + Bα + xβ

β solves aᵀ(class − its expectation) = 0. With a = x, that is logistic regression. With the mixed model's
a = Px it is a generalised estimating equation, which resists relatedness and ancestry as the test does.
"""

import numpy as np
from scipy.special import expit

from pamacro.association.exact import Solved
from pamacro.association.mixed import Model, dot
from pamacro.features import Array

MAX_ROUNDS = 25
RIDGE = 1e-6  # keeps the step finite where a covariate is redundant, or holds one class alone


def log_odds(classes: Array, covariates: Array, feature: Array, instrument: Array) -> tuple[float, float]:
    """β and its standard error among independent subjects. NaN if the feature separates the classes."""
    cuts, n = np.unique(classes)[:-1], len(classes)
    if not (len(cuts) and feature.any()):
        return np.nan, np.nan
    above = (classes > cuts[:, None]).ravel()
    fixed = np.hstack([np.tile(covariates, (len(cuts), 1)), np.repeat(np.eye(len(cuts))[:, 1:], n, axis=0)])
    design, sides = (np.column_stack([fixed, np.tile(last, len(cuts))]) for last in (feature, instrument))
    coefficients, ridge = np.zeros(design.shape[1]), RIDGE * np.eye(design.shape[1])
    for number in range(MAX_ROUNDS):
        chance = expit(design @ coefficients)
        inverse = np.linalg.inv((sides.T * (chance * (1 - chance))) @ design + ridge)
        step = inverse @ (sides.T @ (above - chance))
        coefficients += step
        if number and abs(step[-1]) < 1e-6:
            lever, chance = (sides @ inverse[-1]).reshape(-1, n), chance.reshape(-1, n)
            covariance = np.minimum(chance[:, None], chance) - chance[:, None] * chance
            return coefficients[-1], np.sqrt(np.einsum("ki,kli,li->", lever, covariance, lever))
    return np.nan, np.nan


def mixed_log_odds(solved: Solved) -> Array:
    """Tests × (β, its standard error), for tests whose traits number the classes."""
    model, x, a = solved.model, solved.features, solved.weighted
    estimates = np.array(
        [
            log_odds(model.values[test, mask], model.basis[mask], x[test, mask], a[test, mask])
            for test, mask in enumerate(model.samples.masks)
        ]
    )
    related = dot(model.residuals, solved.sides) * dot(x, a)  # the variance of aᵀy, in the mixed model
    independent = dot(model.residuals, model.residuals) * dot(a, a)
    estimates[:, 1] *= np.sqrt(related / np.maximum(independent, 1e-300))
    return estimates


def classes_per_log_odds(model: Model, trait: int) -> float:
    """The slope that turns a small effect on the class number into a log odds ratio."""
    classes = model.values[trait]
    cuts = np.unique(classes[np.isfinite(classes)])[:-1]
    rest = model.samples.project(1.0 * (classes > cuts[:, None]), np.full(len(cuts), trait))
    return (rest**2).sum() / max(model.samples.size[trait], 1) or np.nan
