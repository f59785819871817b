"""What the methods share in a nested fit: inner splits, the SNP screen, and the record of the result."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold, nested_folds
from pamacro.data.preprocessing import Design, Training, inverse_sd, residualise
from pamacro.features import Array
from pamacro.io import store
from pamacro.methods.fitted import Fitted, Weights
from pamacro.methods.predictor import LinearPredictor
from pamacro.pipeline.progress import progress

Method = Callable[[Study, Fold, int, int, int], Fitted]  # study, fold, points, seed, threads
NO_PAIRS = np.zeros((0, 2), np.int64)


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
    return {
        "snp": design.snps.columns(snps),
        "protein": design.proteins,
        "imaging": design.imaging,
        "exposure": design.environment,
    }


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


def tuning_rows(criterion: str, grid: Sequence[dict[str, Any]], losses: Array) -> list[dict[str, Any]]:
    best = int(np.argmin(losses))
    return [
        {"point": index + 1, "criterion": criterion, "loss": float(loss), "chosen": index == best, **point}
        for index, (point, loss) in enumerate(zip(grid, losses, strict=True))
    ]


def fit_batch(
    method: Method, study: Path, config: dict[str, Any], points: int, names: list[str], threads: int
) -> dict[str, Fitted]:
    """The named folds of a prepared study. `config` holds cv and seed."""
    loaded, seed = store.load_study(study), config["seed"]
    folds = nested_folds(loaded.cohort, **config["cv"], seed=seed)
    return {
        name: method(loaded, folds[name], points, seed, threads)
        for name in progress(names, "Fitting, outer folds")
    }
