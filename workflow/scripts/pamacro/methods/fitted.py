"""What any method hands back from one training set."""

from dataclasses import dataclass, field
from typing import Any

from pamacro.data.preprocessing import Preprocessing
from pamacro.features import Array
from pamacro.methods.predictor import LinearPredictor


@dataclass(frozen=True)
class Weights:
    """The non-zero weights of one view in one term, per standard deviation."""

    view: str  # snp, protein, imaging, gxe or exposure
    term: str
    features: Array  # column indices in the view; for gxe, rows of (SNP, exposure)
    values: Array


@dataclass(frozen=True)
class Fitted:
    preprocessing: Preprocessing
    predictor: LinearPredictor
    weights: list[Weights]
    # Flat facts for convergence.tsv: at least `converged`, and the chosen hyperparameters.
    diagnostics: dict[str, Any]
    # Rows for tuning.tsv: `point`, `criterion`, `loss` (inner held-out mean), `chosen` and the settings.
    tuning: list[dict[str, Any]] = field(default_factory=list)
    # Rows of `iteration`, `objective` and `residual`, for an iterative solver.
    trace: list[dict[str, Any]] = field(default_factory=list)
