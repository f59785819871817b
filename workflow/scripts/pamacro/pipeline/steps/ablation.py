"""Fits one row of the ablation on a batch of outer folds."""

from pathlib import Path
from typing import Any

from pamacro.data.folds import nested_folds
from pamacro.io import store
from pamacro.methods.pamacro.ablation import fit_variant, obstacle
from pamacro.methods.pamacro.grid import candidates
from pamacro.model.settings import Settings
from pamacro.pipeline.progress import progress


def run(
    study: Path, config: dict[str, Any], variant: str, names: list[str], fitted: Path, threads: int
) -> None:
    loaded, grid = store.load_study(study), candidates(config["tuning"], config["seed"])
    folds, settings = (
        nested_folds(loaded.cohort, **config["cv"], seed=config["seed"]),
        Settings(config["objective"]),
    )
    outer = progress([name for name in names if name != "all"], f"{variant}, outer folds")
    result = obstacle(variant, loaded) or {
        name: fit_variant(variant, loaded, folds[name], grid, settings, threads) for name in outer
    }
    store.save(result, fitted)
