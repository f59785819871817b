"""The one form that every method's predictions take: linear in the standardised views."""

from dataclasses import dataclass, field

import numpy as np

from pamacro.data.preprocessing import Design
from pamacro.features import Array


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=1, keepdims=True)


def outcome_losses(outputs: Array, design: Design) -> tuple[float, float]:
    """Terms 4 and 5 on these subjects: half the squared error summed over scores, and the cross-entropy."""
    n_scores, known = design.scores.shape[1], np.flatnonzero(design.diagnosis >= 0)
    squared = np.nansum((outputs[:, :n_scores] - design.scores) ** 2) / 2
    chance = softmax(outputs[known, n_scores:])[np.arange(len(known)), design.diagnosis[known]]
    return squared / len(design), -np.log(np.maximum(chance, 1e-15)).sum() / len(design)


@dataclass(frozen=True)
class LinearPredictor:
    """Coefficients by view, each features × outputs: the standardised scores, then the class logits.

    The views are `covariate` (on `Design.basis`, so the intercept comes first), and any of `imaging`,
    `protein`, `exposure`, `snp` (one row per entry of `snps`) and `gxe` (one per row of `pairs`).
    """

    coefficients: dict[str, Array]
    snps: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    pairs: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))

    def contributions(self, design: Design) -> dict[str, Array]:
        """Each view's share of the outputs, subjects × outputs."""
        features = {
            "covariate": design.basis,
            "imaging": design.imaging,
            "protein": design.proteins,
            "exposure": design.environment,
            "snp": design.snps.columns(self.snps),
            "gxe": design.interactions(self.pairs),
        }
        return {view: features[view] @ weights for view, weights in self.coefficients.items()}

    def outputs(self, design: Design) -> Array:
        return np.sum(list(self.contributions(design).values()), axis=0)
