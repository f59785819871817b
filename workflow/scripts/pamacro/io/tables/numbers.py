"""From text cells to numbers: missing codes, decimal marks and censored values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pamacro.errors import InputError
from pamacro.features import Array

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", ".", "<na>")
YES_NO = {"yes": "1", "true": "1", "no": "0", "false": "0"}
PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
USUAL_CODES = (-1, -4, -7, -8, -9, -77, -88, -99, -888, -999, -9999, -99999, 9, 99, 888, 999, 9999, 99999)


def key(value: Any) -> str:
    """What two spellings of one value share: `Male` and `male`, `1.0` and `1`, `Yes` and `1`."""
    text = " ".join(normalize("NFKC", str(value)).casefold().split()).rstrip(".")
    try:
        return f"{float(text.replace(',', '.').replace('_', ' ')):.15g}"
    except ValueError:
        return YES_NO.get(text, text)


def keys(cells: pd.Series) -> pd.Series:
    return cells.map({cell: key(cell) for cell in cells.dropna().unique()}).astype(object)


def missing_keys(missing: Sequence[Any]) -> list[str]:
    return [*MISSING, *map(key, missing)]


def cell_error(cells: pd.DataFrame, wrong: Array | pd.Series, place: str, fault: str) -> InputError:
    """About the first of the cells that `wrong` marks."""
    row, column = np.unravel_index(np.argmax(wrong), cells.shape)
    where = f"{place}, line {cells.index[row]}, column {cells.columns[column]!r}"
    return InputError(f"{where}: {cells.iat[row, column]!r} {fault}")


@dataclass(frozen=True)
class Parsed:
    values: Array  # NaN where a cell is missing or is text
    text: Array  # the cells that are neither numbers nor missing
    censored: Array


def parse_numbers(
    cells: pd.DataFrame,
    place: str,
    missing: Sequence[Any] = (),
    decimal: str | None = None,
    censored: str = "limit",
) -> Parsed:
    def grid(flat: pa.ChunkedArray) -> Array:
        return np.array(flat.to_numpy().reshape(cells.shape[::-1]).T, order="C")

    columns = (pa.chunked_array(pa.array(column, pa.large_string())) for _, column in cells.items())
    flat = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.large_string())
    absent = pc.is_in(pc.utf8_lower(flat), pa.array([*MISSING, *(str(code).lower() for code in missing)]))
    flat = pc.if_else(absent, "nan", flat)
    text = below = limited = np.zeros(cells.shape, bool)
    if decimal or cells.attrs.get("separator") == ";" or (numbers := _cast(flat)) is None:
        below, limited = (grid(pc.match_substring_regex(flat, sign)) for sign in ("^[<≤]", "^[<≤>≥]"))
        flat = pc.replace_substring(pc.utf8_ltrim(flat, "<≤>≥= "), "−", "-")
        marks = {
            mark: grid(pc.match_substring_regex(flat, rf"^[-+]?\d*\{mark}\d+([eE].*)?$")) for mark in ".,"
        }
        grouped = grid(pc.match_substring_regex(flat, r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"))
        flat = _with_points(flat, decimal or _decimal_mark(cells, marks, grouped, place), bool(decimal))
        valid = pc.match_substring_regex(flat, PLAIN)
        numbers, text = pc.if_else(valid, flat, "nan").cast(pa.float64()), ~grid(pc.or_(valid, absent))
    values = grid(numbers)
    codes = pd.to_numeric(pd.Series(missing, dtype=object), errors="coerce").to_numpy(float)
    values[np.isin(values, codes) & ~limited] = np.nan
    limited = limited & ~np.isnan(values)
    if censored == "half":
        values[below] /= 2
    elif censored == "missing":
        values[limited] = np.nan
    return Parsed(values, text | np.isinf(values), limited)


def _cast(flat: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        return flat.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _decimal_mark(cells: pd.DataFrame, marks: dict[str, Array], grouped: Array, place: str) -> str:
    """`marks` are the numbers with a point and with a comma; `grouped` look like 1,234 or 1.234."""
    fix = 'Set `decimal` for this table to "." or ",".'
    if marks["."].any() and marks[","].any():
        rarer = min(marks.values(), key=np.count_nonzero)
        raise cell_error(cells, rarer, place, f"has another decimal mark than the rest. {fix}")
    mark = "," if marks[","].any() else "."
    doubtful = mark == "," or cells.attrs.get("separator") == ";"
    if doubtful and marks[mark].any() and grouped[marks[mark]].all():
        raise cell_error(cells, marks[mark], place, f"could be a decimal or a number of thousands. {fix}")
    return mark


def _with_points(flat: pa.ChunkedArray, decimal: str, may_group: bool) -> pa.ChunkedArray:
    gap = r"[.'\pZ]" if decimal == "," else r"[,'\pZ]"
    if may_group:
        grouped = pc.match_substring_regex(flat, rf"^[-+]?[1-9]\d{{0,2}}({gap}\d{{3}})+(\{decimal}\d+)?$")
        flat = pc.if_else(grouped, pc.replace_substring_regex(flat, gap, ""), flat)
    # What still has the other mark is no number.
    return pc.replace_substring(pc.replace_substring(flat, ".", "?"), ",", ".") if decimal == "," else flat


def refuse_text(cells: pd.DataFrame, text: Array, place: str, also: str = "") -> None:
    if text.any():
        raise cell_error(
            cells,
            text,
            place,
            "is not a finite number. Correct it, list it under `missing` if it marks a missing value, set "
            f"`decimal` if it has a thousands separator, {also}or leave the column out with `drop`.",
        )


def to_numbers(cells: pd.DataFrame, place: str, **options: Any) -> Array:
    """Rows × columns, NaN where missing. The options are those of `parse_numbers`."""
    parsed = parse_numbers(cells, place, **options)
    refuse_text(cells, parsed.text, place)
    return parsed.values


def refuse_undeclared_codes(cells: pd.DataFrame, values: Array, allowed: Sequence[float], place: str) -> None:
    """Stop at a customary missing code that is a column's only negative value, or lies far outside it."""
    suspect = np.isin(values, [code for code in USUAL_CODES if code not in allowed])
    for j in np.flatnonzero(suspect.any(axis=0)):
        column = values[:, j]
        for code in np.unique(column[suspect[:, j]]):
            # Codes come in families, such as -1 with -4 and 888 with 999, which must not shield each other.
            peers = suspect[:, j] & ((column < 0) == (code < 0)) & ((code < 0) | (column >= code / 2))
            if _is_foreign(code, column[~np.isnan(column) & ~peers]):
                wrong = column == code
                raise cell_error(
                    cells.iloc[:, [j]],
                    wrong,
                    place,
                    f"looks like a code for a missing value ({wrong.sum()} in this column). Add `missing: "
                    f"[{code:g}]` to this table, or `not_missing: [{code:g}]` if it is a measurement.",
                )


def _is_foreign(code: float, others: Array) -> bool:
    if not len(others):
        return False
    low, high = others.min(), others.max()
    if code < 0 <= low:
        return not (code == -1 and low == high == 1)  # a contrast of -1 and 1
    if abs(code) < 9 or (code == 9 and (others % 1).any()):
        return False
    return bool(max(low - code, code - high) > (high - low) * (0.5 if len(others) >= 30 else 2))
