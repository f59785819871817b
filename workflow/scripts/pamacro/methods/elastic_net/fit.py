"""The elastic net on all views: one model for each score and one for the diagnosis, each tuned on its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Design, Training
from pamacro.features import Array
from pamacro.methods.fitted import Fitted
from pamacro.methods.nested import (
    by_view,
    compact,
    inner_splits,
    nonzero_weights,
    screen_snps,
    tuning_rows,
    view_columns,
)
from pamacro.methods.net_paths import Solution, linear_path, multinomial_path, noise_level
from pamacro.methods.outcome_models import cross_entropy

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


def _targets(design: Design) -> list[Array]:
    """Subjects × outputs of each model, NaN where missing: the scores, then the class indicators."""
    members = np.vstack([np.eye(design.n_classes), np.full(design.n_classes, np.nan)])[design.diagnosis]
    return [score[:, None] for score in design.scores.T] + [members] * bool(design.n_classes)


def _snps(design: Design, model: int, path: Path, threads: int) -> Array:
    if not path.with_snps:
        return np.zeros(0, np.int64)
    return screen_snps(design, _targets(design)[model], SCREENED_SNPS, threads)


def _solve(design: Design, model: int, snps: Array, path: Path) -> Iterator[Solution]:
    target = _targets(design)[model]
    known = ~np.isnan(target[:, 0])
    basis, features = design.basis[known], np.hstack([*view_columns(design, snps).values()])[known]
    if not known.any():
        nothing = [np.zeros((part.shape[1], target.shape[1])) for part in (basis, features)]
        return (Solution(nothing[0], nothing[1], converged=False) for _ in path.levels)
    penalties = path.levels * noise_level(target[known], features.shape[1]) / path.l1_ratio
    if model < design.scores.shape[1]:
        return linear_path(basis, features, target[known, 0], penalties, path.l1_ratio)
    return multinomial_path(
        basis, features, design.diagnosis[known], design.n_classes, penalties, path.l1_ratio
    )


def _held_out_losses(design: Design, held_out: Design, model: int, path: Path, threads: int) -> list[float]:
    """One for each level, on the scale of `outcome_losses`."""
    snps, target = _snps(design, model, path, threads), _targets(held_out)[model]
    features, known = np.hstack([*view_columns(held_out, snps).values()]), ~np.isnan(target[:, 0])
    losses = []
    for solution in _solve(design, model, snps, path):
        outputs = (held_out.basis @ solution.covariates + features @ solution.weights)[known]
        if model < design.scores.shape[1]:
            losses.append(((outputs - target[known]) ** 2).sum() / 2 / len(held_out))
        else:
            losses.append(cross_entropy(outputs, target[known]) / len(held_out))
    return losses


def fit_elastic_net(study: Study, fold: Fold, points: int = 20, seed: int = 1, threads: int = 1) -> Fitted:
    """Nothing here is random, so `seed` has no effect."""
    training = Training.of(study.training(fold.train))
    paths, terms = design_paths(points), training.outcome_terms
    names = terms[: len(study.cohort.scores.names)] + ["diagnosis"] * bool(study.cohort.classes)
    places = [(path, step) for path in paths for step in range(len(path.levels))]
    grid = [
        {"l1_ratio": p.l1_ratio, "with_snps": p.with_snps, "penalty": float(p.levels[k])} for p, k in places
    ]
    losses = np.zeros((len(names), points))
    for inner, held_out in inner_splits(study, fold):
        for model in range(len(names)):
            along = [_held_out_losses(inner.design, held_out, model, path, threads) for path in paths]
            losses[model] += np.concatenate(along) / len(fold.inner)

    design, chosen = training.design, [places[best] for best in losses.argmin(axis=1)]
    screens = [_snps(design, model, path, threads) for model, (path, _) in enumerate(chosen)]
    snps, models, converged = np.unique(np.concatenate(screens)), [], True
    for model, ((path, step), screened) in enumerate(zip(chosen, screens, strict=True)):
        *_, solution = _solve(
            design, model, screened, Path(path.l1_ratio, path.with_snps, path.levels[: step + 1])
        )
        found = by_view(solution.weights, view_columns(design, screened))
        among_all = np.zeros((len(snps), solution.weights.shape[1]))
        among_all[np.searchsorted(snps, screened)] = found["snp"]
        models.append({"covariate": solution.covariates, **found, "snp": among_all})
        converged &= solution.converged
    predictor = compact({view: np.hstack([model[view] for model in models]) for view in models[0]}, snps)
    tuning = [row for name, loss in zip(names, losses, strict=True) for row in tuning_rows(name, grid, loss)]
    return Fitted(
        training.preprocessing, predictor, nonzero_weights(predictor, terms), {"converged": converged}, tuning
    )
