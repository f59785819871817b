"""One job's share of the refits on half of the subjects."""

from pathlib import Path
from typing import Literal

from pamacro.biomarkers.resampling import refit
from pamacro.evaluation.heldout import load_fits
from pamacro.io import store
from pamacro.model.settings import Penalties, Settings
from pamacro.pipeline.progress import progress


def run(
    study: Path,
    fits: list[Path],
    first: str,
    last: str,
    objective: Literal["anchored", "paper"],
    seed: int,
    threads: int,
    refits: Path,
) -> None:
    """Resamples `first` to `last`, counted from 1, at the penalties that tuning chose on all subjects."""
    loaded, settings = store.load_study(study), Settings(objective=objective)
    penalties = Penalties.of(load_fits(fits, "pamacro")["all"].diagnostics)
    numbers = progress(range(int(first) - 1, int(last)), "resamples")
    store.save([refit(loaded, number, seed, penalties, settings, threads) for number in numbers], refits)
