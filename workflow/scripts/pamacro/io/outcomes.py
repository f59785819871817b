"""The diagnosis as classes, and the check that each outcome can be learnt."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.errors import InputError, nearest
from pamacro.io.tables.numbers import USUAL_CODES, key, keys

NO_CLASS = {"unknown", "missing", "?", "-", "--", *(key(code) for code in USUAL_CODES if code not in (-1, 9))}


def class_labels(diagnosis: pd.Series, classes: Sequence[Any] | None, place: str) -> tuple[pd.Series, Any]:
    """One spelling per class: that of `classes`, else the commonest. Also the classes in that spelling."""
    found, where = keys(diagnosis), f"{place}, column {diagnosis.name!r}"
    counts = diagnosis.dropna().sort_values().value_counts(sort=False).sort_values(kind="stable")
    spelling = {key(label): str(label) for label in counts.index}
    if classes is None:
        for code in sorted(spelling.keys() & (NO_CLASS | ({"-1"} if len(spelling) > 2 else set()))):
            raise InputError(
                f"{where}: {spelling[code]!r} looks like a code for a missing value. List it under the "
                "table's `missing`, or under `classes` if it is a diagnosis."
            )
        return found.map(spelling), None
    # YAML reads Yes and No as booleans: those keep the file's spelling.
    named = {key(c): spelling.get(key(c), str(c)) if isinstance(c, bool) else str(c) for c in classes}
    for code in sorted(spelling.keys() - named.keys()):
        raise InputError(
            f"{where}: {spelling[code]!r} ({(found == code).sum()} subjects) is not among `classes`."
            f"{nearest(spelling[code], named.values())} Add it there, map it with `recode`, or list it "
            "under the table's `missing`."
        )
    return found.map(named), list(named.values())


def check_sizes(cohort: Cohort, outer: int, inner: int, place: str) -> None:
    """Every class and score must reach every outer fold, and every inner fold of each training set."""
    needed = next(n for n in count(outer) if n + n // -outer >= inner)
    members = {f"class {name!r}": cohort.diagnosis == code for code, name in enumerate(cohort.classes)}
    if len(members) == 1:
        raise InputError(
            f"{place}: all labelled subjects are of {next(iter(members))}. A diagnosis needs two."
        )
    for name, values in zip(cohort.scores.names, cohort.scores.values.T, strict=True):
        members[f"score {name!r}"] = seen = ~np.isnan(values)
        if len(np.unique(values[seen])) == 1:
            raise InputError(
                f"{place}: score {name!r} is the same in every subject. Take it out of `scores`."
            )
    for name, rows in members.items():
        if (size := len(np.unique(cohort.groups[rows]))) < needed:
            grouped = f" in {size} groups" * (size < int(rows.sum()))
            raise InputError(
                f"{place}: {name} has {rows.sum()} labelled subjects{grouped}, too small for {outer} outer "
                f"and {inner} inner folds, which need {needed}. Lower cv.outer and cv.inner, merge classes "
                "with `recode`, or leave it out."
            )
