"""What any method hands back from one training set. Every predictor is linear in the standardised views."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from pamacro.data.cohort import Cohort
from pamacro.data.folds import Fold
from pamacro.data.outcomes import Prediction
from pamacro.data.preprocessing import Design, Preprocessing
from pamacro.features import Array


@dataclass(frozen=True)
class LinearPredictor:
    """Coefficients by view, each features × the outcomes' outputs.

    Beside the cohort's tables, the views are `covariate` (on `Design.basis`, so the intercept comes first),
    `snp` (one row per entry of `snps`) and `gxe` (one per row of `pairs`).
    """

    coefficients: dict[str, Array]
    snps: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    pairs: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))

    def contributions(self, design: Design) -> dict[str, Array]:
        """Each view's share of the outputs, subjects × outputs."""
        genetic = {"snp": design.columns("snp", self.snps), "gxe": design.columns("gxe", self.pairs)}
        features = {"covariate": design.basis} | genetic | design.views
        return {view: features[view] @ weights for view, weights in self.coefficients.items()}

    def outputs(self, design: Design) -> Array:
        return np.sum(list(self.contributions(design).values()), axis=0)


@dataclass(frozen=True)
class Weights:
    """The non-zero weights of one view in one term, per standard deviation."""

    view: str  # one of the cohort's, or gxe
    term: str
    features: Array  # column indices in the view; for gxe, rows of (SNP, exposure)
    values: Array

    def score(self, design: Design) -> Array:
        return design.columns(self.view, self.features) @ self.values


@dataclass(frozen=True)
class Model:
    preprocessing: Preprocessing
    predictor: LinearPredictor

    def predict(self, cohort: Cohort) -> Prediction:
        design = self.preprocessing.apply(cohort)
        return design.prediction(self.predictor.outputs(design))


@dataclass(frozen=True)
class Fitted(Model):
    weights: list[Weights]
    # Flat facts for convergence.tsv: at least `converged`, and the chosen hyperparameters.
    diagnostics: dict[str, Any]
    # Rows for tuning.tsv: `point`, `criterion`, `loss` (inner held-out mean), `chosen` and the settings.
    tuning: list[dict[str, Any]] = field(default_factory=list)
    # Rows of `iteration`, `objective` and `residual`, for an iterative solver.
    trace: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Fits:
    """One method's fits, each with its fold."""

    method: str
    folds: list[tuple[Fold, Fitted]]

    @staticmethod
    def gather(batches: Iterable["Fits"]) -> Iterator["Fits"]:
        """Joins each method's consecutive batches, one method at a time."""
        for method, own in groupby(batches, lambda batch: batch.method):
            yield Fits(method, [pair for batch in own for pair in batch.folds])

    @property
    def refit(self) -> Fitted:
        return next(fitted for fold, fitted in self.folds if not fold.repeat)

    @property
    def tested(self) -> list[tuple[Fold, Fitted]]:
        return [(fold, fitted) for fold, fitted in self.folds if fold.repeat]
