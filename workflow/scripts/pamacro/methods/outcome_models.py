"""Linear and multinomial models on a few features. Missing outcomes are masked."""

import numpy as np
from scipy.special import softmax

from pamacro.data.outcomes import cross_entropy
from pamacro.data.preprocessing import Design
from pamacro.features import Array

FREE = 1e-4  # the ridge that keeps an unpenalised logit finite when a class is absent or separable


def least_squares(features: Array, targets: Array) -> Array:
    """Features × targets, each target fitted on the subjects who have it."""
    coefficients = np.zeros((features.shape[1], targets.shape[1]))
    for j, known in enumerate(~np.isnan(targets.T)):
        coefficients[:, j] = np.linalg.lstsq(features[known], targets[known, j], rcond=1e-8)[0]
    return coefficients


def multinomial(features: Array, diagnosis: Array, classes: int, ridge: Array) -> Array:
    """Features × classes that minimise the summed cross-entropy + ½·Σⱼ ridgeⱼ‖rowⱼ‖², by Newton's method."""
    x, members = features[diagnosis >= 0], np.eye(classes)[diagnosis[diagnosis >= 0]]
    coefficients = np.zeros((x.shape[1], classes))
    if not members.size:
        return coefficients

    def objective(trial: Array) -> float:
        return cross_entropy(x @ trial, members) + ridge @ (trial**2).sum(axis=1) / 2

    value = objective(coefficients)
    for _ in range(100):
        chances = softmax(x @ coefficients, axis=1)
        gradient = x.T @ (chances - members) + ridge[:, None] * coefficients
        weighted = (x[:, :, None] * chances[:, None]).reshape(len(x), -1)
        same_class = np.tile(np.eye(classes), (x.shape[1], x.shape[1]))
        hessian = np.repeat(x.T @ weighted, classes, axis=0) * same_class - weighted.T @ weighted
        step = np.linalg.solve(hessian + np.diag(np.repeat(ridge, classes)), gradient.ravel())
        if step @ gradient.ravel() < 1e-8:
            break
        step = step.reshape(coefficients.shape)
        while (lower := objective(coefficients - step)) > value:
            step /= 2
        coefficients, value = coefficients - step, lower
    return coefficients


def fit_outcomes(design: Design, features: Array) -> Array:
    """The covariates' and then the features' coefficients on the scores and the class logits.

    The features should have unit variance: their logit coefficients have a standard normal prior.
    """
    columns = np.hstack([design.basis, features])
    ridge = np.repeat([FREE, 1.0], [design.basis.shape[1], features.shape[1]])
    logits = multinomial(columns, design.diagnosis, design.n_classes, ridge)
    return np.hstack([least_squares(columns, design.scores), logits])
