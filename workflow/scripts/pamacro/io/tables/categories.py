"""Categories as 0/1 columns named `<column>=<level>`, against the level that sorts first."""

from collections.abc import Sequence

import pandas as pd

from pamacro.errors import InputError, examples
from pamacro.io.notes import Notes
from pamacro.io.tables.numbers import keys


def _indicator(levels: pd.Series, level: str) -> pd.Series:
    return (levels == level).astype(float).where(levels.notna())


def encode(frame: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Yes and no, or true and false, become 1 and 0 under the column's own name."""
    if not (textual := list(frame.select_dtypes(exclude="float64"))):
        return frame
    columns = {}
    for name, column in frame.items():
        if name not in textual:
            columns[name] = column
            continue
        levels = keys(column)
        found = sorted(levels.dropna().unique())
        if set(found) <= {"0", "1"} or len(found) == 1:
            columns[name] = _indicator(levels, "1")
        else:
            columns |= {f"{name}={level}": _indicator(levels, level) for level in found[1:]}
            notes.add(
                "changed", 1, "columns", f"{name}: {len(found)} categories, encoded against {found[0]!r}"
            )
    return pd.DataFrame(columns, frame.index)


def encode_as(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The columns that `encode` made of another cohort, however few of the levels occur in this one."""
    columns: dict[str, pd.Series] = {}
    textual = list(frame.select_dtypes(exclude="float64"))
    for name in frame:
        known = {wanted.removeprefix(f"{name}="): wanted for wanted in names if wanted.startswith(f"{name}=")}
        if name not in textual and (not known or frame[name].isna().all()):
            continue
        known = known or ({"1": name} if name in names else {})
        levels = keys(frame[name])
        # The reference level has no column: it is the one that sorts before all that have.
        others = sorted(set(levels.dropna()) - set(known))
        if known and others and (len(others) > 1 or others[0] > min(known)):
            raise InputError(
                f"column {name!r} has the categories {examples(others)}, but the model knows only "
                f"{examples(known)} and one reference. Map them with `recode`, or list them under `missing`."
            )
        columns |= {wanted: _indicator(levels, level) for level, wanted in known.items()}
    return frame.drop(columns=textual).assign(**columns)
