"""The error and the warning that are meant for users, and phrases for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A fault in the user's files, config or arguments. The message names the place and the fix."""


class FitWarning(UserWarning):
    """A fit that stopped short of optimality, or in which a term came out empty."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, or lists the first few."""
    spelled = {str(choice).casefold(): str(choice) for choice in choices}
    if close := get_close_matches(word.casefold(), spelled, n=1):
        return f" Did you mean {spelled[close[0]]!r}?"
    return f" The choices are {', '.join(list(spelled.values())[:12])}{', ...' * (len(spelled) > 12)}."


def examples(names: Iterable[object], limit: int = 4) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:limit]) + ", ..." * (len(texts) > limit)
