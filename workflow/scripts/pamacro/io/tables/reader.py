"""A config's table as one frame by subject id: numbers in float columns, categories in text columns."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pamacro.errors import InputError, examples
from pamacro.features import Array
from pamacro.io.notes import Notes
from pamacro.io.tables.cells import read_cells
from pamacro.io.tables.columns import find_column, match_column, select
from pamacro.io.tables.formulas import evaluate
from pamacro.io.tables.ids import refuse_mismatch
from pamacro.io.tables.layouts import TOTALS
from pamacro.io.tables.numbers import (
    cell_error,
    key,
    keys,
    missing_keys,
    parse_numbers,
    refuse_text,
    refuse_undeclared_codes,
)
from pamacro.io.tables.rows import one_row_each

MAX_LEVELS = 20  # a text column with more is a date, a remark or a second id, unless it is declared
MAX_BANDS = 6  # of levels such as `60-69`; more are quantities with a unit, such as `70 kg` or `$5`
QUANTITY = re.compile(r"\W*\d")


class Source:
    """One file, cut to one row per subject. Cells become values only for the columns that are asked for."""

    def __init__(self, spec: dict[str, Any], notes: Notes) -> None:
        self.spec, self.place = spec, Path(spec["path"]).name
        self.notes = notes.about(notes.view, self.place)
        cells = read_cells(spec["path"], spec["sheet"], spec["header"])
        self.ids, self.cells, spent = one_row_each(cells, spec, self.notes)
        self.recode = {find_column(self.cells, name, self.place): to for name, to in spec["recode"].items()}
        self.codes = self._offered(spent)  # from the name that the study uses to the column's own

    def _offered(self, spent: list[str]) -> dict[str, str]:
        spec, given = self.spec, _labels(self.spec["labels"])
        labels = {code: given.get(code.casefold(), code) for code in [*self.cells, *spec["derive"]]}
        if given and not any(code.casefold() in given for code in labels):
            raise InputError(
                f"{self.place}: `labels` has the codes {examples(given)}, but the columns are "
                f"{examples(labels)}. Its first column must hold those."
            )
        kept = select(labels, spec["keep"] or ["*"], self.place) if labels else set()
        kept -= select(labels, spec["drop"], self.place)
        self.notes.columns("dropped", [code for code in labels if code not in kept], "by `keep` or `drop`", 3)
        totals = [c for c in labels if self.notes.view == "imaging" and TOTALS.fullmatch(labels[c])]
        unfit = {} if self.notes.view == "clinical" else {"ids and row filters": spent, "totals": totals}
        named = {str(name).casefold() for name in spec["keep"]}
        for reason, columns in unfit.items():
            out = [c for c in columns if c in kept and not named & {c.casefold(), labels[c].casefold()}]
            self.notes.columns("dropped", dict.fromkeys(out), f"{reason}, unless `keep` names them")
            kept -= set(out)
        self.categorical = select(labels, spec["categorical"], self.place)
        codes: dict[str, str] = {}
        for code in (code for code in labels if code in kept):
            if codes.setdefault(spec["prefix"] + labels[code], code) != code:
                raise InputError(f"{self.place}: `labels` gives two columns the name {labels[code]!r}.")
        return codes

    def read(self, names: list[str], text: Collection[str] = (), categories: bool = False) -> pd.DataFrame:
        """The columns in `text` stay text. With `categories`, so do those that hold no number."""
        codes = [self.codes[name] for name in names]
        textual = {self.codes[name] for name in text} | (self.categorical if categories else set())
        plain = [
            c for c in codes if c not in self.spec["derive"] and c not in self.recode and c not in textual
        ]
        values, worded = self._numbers(self.cells[plain], categories)
        frame = pd.DataFrame(values, columns=plain, index=self.cells.index, copy=False)
        special = {code: self._words(code) for code in [*worded, *textual.intersection(codes)]}
        for code in set(codes) - set(plain) - textual:
            special[code] = self._derived(code) if code in self.spec["derive"] else self._recoded(code)
        if special:
            frame = pd.concat([frame.drop(columns=worded), pd.DataFrame(special, frame.index)], axis=1)[codes]
        return frame.set_axis(names, axis=1).set_axis(pd.Index(self.ids, dtype=object))

    def _numbers(self, cells: pd.DataFrame, categories: bool = False) -> tuple[Array, list[str]]:
        """The values, and the columns that turn out to hold categories."""
        spec = self.spec
        parsed = parse_numbers(cells, self.place, spec["missing"], spec["decimal"], spec["censored"])
        worded = parsed.text.any(axis=0) & np.isnan(parsed.values).all(axis=0) & categories
        refuse_text(
            cells, parsed.text & ~worded, self.place, "list the column under `categorical`, " * categories
        )
        for code in cells.columns[worded]:
            levels = keys(self._words(code)).dropna().unique()
            if len(levels) > MAX_LEVELS or sum(bool(QUANTITY.match(level)) for level in levels) > MAX_BANDS:
                raise InputError(
                    f"{self.place}, column {code!r}: {len(levels)} different texts ({examples(levels, 2)}). "
                    "Leave it out with `drop`, write it as plain numbers, or list it under `categorical`."
                )
        refuse_undeclared_codes(cells, parsed.values, spec["not_missing"], self.place)
        self.notes.add(
            "changed", parsed.censored.sum(), "cells", f"censored; the rule is `{spec['censored']}`"
        )
        if spec["log"] and (parsed.values <= 0).any():
            raise cell_error(
                cells, parsed.values <= 0, self.place, "has no logarithm. List it under `missing`."
            )
        return np.log2(parsed.values) if spec["log"] else parsed.values, list(cells.columns[worded])

    def _words(self, code: str) -> pd.Series:
        """A column as text, recoded, with None where it is missing."""
        if code in self.spec["derive"]:
            raise InputError(f"{self.place}: {code!r} is derived, so it cannot hold categories.")
        cells = self.cells[code].astype(object)
        if code in self.recode:
            table = {key(old): str(new) for old, new in self.recode[code].items()}
            unlisted = ~keys(cells).isin([*table, *missing_keys(self.spec["missing"])])
            if unlisted.any():
                fault = "is not in this column's `recode`. Add it there, or under `missing`."
                raise cell_error(cells.to_frame(), unlisted, self.place, fault)
            cells = keys(cells).map(table).fillna("").astype(object)
        absent = missing_keys(() if code in self.recode else self.spec["missing"])
        return cells.where(~keys(cells).isin(absent), None)

    def _recoded(self, code: str) -> pd.Series:
        words = self._words(code)
        numbers = pd.to_numeric(keys(words), errors="coerce").astype(float)
        if numbers.count() < words.count() and self.notes.view in ("proteins", "imaging"):
            raise InputError(f"{self.place}: `recode` must turn {code!r} into numbers.")
        return numbers if numbers.count() == words.count() else words

    def _derived(self, name: str) -> Array:
        def column(word: str) -> Array:
            code = find_column(self.cells, word, self.place)
            values = (
                self._recoded(code) if code in self.recode else self._numbers(self.cells[[code]])[0][:, 0]
            )
            if values.dtype != float:
                raise InputError(
                    f"{self.place}: `recode` must turn {code!r} into numbers, to derive {name!r}."
                )
            return np.asarray(values)

        values = evaluate(self.spec["derive"][name], column, f"{self.place}, `derive` of {name!r}")
        if np.isinf(values).any():
            raise InputError(
                f"{self.place}, line {self.cells.index[np.isinf(values)][0]}: the formula of {name!r} has no "
                "finite value. Correct the line, or list its value under `missing`."
            )
        return values


def _labels(labels: str | dict[str, str] | None) -> dict[str, str]:
    if isinstance(labels, str):
        cells = read_cells(labels)
        if cells.shape[1] < 2 or cells.iloc[:, 0].duplicated().any():
            raise InputError(f"{labels} needs two columns: each code once, and its name.")
        labels = dict(cells.iloc[:, :2].to_numpy())
    return {code.casefold(): name for code, name in (labels or {}).items() if name}


def read_view(table: list[dict[str, Any]], notes: Notes, categories: bool = False) -> pd.DataFrame:
    """Every column that the table's files offer."""
    sources = [Source(spec, notes) for spec in table]
    return _join({source: source.read(list(source.codes), categories=categories) for source in sources})


def read_columns(
    table: list[dict[str, Any]], notes: Notes, kinds: dict[str, str], optional: Collection[str] = ()
) -> pd.DataFrame:
    """Only the named columns, spelt as asked for. Each one's kind is `number`, `text` or `either`."""
    sources, frames = [Source(spec, notes) for spec in table], {}
    for source in sources:
        found = {name: own for name in kinds if (own := match_column(source.codes, name))}
        parts = [source.read([])]
        for kind in ("number", "text", "either"):
            chosen = {name: own for name, own in found.items() if kinds[name] == kind}
            names = list(chosen.values())
            part = source.read(names, names if kind == "text" else (), kind == "either")
            parts.append(part.set_axis(list(chosen), axis=1))
        frames[source] = pd.concat(parts, axis=1)
    joined = _join(frames)
    for name in kinds:
        if name not in joined and name not in optional:
            find_column([name for s in sources for name in s.codes], name, examples(s.place for s in sources))
    return joined


def _join(frames: dict[Source, pd.DataFrame]) -> pd.DataFrame:
    """On subject. Files may share a column where they do not disagree, so batches of subjects stack."""
    if not frames:
        return pd.DataFrame(index=pd.Index([], dtype=object))
    (first, joined), *others = frames.items()
    for source, frame in others:
        shared = joined.columns.intersection(frame.columns)
        refuse_mismatch(first.place, joined.index, source.place, frame.index, may_be_apart=len(shared) > 0)
        old, new = joined[shared].align(frame[shared], join="inner")
        if (clash := ((old != new) & old.notna() & new.notna()).any()).any():
            raise InputError(
                f"{source.place}: column {clash.idxmax()!r} is in an earlier file of this list too, with "
                "other values. Leave one out with `drop`, or set a `prefix`."
            )
        order = joined.columns.union(frame.columns, sort=False)
        joined = joined.combine_first(frame)[order] if len(shared) else joined.join(frame, how="outer")
    for source, frame in frames.items():
        lacking = len(joined) - len(frame)
        source.notes.add("note", lacking, "subjects", "only in the other files of this list")
    return joined.sort_index()
