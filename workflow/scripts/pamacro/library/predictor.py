"""What a fitted estimator and a loaded model can both do."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from pamacro.data.cohort import Cohort
from pamacro.data.outcomes import Prediction
from pamacro.data.views import EXPOSURES
from pamacro.errors import InputError
from pamacro.evaluation.heldout import metric_rows
from pamacro.evaluation.new_subjects import score_subjects
from pamacro.evaluation.saved import SavedModel
from pamacro.features import Array
from pamacro.io import saved_model
from pamacro.library.matching import as_input, as_observed, require_cohort


class Predictor:
    model_: SavedModel
    method_: str

    def _require_fit(self) -> None:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call `fit` first")

    def _matched(self, cohort: Cohort, views: Sequence[str], snps: Array) -> Cohort:
        about = self.model_.description
        exposures = [name for name in about.views if about.roles[name] == EXPOSURES and "gxe" in views]
        return as_input(require_cohort(cohort), about, self.model_.variants, [*views, *exposures], snps)

    def _input(self, cohort: Cohort) -> Cohort:
        self._require_fit()
        method = self.model_.methods[self.method_]
        return self._matched(cohort, list(method.predictor.coefficients), method.snps())

    def _prediction(self, cohort: Cohort) -> Prediction:
        cohort, method = self._input(cohort), self.model_.methods[self.method_]
        tables = [cohort.views[view].values for view in method.predictor.coefficients if view in cohort.views]
        known = ~np.isnan(np.hstack([*tables, cohort.genotypes.dosages(method.predictor.snps)])).all(axis=1)
        if unseen := cohort.subjects[~known].tolist():
            raise InputError(f"{len(unseen)} subjects have nothing to predict from, such as {unseen[:3]}")
        return method.predict(cohort)

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """A row for each subject: each score in its own units, the diagnosis and `probability_<class>`."""
        columns = {
            outcome.name if key == "predicted" else key: values
            for outcome, predicted in self._prediction(cohort).items()
            for key, values in outcome.columns(predicted).items()
        }
        return pd.DataFrame(columns, pd.Index(cohort.subjects, name="subject")).infer_objects()

    def explain(self, cohort: Cohort) -> pd.DataFrame:
        """The table of `pamacro predict`, with intervals and each view's contribution."""
        matched = self._input(cohort)
        return score_subjects(self.model_, self.method_, matched)

    def performance(self, cohort: Cohort) -> pd.DataFrame:
        """Every outcome's metrics on these subjects, as in performance.tsv."""
        return pd.DataFrame(
            metric_rows(self._prediction(cohort), as_observed(cohort, self.model_.description))
        )

    def score(self, cohort: Cohort, y: None = None) -> float:
        """The mean Pearson r of the scores; for a model without scores, the AUC."""
        table, metric = self.performance(cohort), "r" if self.model_.description.scores else "auc"
        if not (rows := table[table["metric"] == metric])["n"].any():
            raise InputError(f"the cohort has none of the outcomes to score: {rows['target'].tolist()}")
        return float(np.mean(rows["value"]))

    def save(self, path: str | PathLike[str]) -> None:
        """As a model.npz, for `load_model` and `pamacro predict`."""
        self._require_fit()
        saved_model.save_model(self.model_, Path(path))


class LoadedModel(Predictor):
    def __init__(self, model: SavedModel, method: str) -> None:
        self.model_, self.method_ = model, method


def load_model(path: str | PathLike[str], method: str | None = None) -> LoadedModel:
    """One method of a model.npz: by default `pamacro_plus`, else `pamacro`, else the first."""
    model = saved_model.load_model(Path(path))
    return LoadedModel(model, model.choose(method))
