"""Params that rerun a job on changes that Snakemake does not see: edited modules, and back-dated inputs."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pamacro.config.layout import PACKAGE

IMPORT = re.compile(r"^ *from pamacro((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)
HASHED_BYTES = 1_000_000  # up to which Snakemake too compares contents


@cache
def _imports(source: Path, step: str = "") -> set[Path]:
    """The package's modules that a module imports, and the templates that lie beside it.

    With `step`, the imports inside its other public functions do not count.
    """
    text, found = source.read_text(encoding="utf-8"), set()
    own = re.sub(rf"^def (?!_|{step}\().*?(?=^def |\Z)", "", text, flags=re.M | re.S) if step else text
    for parents, names in IMPORT.findall(own):
        home = PACKAGE.joinpath(*parents.split("."))
        found |= {home.with_suffix(".py"), *(home / f"{name}.py" for name in re.findall(r"\w+", names))}
    beside = {file for file in source.parent.glob(f"{source.stem}.*") if file.suffix != ".py"}
    return {file for file in found if file.is_file()} | beside


def _file(function: str, package: str) -> Path:
    return PACKAGE.joinpath(*package.split("."), *function.split(".")[:-1]).with_suffix(".py")


def sources(step: str, method: str = "") -> list[Path]:
    """A step's module, and all of the package that it, the job or a method's `fit` imports in turn."""
    found = {own := _file(step, "pipeline.steps")}
    waiting = _imports(own, step.rpartition(".")[2]) | {PACKAGE / "pipeline" / "job.py"}
    waiting |= {_file(method, "methods")} if method else set()
    while waiting:
        found.add(source := waiting.pop())
        if source.suffix == ".py":
            waiting |= _imports(source) - found
    return sorted(found)


def _digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


@cache
def step(name: str, method: str = "") -> str:
    """A rule's `params.step`: `<module>.<function>` under pipeline.steps, and a hash of its sources."""
    return f"{name}@{_digest(*sources(name, method))}"


def stamps(files: Iterable[str]) -> list[str]:
    """A param for the user's files, whose paths are absolute, among a rule's inputs.

    Snakemake notices only inputs that are newer than the results. One that is unzipped, or copied with its
    date, is often older.
    """
    given = {file: file.stat() for file in map(Path, files) if file.is_absolute() and file.is_file()}
    return [
        _digest(file) if stat.st_size <= HASHED_BYTES else f"{stat.st_size}@{stat.st_mtime_ns}"
        for file, stat in given.items()
    ]
