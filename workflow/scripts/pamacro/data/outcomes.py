"""The kinds of outcome. Each knows its columns among a predictor's outputs, its loss and its metrics."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import log_softmax, softmax

from pamacro.data.cohort import Cohort
from pamacro.features import Array


@dataclass(frozen=True)
class Score:
    """One output, standardised on the training subjects."""

    name: str
    outputs: range
    baseline: float  # the prediction of an output of zero
    sd: float
    metrics: ClassVar = ("r", "concordance", "rmse")  # of evaluation.metrics

    @property
    def terms(self) -> list[str]:
        return [f"score:{self.name}"]

    def observed(self, cohort: Cohort) -> Array:
        return cohort.scores.values[:, self.outputs.start]

    def loss(self, outputs: Array, targets: Array) -> float:
        """On its own columns, summed over the subjects who have the outcome."""
        return np.nansum((outputs - targets) ** 2) / 2

    def predict(self, outputs: Array) -> Array:
        return self.baseline + self.sd * outputs[:, 0]

    def effect(self, part: Array, predicted: Array) -> Array:
        """What a part of the outputs adds to the prediction."""
        return self.sd * part[:, 0]

    def shown(self, values: Array) -> Array:
        return values

    def columns(self, predicted: Array) -> dict[str, Array]:
        return {"predicted": predicted}


@dataclass(frozen=True)
class Diagnosis:
    """One logit a class. It is observed as a class's index, and predicted as probabilities."""

    name: str
    outputs: range
    classes: tuple[Any, ...]
    baseline: ClassVar = 0.0
    metrics: ClassVar = ("accuracy", "balanced_accuracy", "f1_macro", "auc", "log_loss")

    @property
    def terms(self) -> list[str]:
        return [f"class:{label}" for label in self.classes]

    def observed(self, cohort: Cohort) -> Array:
        return np.where(cohort.diagnosis < 0, np.nan, cohort.diagnosis)

    def loss(self, outputs: Array, targets: Array) -> float:
        return cross_entropy(outputs, targets)

    def predict(self, outputs: Array) -> Array:
        return softmax(outputs, axis=1)

    def effect(self, part: Array, predicted: Array) -> Array:
        """On the predicted class's logit, centred over the classes."""
        return part[np.arange(len(part)), predicted.argmax(axis=1)] - part.mean(axis=1)

    def shown(self, values: Array) -> Array:
        return np.array([*self.classes, None], object)[np.nan_to_num(values, nan=-1).astype(int)]

    def columns(self, predicted: Array) -> dict[str, Array]:
        chances = {f"probability_{label}": predicted[:, k] for k, label in enumerate(self.classes)}
        return {"predicted": self.shown(predicted.argmax(axis=1)), **chances}


Outcome = Score | Diagnosis
Prediction = dict[Outcome, Array]


def outcomes_of(cohort: Cohort, mean: Array, sd: Array) -> list[Outcome]:
    """In the order of the outputs, given the training subjects' moments of the scores."""
    names, classes = cohort.scores.names, cohort.classes
    scores = [Score(name, range(j, j + 1), mean[j], sd[j]) for j, name in enumerate(names)]
    diagnosis = Diagnosis(cohort.diagnosis_name, range(len(names), len(names) + len(classes)), classes)
    return [*scores, diagnosis] if classes else [*scores]


def cross_entropy(logits: Array, members: Array) -> float:
    """Summed over subjects. `members` marks each subject's class with a one, or is NaN if it is unknown."""
    return -np.nansum(log_softmax(logits, axis=1) * members)
