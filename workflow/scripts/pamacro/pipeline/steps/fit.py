"""Pa-MACRO's jobs: scan a partition, solve on the merged candidates, and refit each outer fold.

Every working file maps an inner fold, as (outer fold, number), to what the job found for it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.data.folds import nested_folds
from pamacro.io import store
from pamacro.methods.pamacro import tuning
from pamacro.methods.pamacro.grid import candidates
from pamacro.model import scan as scanning
from pamacro.model import solver
from pamacro.model.settings import Settings
from pamacro.pipeline.progress import progress

Key = tuple[str, int]
Config = dict[str, Any]  # the keys cv, seed, objective and tuning


def _inner_folds(
    study: Path, config: Config, splits: list[Key], doing: str
) -> Iterator[tuple[Key, tuning.InnerFold]]:
    loaded = store.load_study(study)
    folds = nested_folds(loaded.cohort, **config["cv"], seed=config["seed"])
    for fold, number in progress(splits, f"{doing}, inner folds"):
        yield (
            (fold, number),
            tuning.InnerFold(loaded, folds[fold].inner[number], Settings(config["objective"])),
        )


def scan(
    study: Path,
    config: Config,
    splits: list[Key],
    part: str,
    parts: int,
    found: Path,
    threads: int,
    fits: Path | None = None,
) -> None:
    """One partition's strongest SNP–protein pairs in round zero, and then its nominees for each fit."""
    states, result = store.load(fits) if fits else None, {}
    for key, inner in _inner_folds(study, config, splits, f"Scanning partition {part}"):
        snps = scanning.partition(inner.problem, int(part) - 1, parts)
        if states is None:
            result[key] = scanning.strongest_pairs(inner.problem, snps, threads)
        else:
            running = [fit for fit in states[key] if fit.status == "running"]
            result[key] = scanning.scan_genome(inner.problem, running, snps, threads)  # type: ignore[assignment]
    store.save(result, found)


def solve(
    study: Path,
    config: Config,
    splits: list[Key],
    points: list[int],
    last: bool,
    found: list[Path],
    solved: Path,
    threads: int,
    fits: Path | None = None,
) -> None:
    """One round for a chunk of the grid. The last runs on to optimality, and keeps the held-out losses."""
    grid = candidates(config["tuning"], config["seed"])
    partitions, states = [store.load(path) for path in found], store.load(fits) if fits else {}
    for key, inner in _inner_folds(study, config, splits, "Solving"):
        scans = [partition[key] for partition in partitions]
        if fits is None:
            pairs = {term: min(part[term] for part in scans) for term in scans[0]}
            states[key] = solver.begin(inner.problem, [grid[point] for point in points], pairs)
        else:
            running = [fit for fit in states[key] if fit.status == "running"]
            for fit, *parts in zip(running, *scans, strict=True):
                merged = {view: scanning.Nominees.merge([part[view] for part in parts]) for view in parts[0]}
                solver.advance(inner.problem, fit, merged)
        if last:
            solver.finish(inner.problem, states[key], threads)
            states[key] = dict(zip(points, inner.judge(states[key]), strict=True))
    store.save(states, solved)


def refit(
    study: Path, config: Config, names: list[str], judged: list[Path], fitted: Path, threads: int
) -> None:
    """Gather the inner folds' losses, and fit each outer fold at the penalties that they choose."""
    loaded, grid = store.load_study(study), candidates(config["tuning"], config["seed"])
    folds = nested_folds(loaded.cohort, **config["cv"], seed=config["seed"])
    losses = {
        (*key, point): row
        for path in judged
        for key, points in store.load(path).items()
        for point, row in points.items()
    }
    result = {}
    for name in progress(names, "Refitting, outer folds"):
        table = [
            [losses[name, inner, point] for point in range(len(grid))]
            for inner in range(config["cv"]["inner"])
        ]
        result[name] = tuning.refit(
            loaded, folds[name], grid, np.array(table), Settings(config["objective"]), threads
        )
    store.save(result, fitted)
