"""Finding the columns that a config names."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

import pandas as pd

from pamacro.errors import InputError, nearest


def match_column(columns: Iterable[str], name: str) -> str | None:
    """The column of that name, else the only one that differs from it in letter case alone."""
    alike = [column for column in columns if column.casefold() == name.casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def find_column(columns: Iterable[str], name: str, place: str) -> str:
    names = list(columns)
    if (found := match_column(names, name)) is None:
        raise InputError(f"{place} has no column {name!r}.{nearest(name, names)}")
    return found


def select(labels: dict[str, str], patterns: Iterable[object], place: str) -> set[str]:
    """The columns whose code or label one of the patterns names. Every pattern must name some."""
    codes = {label: code for code, label in labels.items()} | {code: code for code in labels}
    chosen = set()
    for pattern in map(str, patterns):
        found = []
        if pattern in codes:
            found = [pattern]
        elif "*" in pattern or "?" in pattern:
            wildcard = pattern.casefold().replace("[", "[[]")
            found = [name for name in codes if fnmatchcase(name.casefold(), wildcard)]
        chosen |= {codes[name] for name in found or [find_column(codes, pattern, place)]}
    return chosen


def match_columns(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Exactly these columns, found in any letter case; NaN for one that the frame lacks."""
    wanted = list(names)
    spelling = {name.casefold(): name for name in wanted if name not in frame}
    strays = {column.casefold(): column for column in frame.columns.difference(wanted)}
    renamed = {column: spelling[folded] for folded, column in strays.items() if folded in spelling}
    return frame.rename(columns=renamed).reindex(columns=wanted)
