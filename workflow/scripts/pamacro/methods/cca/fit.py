"""SMCCA, AdaSMCCA and RelPMDCCA as predictors: one canonical score a view, then models of the outcomes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Design, Training, inverse_sd, principal_axes, residualise
from pamacro.data.views import EXPOSURES, IMAGING
from pamacro.features import Array
from pamacro.methods import nested
from pamacro.methods.cca.canonical import ADASMCCA, RELPMDCCA, SMCCA, Variant, ascend
from pamacro.methods.fitted import Fitted, LinearPredictor
from pamacro.methods.outcome_models import fit_outcomes

SCREENED_SNPS = 2000
# The objectives have many local maxima, so tuning also chooses the imaging weights to start from:
# the leading principal component, as in PMA, or the covariances with severity.
STARTS = ("component", "severity")


@dataclass(frozen=True)
class Components:
    """Canonical weights at every point of a design."""

    snps: Array
    weights: dict[str, Array]  # by view, points × features
    levels: dict[str, Array]  # by view, the bound or penalty at each point
    converged: Array

    def scores(self, design: Design) -> Array:
        """Points × subjects × views."""
        views = nested.view_columns(design, self.snps)
        return np.stack([self.weights[view] @ views[view].T for view in self.weights], axis=2)


def find_components(
    variant: Variant, design: Design, densities: dict[str, Array], starts: Array, threads: int
) -> Components:
    """`densities` names the views that take part, and `starts` indexes `STARTS` for each point.

    Of a large genome, only the SNPs that covary most with the fits without SNPs take part.
    """
    axes = np.column_stack([principal_axes(design.imaging, 1), design.imaging.T @ design.severity])
    axes *= inverse_sd((design.imaging @ axes).var(axis=0))

    def solve(snps: Array) -> Components:
        columns = nested.view_columns(design, snps)
        views = {
            view: np.ascontiguousarray(
                residualise(columns[view], design.basis).T if view == "snp" else columns[view].T
            )
            for view in densities
            if columns[view].size
        }
        weights = {view: np.zeros((len(starts), columns[view].shape[1])) for view in densities}
        weights |= {
            view: own.T[starts] for view, own in nested.by_view(axes, design.of_role(IMAGING)).items()
        }
        levels = {view: variant.levels(densities[view], len(views[view]), len(design)) for view in views}
        found, converged = ascend(
            variant, [*views.values()], [weights[view] for view in views], [*levels.values()]
        )
        return Components(snps, weights | dict(zip(views, found, strict=True)), levels, converged)

    snps = np.flatnonzero(design.snps.scale)
    if len(snps) > SCREENED_SNPS:
        snps = nested.screen_snps(
            design, solve(snps[:0]).scores(design).sum(axis=2).T, SCREENED_SNPS, threads
        )
    return solve(snps)


def _outcome_model(design: Design, scores: Array) -> Array:
    """Coefficients of the covariates and then of the views' scores."""
    scale = inverse_sd(residualise(scores, design.basis).var(axis=0))
    coefficients = fit_outcomes(design, scores * scale)
    coefficients[-len(scale) :] *= scale[:, None]
    return coefficients


def fit_cca(variant: Variant, study: Study, fold: Fold, search: nested.Search) -> Fitted:
    """Choose the sparsity whose scores best predict the inner held-out outcomes, and refit."""
    views = ["snp", *(name for name, view in study.cohort.views.items() if view.role != EXPOSURES)]
    points, threads = len(search.grid), search.threads
    densities = dict(zip(views, nested.latin_hypercube(points, len(views), search.seed), strict=True))
    starts, losses = np.arange(points) % len(STARTS), np.zeros(points)
    for inner, held_out in nested.inner_splits(study, fold):
        found = find_components(variant, inner.design, densities, starts, threads)
        seen, unseen = found.scores(inner.design), found.scores(held_out)
        for point in range(points):
            outputs = np.hstack([held_out.basis, unseen[point]]) @ _outcome_model(inner.design, seen[point])
            losses[point] += held_out.loss(outputs) / len(fold.inner)

    training, best = Training.of(study.training(fold.train)), int(np.argmin(losses))
    found = find_components(variant, training.design, densities, starts, threads)
    scores = found.scores(training.design)[best]
    covariates, slopes = np.split(_outcome_model(training.design, scores), [-len(views)])
    chosen = {view: weights[best][:, None] for view, weights in found.weights.items()}
    coefficients = {view: chosen[view] * row for view, row in zip(views, slopes, strict=True)}
    # Flipping all views at once changes no objective: let the imaging score rise with severity.
    sign = np.copysign(1, scores[:, -1] @ training.design.severity)
    canonical = LinearPredictor({view: sign * weights for view, weights in chosen.items()}, found.snps)
    grid = [
        {"start": STARTS[start]} | {view: float(level[point]) for view, level in found.levels.items()}
        for point, start in enumerate(starts)
    ]
    empty = [view for view in found.levels if not chosen[view].any()]
    return Fitted(
        training.preprocessing,
        nested.compact({"covariate": covariates, **coefficients}, found.snps),
        nested.nonzero_weights(canonical, ["canonical"]),
        {"converged": bool(found.converged[best]), "empty_views": " ".join(empty), **grid[best]},
        nested.tuning_rows("outcomes", grid, losses, best),
    )


fit_smcca = partial(fit_cca, SMCCA)
fit_adasmcca = partial(fit_cca, ADASMCCA)
fit_relpmdcca = partial(fit_cca, RELPMDCCA)
