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
    """Cut `rows` into `count` folds. Largest first, each group joins the fold that most lacks its strata."""
    part = cohort.take(rows)
    groups = np.unique(part.groups, return_inverse=True)[1]
    if (found := groups.max() + 1) < count:
        raise InputError(f"{found} subjects or groups cannot fill {count} folds: lower cv.outer or cv.inner")
    levels = np.unique(strata(part), return_inverse=True)[1]
    makeup = np.zeros((found, levels.max() + 1))
    np.add.at(makeup, (groups, levels), 1)
    shuffled = np.random.default_rng(seed).permutation(found)
    held, home, totals = np.zeros((count, makeup.shape[1])), np.zeros(found, int), makeup.sum(axis=0)
    for group in shuffled[np.argsort(-makeup[shuffled].sum(axis=1), kind="stable")]:
        home[group] = np.lexsort((held.sum(axis=1), held @ (makeup[group] / totals)))[0]
        held[home[group]] += makeup[group]
    return [(rows[home[groups] != fold], rows[home[groups] == fold]) for fold in range(count)]


def nested_folds(
    cohort: Cohort, outer: int = 5, inner: int = 5, repeats: int = 1, seed: int = 1
) -> dict[str, Fold]:
    """By name: `all` for the refit, then `<repeat>-<fold>`, counted from 1."""
    everyone = np.arange(len(cohort))
    splits = {(0, 0): (everyone, everyone[:0])}
    for repeat in range(1, repeats + 1):
        for fold, rows in enumerate(split(cohort, everyone, outer, [seed, repeat]), 1):
            splits[repeat, fold] = rows
    return {
        f"{repeat}-{fold}" if repeat else "all": Fold(
            repeat, fold, train, test, split(cohort, train, inner, [seed, repeat, fold])
        )
        for (repeat, fold), (train, test) in splits.items()
    }
