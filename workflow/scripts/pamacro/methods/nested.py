"""What the methods share in a nested fit: the search, inner splits, the SNP screen and the records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Design, Training, inverse_sd, residualise
from pamacro.features import Array
from pamacro.methods.fitted import Fitted, LinearPredictor, Weights
from pamacro.model.settings import Objective, Penalties

NO_PAIRS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Search:
    """What any method is given to tune with. It may try as many points as Pa-MACRO's `grid` has."""

    grid: Sequence[Penalties]
    seed: int = 1
    threads: int = 1
    objective: Objective = "anchored"


def fit_method(function: str, study: Study, fold: Fold, search: Search) -> Fitted:
    """`function` is the `fit` of an entry of the registry."""
    module, _, name = function.rpartition(".")
    return getattr(import_module(f"pamacro.methods.{module}"), name)(study, fold, search)


def latin_hypercube(points: int, axes: int, seed: int) -> Array:
    """Axes × points: the centres of `points` even steps from 0 to 1, in another order on each axis."""
    from scipy.stats.qmc import LatinHypercube  # slow to import, and few jobs draw one

    return LatinHypercube(axes, scramble=False, seed=seed).random(points).T


def inner_splits(study: Study, fold: Fold) -> Iterator[tuple[Training, Design]]:
    """Each inner training set, with its held-out subjects as that set's preprocessing sees them."""
    for train, held_out in fold.inner:
        training = Training.of(study.training(train))
        yield training, training.preprocessing.apply(study.cohort.take(held_out))


def screen_snps(design: Design, targets: Array, count: int, threads: int) -> Array:
    """The `count` usable SNPs that covary most with any target past the covariates, in genome order."""
    usable = np.flatnonzero(design.snps.scale)
    if len(usable) <= count:
        return usable
    sides = np.zeros_like(targets)
    for side, target, known in zip(sides.T, targets.T, ~np.isnan(targets.T), strict=True):
        side[known] = residualise(target[known], basis_on(design, known))
    sides *= inverse_sd((sides**2).mean(axis=0))
    strength = np.abs(design.snps.covariances(sides, threads)).max(axis=1)[usable]
    return np.sort(usable[np.argsort(-strength, kind="stable")[:count]])


def basis_on(design: Design, rows: Array) -> Array:
    """The span of the covariates on some subjects, as `residualise` needs it."""
    axes, sizes, _ = np.linalg.svd(design.basis[rows], full_matrices=False)
    return axes[:, sizes > 1e-6] * np.sqrt(len(axes))


def view_columns(design: Design, snps: Array) -> dict[str, Array]:
    return {"snp": design.snps.columns(snps), **design.views}


def by_view(stacked: Array, views: dict[str, Array]) -> dict[str, Array]:
    """Cut rows that follow the views' columns, laid side by side, into one array a view."""
    ends = np.cumsum([columns.shape[1] for columns in views.values()])
    return dict(zip(views, np.split(stacked, ends[:-1]), strict=True))


def nonzero_weights(predictor: LinearPredictor, terms: Sequence[str]) -> list[Weights]:
    """The coefficients of the views, with one term for each column."""
    indices = {"snp": predictor.snps, "gxe": predictor.pairs}
    weights = []
    for view, coefficients in predictor.coefficients.items():
        for term, column in zip(terms, coefficients.T, strict=True) if view != "covariate" else ():
            if len(rows := np.flatnonzero(column)):
                weights.append(
                    Weights(view, term, indices[view][rows] if view in indices else rows, column[rows])
                )
    return weights


def compact(coefficients: dict[str, Array], snps: Array, pairs: Array = NO_PAIRS) -> LinearPredictor:
    """A predictor that asks only for the SNPs and interactions that it uses."""
    kept, rows = dict(coefficients), {"snp": snps, "gxe": pairs}
    for view in rows.keys() & kept.keys():
        used = kept[view].any(axis=1)
        kept[view], rows[view] = kept[view][used], rows[view][used]
    return LinearPredictor({view: c for view, c in kept.items() if len(c)}, rows["snp"], rows["gxe"])


def tuning_rows(
    criterion: str, grid: Sequence[dict[str, Any]], losses: Array, *chosen: int
) -> list[dict[str, Any]]:
    return [
        {"point": index + 1, "criterion": criterion, "loss": float(loss), "chosen": index in chosen, **point}
        for index, (point, loss) in enumerate(zip(grid, losses, strict=True))
    ]
