"""Runs one workflow job: logging, whole-or-nothing outputs, and the call of its step."""

import inspect
import logging
import os
import shutil
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from pamacro.config.layout import PACKAGE
from pamacro.errors import InputError
from pamacro.pipeline import folder

BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
FAILURE = "Error in "  # opens the last entry of a failed job's log


def run(job: Any) -> None:
    """Call the function that `params.step` names, with the arguments that its signature asks for.

    They come, by name, from the rule's wildcards, params, input and output (as paths), and `threads`.
    The step writes to a draft of each output, which takes the real name only once the step has returned.
    """
    folder.enter_job()
    _start_log(job.log[0])
    outputs = _paths(job.output)
    drafts = {name: path.with_name(f".draft.{path.name}") for name, path in outputs.items()}
    offered = {**dict(job.wildcards.items()), **dict(job.params.items()), **_paths(job.input), **drafts}
    offered["threads"] = job.threads
    try:
        _discard(*drafts.values())
        step = _load(job.params.step)
        step(**{name: offered[name] for name in inspect.signature(step).parameters if name in offered})
        for name, draft in drafts.items():
            _discard(outputs[name])
            draft.replace(outputs[name])
    except (Exception, KeyboardInterrupt) as error:
        _discard(*drafts.values())
        if not isinstance(error, InputError):
            logging.getLogger("pamacro").info("The step stopped here:", exc_info=True)
        logging.error("%s%s: %s", FAILURE, job.rule, _describe(error))
        sys.exit(1)


def _start_log(path: str) -> None:
    """The file gets everything, and the console only warnings and progress."""
    console = logging.StreamHandler()
    console.addFilter(lambda record: record.levelno >= logging.WARNING or record.name == "pamacro.progress")
    handlers: list[logging.Handler] = [logging.FileHandler(path, "w", encoding="utf-8"), console]
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", handlers=handlers)
    logging.getLogger("pamacro").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # on a full disk the console still names the cause


def _load(step: str) -> Callable[..., None]:
    """Imports the step, and with it NumPy and Numba, which read these settings only then."""
    # Threads go to the genome scan. One BLAS thread keeps sums in one order, and so results identical.
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    if not any(os.access(place, os.W_OK) for place in (PACKAGE, Path.home())):  # where Numba would cache
        os.environ.setdefault("NUMBA_CACHE_DIR", str(folder.STATE.absolute() / "numba"))
    module, function = step.partition("@")[0].rsplit(".", 1)
    loaded = import_module(f"pamacro.pipeline.steps.{module}")
    if "numba" in sys.modules:
        from pamacro.pipeline.compiling import compile_in_turn

        compile_in_turn()
    return getattr(loaded, function)


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}".rstrip(": ")


def _paths(files: Any) -> dict[str, Any]:
    return {name: Path(f) if isinstance(f, str) else [Path(each) for each in f] for name, f in files.items()}


def _discard(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
