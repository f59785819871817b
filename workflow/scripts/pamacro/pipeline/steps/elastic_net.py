"""Tune and fit the elastic net on a batch of folds."""

from pathlib import Path
from typing import Any

from pamacro.io import store
from pamacro.methods.elastic_net.fit import fit_elastic_net
from pamacro.methods.nested import fit_batch


def run(
    study: Path, config: dict[str, Any], points: int, names: list[str], fitted: Path, threads: int
) -> None:
    store.save(fit_batch(fit_elastic_net, study, config, points, names, threads), fitted)
