"""The elastic net on all views: one model for each outcome, each tuned on its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.data.outcomes import Outcome, Score
from pamacro.data.preprocessing import Design, Training
from pamacro.features import Array
from pamacro.methods import nested
from pamacro.methods.fitted import Fitted
from pamacro.methods.net_paths import Solution, chance_covariance, linear_path, multinomial_path

SCREENED_SNPS = 2000
LEVELS = (0.8, 0.08)  # the ℓ₁ penalty's range, in multiples of the noise level
# Thousands of null SNPs can drown the other views, so two of the three paths go without them.
PATHS = ((0.7, True), (0.9, False), (0.15, False))


@dataclass(frozen=True)
class Path:
    l1_ratio: float
    with_snps: bool
    levels: Array


def design_paths(points: int) -> list[Path]:
    return [
        Path(*path, np.geomspace(*LEVELS, len(range(k, points, len(PATHS)))))
        for k, path in enumerate(PATHS[:points])
    ]


def _snps(design: Design, outcome: Outcome, path: Path, threads: int) -> Array:
    if not path.with_snps:
        return np.zeros(0, np.int64)
    return nested.screen_snps(design, design.targets[:, outcome.outputs], SCREENED_SNPS, threads)


def _solve(design: Design, outcome: Outcome, snps: Array, path: Path) -> Iterator[Solution]:
    target = design.targets[:, outcome.outputs]
    known = ~np.isnan(target[:, 0])
    basis, features = design.basis[known], np.hstack([*nested.view_columns(design, snps).values()])[known]
    if not known.any():
        nothing = [np.zeros((part.shape[1], target.shape[1])) for part in (basis, features)]
        return (Solution(nothing[0], nothing[1], converged=False) for _ in path.levels)
    penalties = path.levels * chance_covariance(target[known], features.shape[1]) / path.l1_ratio
    if isinstance(outcome, Score):
        return linear_path(basis, features, target[known, 0], penalties, path.l1_ratio)
    return multinomial_path(
        basis, features, design.diagnosis[known], design.n_classes, penalties, path.l1_ratio
    )


def _held_out_losses(design: Design, held_out: Design, outcome: Outcome, path: Path, threads: int) -> Array:
    """One for each level."""
    snps, target = _snps(design, outcome, path, threads), held_out.targets[:, outcome.outputs]
    features = np.hstack([*nested.view_columns(held_out, snps).values()])
    solutions = _solve(design, outcome, snps, path)
    outputs = (held_out.basis @ found.covariates + features @ found.weights for found in solutions)
    return np.array([outcome.loss(each, target) for each in outputs]) / len(held_out)


def fit_elastic_net(study: Study, fold: Fold, search: nested.Search) -> Fitted:
    training, paths = Training.of(study.training(fold.train)), design_paths(len(search.grid))
    design, threads = training.design, search.threads
    places = [(path, step) for path in paths for step in range(len(path.levels))]
    grid = [
        {"l1_ratio": p.l1_ratio, "with_snps": p.with_snps, "penalty": float(p.levels[k])} for p, k in places
    ]
    losses = np.zeros((len(design.outcomes), len(grid)))
    for inner, held_out in nested.inner_splits(study, fold):
        for outcome, loss in zip(design.outcomes, losses, strict=True):
            along = [_held_out_losses(inner.design, held_out, outcome, path, threads) for path in paths]
            loss += np.concatenate(along) / len(fold.inner)

    models, tuning, converged = [], [], True
    chosen = {outcome: places[loss.argmin()] for outcome, loss in zip(design.outcomes, losses, strict=True)}
    screens = {outcome: _snps(design, outcome, path, threads) for outcome, (path, _) in chosen.items()}
    snps = np.unique(np.concatenate([*screens.values()]))
    for (outcome, (path, step)), loss in zip(chosen.items(), losses, strict=True):
        *_, solution = _solve(
            design, outcome, screens[outcome], replace(path, levels=path.levels[: step + 1])
        )
        found = nested.by_view(solution.weights, nested.view_columns(design, screens[outcome]))
        among_all = np.zeros((len(snps), solution.weights.shape[1]))
        among_all[np.searchsorted(snps, screens[outcome])] = found["snp"]
        models.append({"covariate": solution.covariates, **found, "snp": among_all})
        criterion = outcome.terms[0] if isinstance(outcome, Score) else "diagnosis"
        tuning += nested.tuning_rows(criterion, grid, loss, int(loss.argmin()))
        converged &= solution.converged
    predictor = nested.compact({view: np.hstack([own[view] for own in models]) for view in models[0]}, snps)
    weights = nested.nonzero_weights(predictor, design.terms)
    return Fitted(training.preprocessing, predictor, weights, {"converged": converged}, tuning)
