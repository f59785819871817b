"""Pa-MACRO's jobs: scan a partition, solve on the merged candidates, and refit each outer fold.

Every working file maps an inner fold, as (outer fold, number), to what the job found for it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pamacro.io import store
from pamacro.methods.fitted import Fits
from pamacro.methods.nested import Search
from pamacro.methods.pamacro import tuning
from pamacro.model import scan as scanning
from pamacro.model import solver
from pamacro.model.settings import Objective, Settings
from pamacro.pipeline.progress import progress

Key = tuple[str, int]


def _inner_folds(study: Path, folds: Path, objective: Objective, keys: list[Key]) -> Iterator[Any]:
    loaded, named = store.load_study(study), store.load(folds)
    for fold, number in progress(keys, "Inner folds"):
        yield (fold, number), tuning.InnerFold(loaded, named[fold].inner[number], Settings(objective))


def scan(
    study: Path,
    folds: Path,
    objective: Objective,
    splits: list[Key],
    part: str,
    parts: int,
    before: list[Path],
    threads: int,
) -> dict[str, Any]:
    """One partition's strongest SNP–protein pairs in round zero, and then its nominees for each fit."""
    states, found = store.load(before[0]) if before else None, dict[Key, Any]()
    for key, inner in _inner_folds(study, folds, objective, splits):
        snps = scanning.partition(inner.problem, int(part) - 1, parts)
        if states is None:
            found[key] = scanning.strongest_pairs(inner.problem, snps, threads)
        else:
            running = [fit for fit in states[key] if fit.status == "running"]
            found[key] = scanning.scan_genome(inner.problem, running, snps, threads)
    return {"found": found}


def solve(
    study: Path,
    folds: Path,
    grid: Path,
    objective: Objective,
    splits: list[Key],
    points: list[int],
    last: bool,
    found: list[Path],
    before: list[Path],
    threads: int,
) -> dict[str, Any]:
    """One round for a chunk of the grid. The last runs on to optimality, and keeps the held-out losses."""
    candidates, partitions = store.load(grid), [store.load(path) for path in found]
    states = store.load(before[0]) if before else {}
    for key, inner in _inner_folds(study, folds, objective, splits):
        scans = [partition[key] for partition in partitions]
        if not before:
            pairs = {term: min(part[term] for part in scans) for term in scans[0]}
            states[key] = solver.begin(inner.problem, [candidates[point] for point in points], pairs)
        else:
            running = [fit for fit in states[key] if fit.status == "running"]
            for fit, *parts in zip(running, *scans, strict=True):
                merged = {view: scanning.Nominees.merge([part[view] for part in parts]) for view in parts[0]}
                solver.advance(inner.problem, fit, merged)
        if last:
            solver.finish(inner.problem, states[key], threads)
            states[key] = dict(zip(points, inner.judge(states[key]), strict=True))
    return {"solved": states}


def refit(
    study: Path,
    folds: Path,
    grid: Path,
    objective: Objective,
    names: list[str],
    judged: list[Path],
    threads: int,
) -> dict[str, Any]:
    """Gather the inner folds' losses, and fit each outer fold at the penalties that they choose."""
    loaded, named = store.load_study(study), store.load(folds)
    search, fits = Search(store.load(grid), threads=threads, objective=objective), []
    losses = {name: np.full((len(named[name].inner), len(search.grid), 3), np.nan) for name in named}
    for path in judged:
        for (name, inner), points in store.load(path).items():
            losses[name][inner, list(points)] = list(points.values())
    for name in progress(names, "Refitting, outer folds"):
        fits.append((named[name], tuning.refit(loaded, named[name], search, losses[name])))
    return {"fitted": Fits("pamacro", fits)}


def ablation(
    variant: str, study: Path, folds: Path, grid: Path, objective: Objective, names: list[str], threads: int
) -> dict[str, Any]:
    """One row of Table 1, on the folds that have test subjects. A row with an obstacle has no fits."""
    from pamacro.methods.pamacro.ablation import fit_variant, obstacles

    loaded, search = store.load_study(study), Search(store.load(grid), threads=threads, objective=objective)
    batch = map(store.load(folds).get, progress([] if variant in obstacles(loaded) else names, variant))
    fits = [(fold, fit_variant(variant, loaded, fold, search)) for fold in batch if fold.repeat]
    return {"fitted": Fits(variant, fits)}
