"""What the Snakefile does before any job starts.

No public interface tells which config files and targets were given, or which process this is. The
Snakefile's `workflow` does, so pyproject.toml bounds Snakemake's minor version.
"""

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
from pamacro.pipeline import folder
from pamacro.pipeline.plan import Plan


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"pamacro: {error}")


def begin(workflow: Any) -> Config:
    """Resolve the config, whose relative paths start at its file.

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
    return config


def wants_tests_only(workflow: Any) -> bool:
    """Whether the target `biomarkers` was given, and none that needs the weights beside the tests."""
    targets = set(workflow.dag_settings.targets if workflow.dag_settings else ())
    return "biomarkers" in targets and targets <= {"biomarkers", "evaluate"}


def memory_limit_mb(config: Config, local: bool = True) -> float:
    here = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return 1000 * config["jobs"].get("max_memory_gb", here if local else math.inf)


def start(config: Config, plans: Iterable[Plan], local: bool) -> None:
    """Refuse a study that cannot fit, and claim the folder. Only a run with jobs to do gets here."""
    for plan in plans:
        plan.require_memory(memory_limit_mb(config, local))
    folder.claim()
    folder.RUN_CONFIG.write_bytes(pickle.dumps(config))


def _name_python_plainly() -> None:
    """Snakemake puts the interpreter's path into shell commands unquoted, so an odd one goes on PATH."""
    if shlex.quote(sys.executable) != sys.executable:
        home, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = f"{home}{os.pathsep}{os.environ['PATH']}"
