"""Warms Numba's cache: of the jobs that need a kernel, one compiles it, and the others wait and load it.

This holds for each signature and processor type, so there is no list of kernels to keep. It also keeps two
jobs from writing a kernel's index at once, which Numba does not guard against.
"""

import fcntl
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

_load_or_compile = Dispatcher.compile


def _in_turn(kernel: Dispatcher, signature: Any) -> Any:
    if not (cache := kernel.stats.cache_path):
        return _load_or_compile(kernel, signature)
    with global_compiler_lock, ExitStack() as held:
        kernel.targetctx.refresh()  # most of the time that a load takes, so done before the turn
        with suppress(OSError):  # a file system without locks, or another user's cache
            turn = held.enter_context(Path(cache, f"{kernel.py_func.__name__}.lock").open("a"))
            fcntl.lockf(turn, fcntl.LOCK_EX)
        return _load_or_compile(kernel, signature)


def compile_in_turn() -> None:
    Dispatcher.compile = _in_turn  # type: ignore[method-assign, assignment]
