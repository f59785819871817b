"""One run at a time in a study's folder, by locks that the system releases when a process dies."""

import fcntl
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from pamacro.errors import InputError

STATE = Path(".snakemake")
RUN_CONFIG = STATE / "config.pickle"  # what the live run resolved; its cluster jobs read this
# An input of the first rules. If STATE is deleted, Snakemake no longer knows which config made the results;
# this file is then newer than they are, so they are made again.
RECORDS_BEGAN = STATE / "records_began"
_held: list[IO[str]] = []


def _lock(name: str, mode: int) -> None:
    """Held until this process ends."""
    STATE.mkdir(exist_ok=True)
    _held.append((STATE / name).open("a+"))
    fcntl.flock(_held[-1], mode)


def can_lock(directory: Path) -> bool:
    """If not, Snakemake's lock files have to guard the folder, though they outlast a killed run."""
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=directory) as probe:
            fcntl.flock(probe, fcntl.LOCK_EX)
        return True
    return False


def claim() -> None:
    """Refuse a folder that a live run is using, and wait for the jobs of a killed one."""
    try:
        _lock("run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is using {Path.cwd()}. Wait for it, or pass --directory.") from None
    except OSError:
        return  # a file system without locks: Snakemake's lock files decide, and `--unlock` clears them
    with (STATE / "jobs.lock").open("a+") as jobs:
        try:
            fcntl.flock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for the jobs of a killed run to end.", file=sys.stderr)
            fcntl.flock(jobs, fcntl.LOCK_EX)


def enter_job() -> None:
    """A job can outlive its run. The next run then waits for it, rather than write the same files."""
    with suppress(OSError):
        _lock("jobs.lock", fcntl.LOCK_SH)
