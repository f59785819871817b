"""Progress of long loops, in the job's log and on the console."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
QUIET_SECONDS = 15


def progress(items: Sequence[T], what: str) -> Iterator[T]:
    spoke = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        loud = time.monotonic() - spoke > QUIET_SECONDS
        logging.getLogger("pamacro.progress" if loud else "pamacro").info(
            "%s: %d of %d", what, done, len(items)
        )
        if loud:
            spoke = time.monotonic()
