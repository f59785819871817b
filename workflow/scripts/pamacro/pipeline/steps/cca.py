"""Tune and fit one of the sparse CCA baselines on a batch of folds."""

from pathlib import Path
from typing import Any

from pamacro.io import store
from pamacro.methods.cca.fit import fit_adasmcca, fit_relpmdcca, fit_smcca
from pamacro.methods.nested import fit_batch

METHODS = {"smcca": fit_smcca, "adasmcca": fit_adasmcca, "relpmdcca": fit_relpmdcca}


def run(
    method: str,
    study: Path,
    config: dict[str, Any],
    points: int,
    names: list[str],
    fitted: Path,
    threads: int,
) -> None:
    store.save(fit_batch(METHODS[method], study, config, points, names, threads), fitted)
