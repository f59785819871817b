"""Checks that two files spell their subjects' ids alike."""

import re
from collections.abc import Iterable

from pamacro.errors import InputError, examples


def _loose(subject: str) -> str:
    """An id without what spreadsheets and typists change: case, leading zeros, `.0`, and punctuation."""
    parts = re.findall(r"\d+|[^\W\d_]+", subject.casefold().removesuffix(".0"))
    return " ".join(part.lstrip("0") for part in parts)


def refuse_mismatch(
    place: str, ids: Iterable[str], other_place: str, other_ids: Iterable[str], may_be_apart: bool = False
) -> None:
    """Stop if the two share no id, or if an id on one side is on the other only in another spelling."""
    ours, theirs = set(ids), set(other_ids)
    unmatched = {_loose(subject): subject for subject in sorted(ours - theirs)}
    twins = [(unmatched[_loose(s)], s) for s in sorted(theirs - ours) if _loose(s) in unmatched]
    fix = "Name the right column with `id`, cut the ids to a common form with `id_pattern`, or correct them."
    if not ours & theirs and not may_be_apart:
        sides = [examples(sorted(side)) for side in (zip(*twins, strict=True) if twins else (ours, theirs))]
        raise InputError(
            f"{place} and {other_place} have no subject id in common.\n  {place}: {sides[0]}\n"
            f"  {other_place}: {sides[1]}\n{fix}"
        )
    if twins:
        raise InputError(
            f"{place} has the id {twins[0][0]!r} where {other_place} has {twins[0][1]!r} ({len(twins)} such "
            f"pairs). Ids are compared as text, so these subjects would be lost. {fix}"
        )
