"""The library's estimator."""

import warnings
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort, Study
from pamacro.data.preprocessing import MIN_UNLABELLED, Training
from pamacro.errors import FitWarning, InputError
from pamacro.features import Table
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.methods.predictor import softmax
from pamacro.model.settings import DEFAULT_PENALTIES, Penalties, Settings

WEIGHT_COLUMNS = ["view", "term", "feature", "exposure", "weight", "chromosome", "position", "counted_allele"]


class PaMACRO:
    """Pa-MACRO (Zhang et al., doi:10.1093/bioinformatics/btaf629) at fixed penalties; see docs/method.md.

    After `fit`, `diagnostics_` says whether the fit converged and which terms, if any, came out empty.
    Either fault also raises a `FitWarning`. `threads` is for the genome scan.
    """

    def __init__(
        self,
        penalties: Penalties = DEFAULT_PENALTIES,
        objective: Literal["anchored", "paper"] = "anchored",
        threads: int = 1,
    ) -> None:
        self.penalties, self.settings, self.threads = penalties, Settings(objective), threads

    def fit(self, cohort: Cohort, unlabelled: Cohort | None = None) -> Self:
        if not cohort.imaging.names or not (
            np.isfinite(cohort.scores.values).any() or len(cohort.classes) > 1
        ):
            raise InputError("fitting needs imaging, and scores or a diagnosis with at least two classes")
        if unlabelled is not None and len(unlabelled) < MIN_UNLABELLED:
            raise InputError(f"an unlabelled cohort needs {MIN_UNLABELLED} subjects, not {len(unlabelled)}")
        others = () if unlabelled is None else (_like(unlabelled, cohort, "genotypes", "proteins"),)
        self.fitted_ = fit_pamacro(
            Training.of(Study(cohort, others)), self.penalties, self.settings, self.threads
        )
        self.diagnostics_: dict[str, Any] = self.fitted_.diagnostics
        # The columns, without the subjects: a pickled estimator holds no one's data.
        self._columns = cohort.take(np.zeros(0, np.int64)).replace(genotypes=None)
        if not self.diagnostics_["converged"]:
            message = "the fit stopped as {status}, at residual {residual:.2g}".format(**self.diagnostics_)
            warnings.warn(message, FitWarning, stacklevel=2)
        if empty := self.diagnostics_["empty_terms"]:
            warnings.warn(f"no feature was selected in: {empty}", FitWarning, stacklevel=2)
        return self

    def weights(self) -> pd.DataFrame:
        """The non-zero weights, per standard deviation, with the columns of weights.tsv."""
        parts = [
            pd.DataFrame(
                {
                    "view": w.view,
                    "term": w.term,
                    "weight": w.values,
                    **self._columns.describe(w.view, w.features),
                }
            )
            for w in self.fitted_.weights
        ]
        return (
            pd.concat(parts, ignore_index=True).reindex(columns=WEIGHT_COLUMNS).astype({"position": "Int64"})
        )

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """Each score in its own units, the diagnosis and `probability_<class>`, from imaging."""
        trained, preprocessing = self._columns, self.fitted_.preprocessing
        needed = ["imaging", "covariates", *(["genotypes"] if trained.ancestry_components else [])]
        unused = {
            name: Table(np.full((len(cohort), len(table.names)), np.nan), table.names)
            for name, table in vars(trained).items()
            if name in ("proteins", "environment", "scores")
        }
        cohort = _like(cohort, trained, *needed).replace(diagnosis=np.full(len(cohort), -1), **unused)
        if len(unseen := cohort.subjects[np.isnan(cohort.imaging.values).all(axis=1)]):
            raise InputError(
                f"{len(unseen)} subjects have no imaging to predict from, such as {unseen[:3].tolist()}"
            )
        outputs, scores = (
            self.fitted_.predictor.outputs(preprocessing.apply(cohort)),
            list(trained.scores.names),
        )
        table = pd.DataFrame(preprocessing.scores.restore(outputs[:, : len(scores)]), cohort.subjects, scores)
        if trained.classes:
            probabilities = softmax(outputs[:, len(scores) :])
            table[trained.diagnosis_name] = [trained.classes[code] for code in probabilities.argmax(axis=1)]
            table[[f"probability_{label}" for label in trained.classes]] = probabilities
        return table.rename_axis("subject")


def _like(cohort: Cohort, model: Cohort, *views: str) -> Cohort:
    """The cohort with these views' columns in the order of `model`'s."""
    for view in views:
        if view == "genotypes":
            ours, theirs = cohort.variants, model.variants
            if not (np.array_equal(ours.id, theirs.id) and np.array_equal(ours.counted, theirs.counted)):
                raise InputError(
                    "both cohorts must hold the same SNPs and counted alleles, in the same order"
                )
            continue
        table, names = getattr(cohort, view), getattr(model, view).names
        place = {name: j for j, name in enumerate(table.names)}
        if absent := [name for name in names if name not in place]:
            raise InputError(
                f"{view} lacks {len(absent)} of the model's {len(names)} columns, such as {absent[:3]}"
            )
        if table.names != names:
            cohort = cohort.replace(**{view: Table(table.values[:, [place[name] for name in names]], names)})
    return cohort
