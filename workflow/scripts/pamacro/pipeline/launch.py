"""What the Snakefile does before any job starts."""

import math
import os
import pickle
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pamacro.config.resolve import Config, resolve
from pamacro.errors import InputError
from pamacro.pipeline import console, folder
from pamacro.pipeline.plan import Plan


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"pamacro: {error}")


def begin(workflow: Any) -> Config:
    """Claim the folder and resolve the config, whose relative paths start at its file.

    A cluster job parses the Snakefile again. It takes the run's config, since the file may have been edited.
    """
    _name_python_plainly()
    if not workflow.is_main_process:
        return pickle.loads(folder.RUN_CONFIG.read_bytes())
    homes = [Path(file).parent for file in reversed(workflow.overwrite_configfiles or [])]
    config = resolve(workflow.config, homes)
    if not folder.RECORDS_BEGAN.exists():
        folder.STATE.mkdir(exist_ok=True)
        folder.RECORDS_BEGAN.touch()
    if not workflow.output_settings.dryrun:
        folder.claim()
        folder.RUN_CONFIG.write_bytes(pickle.dumps(config))
        if not workflow.output_settings.verbose:
            console.shorten()
    return config


def limit_memory(workflow: Any, plans: Iterable[Plan]) -> None:
    """Refuse a study that cannot fit, and keep the jobs that run together here within the memory."""
    here = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    limit_mb = 1000 * workflow.config["jobs"].get("max_memory_gb", here if workflow.local_exec else math.inf)
    for plan in plans:
        plan.require_memory(limit_mb)
    if workflow.local_exec and "mem_mb" not in workflow.scheduler.global_resources:  # else from --resources
        workflow.register_resource("mem_mb", int(limit_mb))
        workflow.scheduler.global_resources["mem_mb"] = int(limit_mb)


def _name_python_plainly() -> None:
    """Snakemake puts the interpreter's path into shell commands unquoted, so an odd one goes on PATH."""
    if shlex.quote(sys.executable) != sys.executable:
        home, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = f"{home}{os.pathsep}{os.environ['PATH']}"
