"""From a table's rows to one row per subject: filters, ids, repeated visits and long layouts."""

import re
from typing import Any
from unicodedata import normalize

import pandas as pd

from pamacro.errors import InputError, examples, nearest
from pamacro.io.notes import Notes
from pamacro.io.tables import layouts
from pamacro.io.tables.columns import find_column
from pamacro.io.tables.numbers import cell_error, key, keys, missing_keys, to_numbers


def one_row_each(
    cells: pd.DataFrame, spec: dict[str, Any], notes: Notes
) -> tuple[pd.Series, pd.DataFrame, list[str]]:
    """The subjects' ids, their cells, and the columns that serve to find rows and are no measurements."""
    place, long = notes.file, spec["long"]
    if cells.empty:
        raise InputError(f"{place} has column names but no rows.")
    id_column = find_column(cells, spec["id"], place) if spec["id"] else layouts.default_id(cells, place)
    spent = layouts.bookkeeping(cells)
    for name, values in spec["where"].items():
        spent.append(column := find_column(cells, name, place))
        cells = _where(cells, column, values, notes)
    if olink := layouts.olink_columns(cells):
        cells, long = layouts.olink_samples(cells, notes), long or {"feature": olink["Assay"], "value": "NPX"}
    ids = rewrite_ids(layouts.scan_names(cells[id_column]), spec["id_pattern"], place)
    _refuse_blanks(ids, "id", place)
    for rule, extreme in {"first": "min", "last": "max"}.items():
        for name in spec[rule]:
            spent.append(column := find_column(cells, name, place))
            order = _order(cells[column], spec["missing"], place)
            best = order.groupby(ids).transform(extreme)
            chosen = (order == best) | best.isna()
            notes.add("dropped", (~chosen).sum(), "rows", f"not the subject's {rule} by {column}")
            cells, ids = cells[chosen], ids[chosen]
    if long:
        return *_pivot(cells, ids, long, spec, place), []
    _refuse_repeats(cells, ids.to_frame(), place)
    return ids, cells.drop(columns=id_column), spent


def _where(cells: pd.DataFrame, column: str, values: list[Any], notes: Notes) -> pd.DataFrame:
    wanted = keys(cells[column]).isin([key(value) for value in values])
    if not wanted.any():
        hint = nearest(str(values[0]), sorted(cells[column].unique())) if values else ""
        raise InputError(
            f"{notes.file}: `where` leaves no row, since {column} is never {examples(values)}.{hint}"
        )
    notes.add("dropped", (~wanted).sum(), "rows", f"by `where` on {column}")
    return cells[wanted]


def rewrite_ids(ids: pd.Series, pattern: str | None, place: str) -> pd.Series:
    ids = ids.map({old: normalize("NFC", old) for old in ids.unique()})  # macOS stores accents apart
    if pattern is None:
        return ids
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"{place}: `id_pattern` {pattern!r} is not a regular expression: {error}") from None
    if not compiled.groups:
        raise InputError(
            f"{place}: `id_pattern` {pattern!r} needs parentheses around the part that is the id."
        )
    matches = {old: compiled.search(old) for old in ids.unique()}
    return ids.map({old: found[1] if found and found[1] else old for old, found in matches.items()})


def _order(cells: pd.Series, missing: list[Any], place: str) -> pd.Series:
    given = cells.where(~keys(cells).isin(missing_keys(missing)))
    numbers = pd.to_numeric(given.astype(object), errors="coerce")
    if numbers.count() == given.count():
        return numbers
    dates = pd.to_datetime(given, format="ISO8601", errors="coerce", utc=True)
    if (wrong := dates.isna() & given.notna()).any():
        fault = "cannot be put in order. `first` and `last` need numbers, or dates written as 2011-03-25."
        raise cell_error(cells.to_frame(), wrong, place, fault)
    return dates


def _refuse_blanks(cells: pd.Series, what: str, place: str) -> None:
    for line in cells.index[cells == ""]:
        raise InputError(f"{place}, line {line}: no {what} in {cells.name!r}. Add it, or delete the line.")


def _refuse_repeats(cells: pd.DataFrame, identity: pd.DataFrame, place: str) -> None:
    repeated = identity[identity.duplicated(keep=False)]
    if len(repeated):
        lines = repeated.index[(repeated == repeated.iloc[0]).all(axis=1)]
        differing = cells.columns[cells.loc[lines].nunique() > 1]
        fix = "The rows are identical: delete all but one."
        if len(differing):
            fix = f"The rows differ in {examples(differing)}. Choose one with `where`, `first` or `last`."
        which, count = " with ".join(map(repr, repeated.iloc[0])), repeated.iloc[:, 0].nunique()
        raise InputError(
            f"{place}, lines {examples(lines)}: duplicate id {which} in column {identity.columns[0]!r} "
            f"(repeated ids: {count}). {fix} "
            "If another column holds the ids, name it with `id`; for one row per feature, set `long`."
        )


def _pivot(
    cells: pd.DataFrame, ids: pd.Series, long: dict[str, str], spec: dict[str, Any], place: str
) -> tuple[pd.Series, pd.DataFrame]:
    """Each subject's row takes the number of their first line."""
    feature, value = (find_column(cells, long[role], place) for role in ("feature", "value"))
    _refuse_blanks(cells[feature], "name", place)
    _refuse_repeats(cells, pd.concat([ids, cells[feature]], axis=1), place)
    # Text among the values is refused now, while each still has its own line.
    to_numbers(cells[[value]], place, missing=spec["missing"], decimal=spec["decimal"])
    wide = cells[value].set_axis(pd.MultiIndex.from_arrays([ids, cells[feature]])).unstack(fill_value="")
    wide.attrs = cells.attrs
    firsts = ids.drop_duplicates()
    return firsts, wide.loc[firsts].set_axis(firsts.index)
