"""`pamacro_plus`: a non-negative stack of linear models over all views, guided by the pathway term.

Scores and contrasts of the classes are stacked alike, so the diagnosis borrows from the scores as far as
inner held-out subjects bear that out. A multinomial model turns the predicted contrasts into class logits.
"""

from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.optimize import nnls

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Design, Training, residualise
from pamacro.features import Array
from pamacro.methods.fitted import Fitted
from pamacro.methods.nested import Search, basis_on, inner_splits, nonzero_weights, tuning_rows
from pamacro.methods.outcome_models import FREE, least_squares, multinomial
from pamacro.methods.plus.candidates import NAMES, fit_candidates

PRIOR_STACK = np.array([0.4, 0.4, 0.1, 0.1])  # in the order of NAMES
STACK_PRECISION = 5.0  # of the normal prior around it
LINK_RIDGE = 0.1
INNER_SWEEPS, FINAL_SWEEPS = 60, 300  # the inner fits only have to rank the candidates
MAX_SAMPLING_ERROR = 0.1  # of the fitted values, in standard deviations of the outcome


def class_contrasts(design: Design) -> Array:
    """Classes × orthonormal polynomials in their order, with a last row of NaN for a missing diagnosis."""
    count = design.n_classes
    if count < 2:
        return np.zeros((count + 1, 0))
    sizes = np.bincount(design.diagnosis[design.diagnosis >= 0], minlength=count) + 0.5
    root = np.sqrt(sizes / sizes.sum())[:, None]
    polynomials = np.linalg.qr(legvander(np.linspace(-1, 1, count), count - 1) * root)[0]
    return np.vstack([polynomials[:, 1:] / root, np.full(count - 1, np.nan)])


def stack(predictions: Array, outcome: Array) -> Array:
    """Non-negative least squares, shrunk towards `PRIOR_STACK`."""
    prior = PRIOR_STACK[: predictions.shape[1]] / PRIOR_STACK[: predictions.shape[1]].sum()
    pull = np.sqrt(STACK_PRECISION * np.mean((outcome - predictions @ prior) ** 2) + 1e-12)
    return nnls(np.vstack([predictions, pull * np.eye(len(prior))]), np.append(outcome, pull * prior))[0]


def _stack_outcomes(
    design: Design, held_out: Array, outcomes: Array, names: list[str]
) -> tuple[Array, list[dict[str, Any]]]:
    """Candidates × outcomes of weights, and the rows of tuning.tsv."""
    weights, rows = np.zeros(held_out.shape[1:]), []
    for j, (name, known) in enumerate(zip(names, np.isfinite(outcomes.T), strict=True)):
        if known.any():
            predictions = held_out[known, :, j]
            outcome = residualise(outcomes[known, j], basis_on(design, known))
            weights[:, j] = stack(predictions, outcome)
            losses = ((predictions - outcome[:, None]) ** 2).sum(axis=0) / 2 / len(design)
            grid = [{"candidate": NAMES[k], "stack_weight": w} for k, w in enumerate(weights[:, j].tolist())]
            rows += tuning_rows(name, grid, losses, *np.flatnonzero(weights[:, j]))
    return weights, rows


def fit_plus(study: Study, fold: Fold, search: Search) -> Fitted:
    """The stack has four candidates, or as many as the search has points if that is fewer."""
    rng = np.random.default_rng(search.seed)
    training, points, threads = Training.of(study.training(fold.train)), len(search.grid), search.threads
    design, n_scores = training.design, training.design.scores.shape[1]
    contrasts = class_contrasts(design)

    def outcomes_of(subjects: Design) -> Array:
        return np.hstack([subjects.scores, contrasts[subjects.diagnosis]])

    outcomes = outcomes_of(design)
    held_out = np.zeros((len(study.cohort), len(NAMES), outcomes.shape[1]))
    for (inner, unseen), (_, rows) in zip(inner_splits(study, fold), fold.inner, strict=True):
        found = fit_candidates(inner, outcomes_of(inner.design), rng, INNER_SWEEPS, threads)
        every = found.predictor(found.coefficients.reshape(len(found.coefficients), -1))
        held_out[rows] = every.outputs(unseen).reshape(len(rows), len(NAMES), -1)
    held_out = held_out[fold.train, :points]
    names = design.terms[:n_scores] + [f"class_contrast:{k + 1}" for k in range(contrasts.shape[1])]
    weights, tuning = _stack_outcomes(design, held_out, outcomes, names)

    # The link is fitted on held-out predictions, so that the probabilities allow for their error.
    predicted = (held_out * weights).sum(axis=1)[:, n_scores:]
    free = design.basis.shape[1]
    ridge = np.repeat([FREE, LINK_RIDGE], [free, predicted.shape[1]])
    link = multinomial(np.hstack([design.basis, predicted]), design.diagnosis, design.n_classes, ridge)

    found = fit_candidates(training, outcomes, rng, FINAL_SWEEPS, threads)
    stacked = (found.coefficients[:, :points] * weights).sum(axis=1)
    predictor = found.predictor(np.hstack([stacked[:, :n_scores], stacked[:, n_scores:] @ link[free:]]))
    unexplained = design.scores - predictor.outputs(design)[:, :n_scores]
    predictor.coefficients["covariate"] += np.hstack([least_squares(design.basis, unexplained), link[:free]])
    error = found.sampling_error
    return Fitted(
        training.preprocessing,
        predictor,
        nonzero_weights(found.predictor(found.severity), ["severity"])
        + nonzero_weights(predictor, design.terms),
        {"converged": found.converged and error < MAX_SAMPLING_ERROR, "sampling_error": error},
        tuning,
    )
