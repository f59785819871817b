"""The candidate penalties that tuning chooses among."""

import itertools
from typing import Any

import numpy as np

from pamacro.methods.nested import latin_hypercube
from pamacro.model.settings import Penalties

SPREAD = {"snp": 1.3, "protein": 1.8, "imaging": 2.5, "gxe": 1.35}  # factor either side of the default


def design(points: int = 20, seed: int = 1) -> list[Penalties]:
    """The default penalties, then a Latin hypercube round them on the log scale."""
    centre, count = Penalties(), points - 1
    steps = (latin_hypercube(count, len(SPREAD), seed) * count).astype(int)
    factors = np.array([*SPREAD.values()]) ** np.linspace(-1, 1, count)[steps.T]
    levels = factors * [getattr(centre, name) for name in SPREAD]
    return [centre, *(Penalties.of(dict(zip(SPREAD, row, strict=True))) for row in levels.tolist())]


def paper_sample(points: int, seed: int) -> list[Penalties]:
    """Each of the paper's ten trade-offs drawn from 10⁻⁴, 10⁻³, … 10⁴."""
    grid = []
    for draw in (10.0 ** np.random.default_rng(seed).integers(-4, 5, (points, 10))).tolist():
        fused, u_group, u_l1, v_group, v_l1, w_group, w_l1, gxe, pqtl, unlabelled = draw
        snp, protein, imaging = 2 * fused + u_group + u_l1, v_group + v_l1, w_group + w_l1
        shares = (2 * fused / snp, u_group / snp, v_group / protein, w_group / imaging)
        grid.append(Penalties(snp, protein, imaging, gxe, pqtl, unlabelled, *shares, absolute=True))
    return grid


def candidates(tuning: dict[str, Any], seed: int) -> list[Penalties]:
    """What the config's `tuning` asks for."""
    if isinstance(lists := tuning["grid"], dict):
        names = sorted(lists)
        return [
            Penalties.of(dict(zip(names, point, strict=True)))
            for point in itertools.product(*(lists[name] for name in names))
        ]
    return {"default": design, "paper": paper_sample}[lists](tuning["points"], seed)
