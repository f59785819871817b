"""Any method of the registry, tuned and fitted on a batch of folds."""

from pathlib import Path
from typing import Any

from pamacro.io import store
from pamacro.methods.fitted import Fits
from pamacro.methods.nested import Search, fit_method
from pamacro.pipeline.progress import progress


def fit(
    method: str,
    function: str,
    study: Path,
    folds: Path,
    grid: Path,
    names: list[str],
    seed: int,
    threads: int,
) -> dict[str, Any]:
    loaded, search = store.load_study(study), Search(store.load(grid), seed, threads)
    batch = map(store.load(folds).get, progress(names, "Fitting, outer folds"))
    return {"fitted": Fits(method, [(fold, fit_method(function, loaded, fold, search)) for fold in batch])}
