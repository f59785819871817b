"""Jobs take turns at Numba's cache: of those that need a kernel, one compiles it, and the others load it.

This holds for each signature and processor type, so there is no list of kernels to warm up. It also keeps
two jobs from writing a kernel's index at once, which Numba does not guard against.
"""

import fcntl
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import Any

from numba import njit
from numba.core import event


@njit(cache=True)
def _start() -> int:
    return 0


class Turns(event.Listener):
    """Holds a lock on a file for as long as Numba holds its own, which nests."""

    def __init__(self, file: Path) -> None:
        self.file, self.threads, self.depth = file.open("a"), RLock(), 0
        fcntl.lockf(self.file, fcntl.LOCK_UN)  # raises now if there are no locks

    def on_start(self, _: Any) -> None:
        self.threads.acquire()
        if not self.depth:
            fcntl.lockf(self.file, fcntl.LOCK_EX)
        self.depth += 1

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        if not self.depth:
            fcntl.lockf(self.file, fcntl.LOCK_UN)
        self.threads.release()


def compile_in_turn() -> None:
    _start()  # Numba sets itself up in its first load, which takes most of the time and needs no turn
    with suppress(OSError):  # a file system without locks, or another user's cache
        event.register("numba:compiler_lock", Turns(Path(_start.stats.cache_path or "", "turns.lock")))
