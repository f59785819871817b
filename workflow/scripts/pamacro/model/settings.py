"""What the user and the tuning choose: the penalties, and the form of the objective."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from pamacro.errors import InputError

Objective = Literal["anchored", "paper"]


@dataclass(frozen=True)
class Penalties:
    """The paper's ten trade-offs, and the ridge of its first ablation row.

    The sparse penalties are multiples of their view's noise level √(2 log p / n), unless `absolute`.
    A lone entry of a view pays that view's level, which the shares divide among its norms.
    """

    snp: float = 0.62
    protein: float = 0.45
    imaging: float = 0.25
    gxe: float = 0.7
    pqtl: float = 1.0  # λ₁
    pqtl_unlabelled: float = 1.0  # λ₂
    snp_fused_share: float = 0.2  # FGL₂,₁; ℓ₁ takes what the shares leave
    snp_group_share: float = 0.15  # ℓ₂,₁, as are the next two
    protein_group_share: float = 0.25
    imaging_group_share: float = 0.5
    imaging_ridge: float = 0.0
    absolute: bool = False

    def __post_init__(self) -> None:
        shares = (
            self.snp_fused_share + self.snp_group_share,
            self.protein_group_share,
            self.imaging_group_share,
        )
        if not all(0 <= value < math.inf for value in vars(self).values()) or max(shares) > 1:
            raise InputError(
                f"penalties must be finite and not negative, and a view's shares at most 1: {self}"
            )

    @staticmethod
    def of(facts: Mapping[str, Any]) -> "Penalties":
        """The penalties named among other facts, such as a fit's diagnostics."""
        return Penalties(**{key.name: facts[key.name] for key in fields(Penalties) if key.name in facts})


@dataclass(frozen=True)
class Settings:
    objective: Objective = "anchored"
    pathogenesis: bool = True  # terms 1–3
    interactions: bool = True
    tolerance: float = 1e-6  # on the optimality residual over all features
    max_iterations: int = 200_000  # proximal gradient steps in one fit
    trace: bool = False  # record the objective after every sweep

    def __post_init__(self) -> None:
        if self.objective not in ("anchored", "paper"):
            raise InputError(f"objective must be 'anchored' or 'paper', not {self.objective!r}")


DEFAULT_PENALTIES, DEFAULT_SETTINGS = Penalties(), Settings()
