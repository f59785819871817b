"""Stack and fit `pamacro_plus` on a batch of folds."""

from pathlib import Path
from typing import Any

from pamacro.io import store
from pamacro.methods.nested import fit_batch
from pamacro.methods.plus.fit import fit_plus


def run(
    study: Path, config: dict[str, Any], points: int, names: list[str], fitted: Path, threads: int
) -> None:
    store.save(fit_batch(fit_plus, study, config, points, names, threads), fitted)
