"""The check that no predictor gives an outcome away."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.views import PAPER_VIEWS
from pamacro.errors import InputError, examples
from pamacro.features import Array, Table
from pamacro.io.notes import Notes

COPY = 0.98  # the R² with an outcome from which a predictor counts as its copy
ENOUGH = 20  # subjects, below which such a fit can be chance
BLOCK = 256  # columns compared at once


def refuse_copies(cohort: Cohort, places: dict[str, str], allowed: Sequence[str], notes: Notes) -> None:
    """Stop at a predictor that has an outcome's name, or its values on any scale or in any coding."""
    for view, place in places.items():
        table = cohort.covariates if view == "covariates" else cohort.views[PAPER_VIEWS[view][0]]
        suspects: dict[str, str] = {}
        for name, fault in _suspects(table, cohort):
            suspects.setdefault(name, fault)
        if names := [name for name in suspects if not {name, name.partition("=")[0]} & set(allowed)]:
            fix = "Take it out of `covariates`" if view == "covariates" else "Leave it out with `drop`"
            more = f" Likewise: {examples(names[1:])}." * (len(names) > 1)
            raise InputError(
                f"{place}: the predictor {names[0]!r} {suspects[names[0]]}. {fix}, or list it under "
                f"`data.allow_predictors` if that is meant.{more}"
            )
        notes.about(view).columns("warning", suspects, "like an outcome, but in `allow_predictors`")
        if cohort.classes:
            apart = np.array(table.names)[_separates(table.values, cohort.diagnosis)]
            notes.about(view).columns("warning", apart, "the classes do not overlap; were they cut from it?")


def _suspects(table: Table, cohort: Cohort) -> Iterator[tuple[str, str]]:
    scores = zip(cohort.scores.names, cohort.scores.values.T, strict=True)
    outcomes: list[tuple[str, Array, Any]] = [(name, values, _explained_by_score) for name, values in scores]
    if cohort.classes:
        outcomes.append((cohort.diagnosis_name, cohort.diagnosis, _explained_by_class))
    for outcome, values, explained in outcomes:
        for name in table.names:
            if name.partition("=")[0].casefold() == outcome.casefold():
                yield name, f"is the outcome {outcome!r}"
        for start in range(0, len(table.names), BLOCK):
            fit = explained(table.values[:, start : start + BLOCK], values)
            for j in np.flatnonzero(fit >= COPY):
                yield table.names[start + j], f"is a copy of the outcome {outcome!r} (R² = {fit[j]:.3f})"


def _centred(values: Array, seen: Array) -> Array:
    """Zero where not seen. Taking off the minimum first leaves a constant column exactly zero."""
    shifted = np.where(seen, values, np.nan)
    shifted = np.where(seen, shifted - np.fmin.reduce(shifted, axis=0), 0)
    return (shifted - shifted.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)) * seen


def _share(part: Array, whole: Array, seen: Array) -> Array:
    return np.divide(part, whole, out=np.zeros(len(part)), where=(whole > 0) & (seen.sum(axis=0) >= ENOUGH))


def _r2(values: Array, outcome: Array) -> Array:
    seen = ~np.isnan(values) & ~np.isnan(outcome)[:, None]
    x, y = _centred(values, seen), _centred(outcome[:, None], seen)
    return _share((x * y).sum(axis=0) ** 2, (x**2).sum(axis=0) * (y**2).sum(axis=0), seen)


def _explained_by_score(values: Array, score: Array) -> Array:
    """The higher R² of the values and of their ranks. Only columns that follow the score are ranked."""
    fit = _r2(values, score)
    for j in np.flatnonzero(fit > 0.05):
        ranks = pd.DataFrame({"x": values[:, j], "y": score}).dropna().rank().to_numpy()
        fit[j] = max(fit[j], _r2(ranks[:, :1], ranks[:, 1])[0])
    return fit


def _explained_by_class(values: Array, diagnosis: Array) -> Array:
    seen = ~np.isnan(values) & (diagnosis >= 0)[:, None]
    x, members = _centred(values, seen), (diagnosis == np.arange(diagnosis.max() + 1)[:, None]).astype(float)
    between = ((members @ x) ** 2 / np.maximum(members @ seen, 1)).sum(axis=0)
    return _share(between, (x**2).sum(axis=0), seen)


def _separates(values: Array, diagnosis: Array) -> Array:
    parts = [values[diagnosis == code] for code in np.unique(diagnosis[diagnosis >= 0])]
    low, high = (np.sort([f.reduce(part, axis=0) for part in parts], axis=0) for f in (np.fmin, np.fmax))
    seen = (~np.isnan(values))[diagnosis >= 0].sum(axis=0)
    return (high[:-1] < low[1:]).all(axis=0) & (seen >= ENOUGH)
