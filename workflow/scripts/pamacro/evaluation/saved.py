"""A model as it is kept: the refits, their intervals and their columns, and nothing of any subject."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pamacro.data.cohort import Cohort
from pamacro.data.views import View
from pamacro.errors import InputError
from pamacro.evaluation.intervals import LEVEL
from pamacro.features import Array, Table, Variants
from pamacro.methods.fitted import Model
from pamacro.methods.registry import PROPOSED


@dataclass(frozen=True)
class Description:
    """Stored as JSON."""

    entry: str
    simulated: bool
    subjects: int
    views: dict[str, list[str]]  # the columns of each table
    roles: dict[str, str]
    covariates: list[str]
    scores: list[str]
    diagnosis: str
    classes: list[Any]
    converged: dict[str, bool]  # by method
    level: float = LEVEL  # of the prediction intervals

    @staticmethod
    def of(cohort: Cohort, entry: str, simulated: bool, converged: dict[str, bool]) -> "Description":
        views = {name: list(view.names) for name, view in cohort.views.items()}
        columns = views, cohort.roles, list(cohort.covariates.names), list(cohort.scores.names)
        outcome = cohort.diagnosis_name, list(cohort.classes)
        return Description(entry, simulated, len(cohort), *columns, *outcome, converged)

    def complete(self, cohort: Cohort) -> Cohort:
        """With the model's outcomes, all missing, and NaN for any of its tables that the cohort lacks."""

        def blank(names: list[str]) -> tuple[Array, tuple[str, ...]]:
            return np.broadcast_to(np.nan, (len(cohort), len(names))), tuple(names)

        views = {name: View(*blank(names), self.roles[name]) for name, names in self.views.items()}
        return cohort.replace(
            views=views | cohort.views,
            scores=Table(*blank(self.scores)),
            diagnosis=np.full(len(cohort), -1),
            classes=tuple(self.classes),
            diagnosis_name=self.diagnosis,
        )


@dataclass(frozen=True)
class SavedMethod(Model):
    half_widths: Array  # see evaluation.intervals

    def snps(self) -> Array:
        used = (self.predictor.snps, self.predictor.pairs[:, 0], self.preprocessing.ancestry_snps)
        return np.unique(np.concatenate(used)).astype(np.int64)

    def on_snps(self, kept: Array) -> "SavedMethod":
        """The same model for genotypes that hold only these SNPs, a sorted superset of its own."""
        before, pairs = self.preprocessing, self.predictor.pairs
        preprocessing = replace(
            before,
            snp_mean=before.snp_mean[kept],
            snp_scale=before.snp_scale[kept],
            ancestry_snps=np.searchsorted(kept, before.ancestry_snps),
        )
        predictor = replace(
            self.predictor,
            snps=np.searchsorted(kept, self.predictor.snps),
            pairs=np.column_stack([np.searchsorted(kept, pairs[:, 0]), pairs[:, 1]]),
        )
        return SavedMethod(preprocessing, predictor, self.half_widths)


@dataclass(frozen=True)
class SavedModel:
    description: Description
    variants: Variants
    methods: dict[str, SavedMethod]

    def choose(self, method: str | None) -> str:
        """The method asked for, else the best that the model has."""
        if method and method not in self.methods:
            raise InputError(f"the model holds no method {method!r}: choose from {', '.join(self.methods)}")
        return method or next(name for name in (*PROPOSED, *self.methods) if name in self.methods)

    def trimmed(self, *names: str) -> "SavedModel":
        """Only these methods, and only the SNPs that they use."""
        kept = np.unique(np.concatenate([self.methods[name].snps() for name in names]))
        methods = {name: self.methods[name].on_snps(kept) for name in names}
        return SavedModel(self.description, self.variants.take(kept), methods)
