"""Nested, stratified, grouped cross-validation folds."""

from dataclasses import dataclass

import numpy as np

from pamacro.data.cohort import Cohort
from pamacro.errors import InputError
from pamacro.features import Array

Split = tuple[Array, Array]  # training rows and held-out rows of the labelled cohort


@dataclass(frozen=True)
class Fold:
    """An outer fold, or with `repeat` and `fold` at 0 the refit on all subjects, which has no test rows."""

    repeat: int
    fold: int
    train: Array
    test: Array
    inner: list[Split]


def strata(cohort: Cohort, count: int = 5) -> Array:
    """The diagnosis, or without one, bands of the first score."""
    if cohort.classes:
        return cohort.diagnosis + 1
    return np.argsort(np.argsort(cohort.scores.values[:, 0], kind="stable")) * count // len(cohort)


def split(cohort: Cohort, rows: Array, count: int, seed: list[int]) -> list[Split]:
    """Cut `rows` into `count` folds that are alike in their strata, and keep each group and family whole."""
    part, rng = cohort.take(rows), np.random.default_rng(seed)
    groups, levels = np.unique(part.blocks, return_inverse=True)[1], strata(part)
    if (found := groups.max() + 1) < count:
        raise InputError(f"{found} subjects or groups cannot fill {count} folds: lower cv.outer or cv.inner")
    if found == len(rows) and np.unique(levels, return_counts=True)[1].min() >= count:
        from sklearn.model_selection import StratifiedKFold  # most jobs only read folds

        splitter = StratifiedKFold(count, shuffle=True, random_state=rng.integers(2**32))
        return [(rows[train], rows[test]) for train, test in splitter.split(rows, levels)]
    home = _deal(groups, levels, count, rng)[groups]
    return [(rows[home != fold], rows[home == fold]) for fold in range(count)]


def _deal(groups: Array, levels: Array, count: int, rng: np.random.Generator) -> Array:
    """Each group's fold. Largest first, a group joins the fold that most lacks its strata.

    scikit-learn's StratifiedGroupKFold is slower, and its folds differ several times more in size.
    """
    makeup = np.zeros((groups.max() + 1, levels.max() + 1))
    np.add.at(makeup, (groups, levels), 1)
    shuffled, totals = rng.permutation(len(makeup)), np.maximum(makeup.sum(axis=0), 1)
    held, home = np.zeros((count, makeup.shape[1])), np.zeros(len(makeup), int)
    for group in shuffled[np.argsort(-makeup[shuffled].sum(axis=1), kind="stable")]:
        home[group] = np.lexsort((held.sum(axis=1), held @ (makeup[group] / totals)))[0]
        held[home[group]] += makeup[group]
    return home


def nested_folds(
    cohort: Cohort, outer: int = 5, inner: int = 5, repeats: int = 1, seed: int = 1
) -> dict[str, Fold]:
    """By label: `all` for the refit, then `<repeat>-<fold>`, counted from 1.

    Inner folds depend on the training subjects and the seed alone, so an estimator draws the same ones.
    """
    everyone = np.arange(len(cohort))
    folds = {"all": Fold(0, 0, everyone, everyone[:0], split(cohort, everyone, inner, [seed]))}
    for repeat in range(1, repeats + 1):
        for number, (train, test) in enumerate(split(cohort, everyone, outer, [seed, repeat]), 1):
            folds[f"{repeat}-{number}"] = Fold(
                repeat, number, train, test, split(cohort, train, inner, [seed])
            )
    return folds
