"""Runs one workflow job: logging, whole-or-nothing outputs, and the call of its step."""

import gc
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
    """Call the function that `params.step` names, and save what it returns under the outputs of those names.

    A step may instead take an output as an argument, and write it. Either way it goes to a draft, which takes
    the real name only once the step has returned.
    """
    folder.enter_job()
    _start_log(job.log[0])
    outputs = _paths(job.output)
    drafts = {name: path.with_name(f".draft.{path.name}") for name, path in outputs.items()}
    try:
        _discard(*drafts.values())
        _call(_load(job.params.step), job, drafts)
        for name, draft in drafts.items():
            _discard(outputs[name])
            draft.replace(outputs[name])
    except (Exception, KeyboardInterrupt) as error:
        _discard(*drafts.values())
        if not isinstance(error, InputError):
            logging.getLogger("pamacro").info("The step stopped here:", exc_info=True)
        logging.error("%s%s: %s", FAILURE, job.rule, _describe(error))
        sys.exit(1)
    gc.freeze()  # spares the exit a walk over every object


def _call(step: Callable[..., Any], job: Any, drafts: dict[str, Path]) -> None:
    """Arguments come by name from the rule's params, input (as paths), output and wildcards, and `threads`.

    The step must take every param and input, but for those named `watched_*`, which only cause reruns.
    """
    from pamacro.io import store

    given, wanted = [*job.params.items(), *_paths(job.input).items()], set(inspect.signature(step).parameters)
    offered = [*given, *drafts.items(), *job.wildcards.items(), ("threads", job.threads)]
    names = [name for name, _ in offered]
    needed = {name for name, _ in given if name != "step" and not name.startswith("watched_")}
    _refuse("names that the rule offers twice", {name for name in names if names.count(name) > 1})
    _refuse("arguments that the rule does not offer", wanted - set(names))
    _refuse("names that the step does not take", needed - wanted)
    results = step(**{name: value for name, value in offered if name in wanted}) or {}
    _refuse("outputs that the rule and its step do not share", results.keys() ^ (drafts.keys() - wanted))
    for name, result in results.items():
        store.save(result, drafts[name])


def _refuse(what: str, names: set[str]) -> None:
    if names:
        raise TypeError(f"{what}: {', '.join(sorted(names))}")


def _start_log(path: str) -> None:
    """The file gets everything, and the console only warnings and progress."""
    console = logging.StreamHandler()
    console.addFilter(lambda record: record.levelno >= logging.WARNING or record.name == "pamacro.progress")
    handlers: list[logging.Handler] = [logging.FileHandler(path, "w", encoding="utf-8"), console]
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", handlers=handlers)
    logging.getLogger("pamacro").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # on a full disk the console still names the cause


def _load(step: str) -> Callable[..., Any]:
    """Imports the step, and with it NumPy and Numba, which read these settings only then."""
    # Threads go to the genome scan. One BLAS thread keeps sums in one order, and so results identical.
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    if not any(os.access(place, os.W_OK) for place in (PACKAGE, Path.home())):  # where Numba would cache
        os.environ.setdefault("NUMBA_CACHE_DIR", str(folder.STATE.absolute() / "numba"))
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    from pamacro.pipeline.compiling import compile_in_turn

    compile_in_turn()
    module, function = step.partition("@")[0].rsplit(".", 1)
    return getattr(import_module(f"pamacro.pipeline.steps.{module}"), function)


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}".rstrip(": ")


def _paths(files: Any) -> dict[str, Any]:
    return {name: Path(f) if isinstance(f, str) else [Path(each) for each in f] for name, f in files.items()}


def _discard(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
