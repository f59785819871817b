"""The library's estimators. They follow scikit-learn, with a `Cohort` as X and its outcomes as y."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from pamacro.config.resolve import resolve
from pamacro.data.cohort import Cohort, Study
from pamacro.data.folds import Fold, nested_folds, split
from pamacro.data.outcomes import outcomes_of
from pamacro.data.preprocessing import MIN_UNLABELLED, Training
from pamacro.data.relatives import with_families
from pamacro.errors import FitWarning, InputError
from pamacro.evaluation.intervals import half_widths
from pamacro.evaluation.saved import Description, SavedMethod, SavedModel
from pamacro.evaluation.weights import named_weights
from pamacro.features import Array
from pamacro.library.matching import as_unlabelled, require_trainable
from pamacro.library.predictor import Predictor
from pamacro.methods.fitted import Fits, Fitted
from pamacro.methods.nested import Search, fit_method
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.methods.pamacro.grid import candidates
from pamacro.methods.registry import METHODS
from pamacro.model.settings import DEFAULT_PENALTIES, Objective, Penalties, Settings

WEIGHT_COLUMNS = ["view", "term", "feature", "exposure", "weight", "chromosome", "position", "counted_allele"]
Unlabelled = Cohort | Sequence[Cohort] | None


def _study(cohort: Cohort, unlabelled: Unlabelled) -> Study:
    about = Description.of(require_trainable(cohort), "", False, {})
    others = [unlabelled] if isinstance(unlabelled, Cohort) else unlabelled or []
    if isinstance(unlabelled, Cohort) and len(unlabelled) < MIN_UNLABELLED:
        raise InputError(f"an unlabelled cohort needs {MIN_UNLABELLED} subjects, not {len(unlabelled)}")
    return Study(cohort, tuple(as_unlabelled(other, about, cohort.variants) for other in others))


class Estimator(Predictor, TransformerMixin, BaseEstimator):
    """After `fit`, `diagnostics_` says whether the fit converged and which terms, if any, came out empty.

    Either fault also raises a `FitWarning`. `threads` is for the genome scan.
    """

    method: str

    def _fit(self, study: Study, rows: Array) -> Fitted:
        raise NotImplementedError

    def fit(self, cohort: Cohort, y: Any = None, unlabelled: Unlabelled = None) -> Self:
        """The outcomes are the cohort's. `y` is ignored, unless it is the unlabelled cohort."""
        study = _study(cohort, y if isinstance(y, Cohort) else unlabelled)
        self.fitted_ = fitted = self._fit(study, np.arange(len(cohort)))
        self.diagnostics_, self.method_ = fitted.diagnostics, self.method
        about = Description.of(cohort, "", False, {self.method: bool(fitted.diagnostics["converged"])})
        unmeasured = np.full((2,) * (2 + len(cohort.views)) + (len(about.scores),), np.nan)
        saved = SavedMethod(fitted.preprocessing, fitted.predictor, unmeasured)
        self.model_ = SavedModel(about, cohort.variants, {self.method: saved})
        # The columns, without the subjects: a pickled estimator holds no one's data.
        self._columns = cohort[:0].replace(genotypes=None)
        if not self.diagnostics_["converged"]:
            warnings.warn("the fit did not converge: see `diagnostics_`", FitWarning, stacklevel=2)
        if empty := self.diagnostics_.get("empty_terms") or self.diagnostics_.get("empty_views"):
            warnings.warn(f"no feature was selected in: {empty}", FitWarning, stacklevel=2)
        return self

    def weights(self) -> pd.DataFrame:
        """The non-zero weights, per standard deviation, with the columns of weights.tsv."""
        self._require_fit()
        return named_weights(self.fitted_, self._columns)[WEIGHT_COLUMNS]

    def transform(self, cohort: Cohort) -> pd.DataFrame:
        """Each subject's score on each view of each component, such as Yw₁, in columns `<term>_<view>`."""
        self._require_fit()
        fitted, blank = self.fitted_, np.zeros(len(self._columns.scores.names))
        outputs = [term for outcome in outcomes_of(self._columns, blank, blank) for term in outcome.terms]
        weights = [w for w in fitted.weights if w.term not in outputs] or fitted.weights
        genetic = [np.c_[w.features][:, 0] for w in weights if w.view in ("snp", "gxe")]
        snps = np.unique(np.concatenate([fitted.preprocessing.ancestry_snps, *genetic]))
        design = fitted.preprocessing.apply(self._matched(cohort, [w.view for w in weights], snps))
        scores = {f"{w.term}_{w.view}": w.score(design) for w in weights}
        return pd.DataFrame(scores, pd.Index(cohort.subjects, name="subject"))

    def calibrate(self, cohort: Cohort, unlabelled: Unlabelled = None, cv: int = 5) -> Self:
        """Fit, and measure the prediction intervals of `explain` and `save` in `cv` further fits."""
        self.fit(cohort, unlabelled=unlabelled)
        study = with_families(_study(cohort, unlabelled), cv)
        tested = outer_folds(study.cohort, cv, seed=getattr(self, "seed", 1))
        folds = [
            (Fold(1, k, train, test, []), self._fit(study, train))
            for k, (train, test) in enumerate(tested, 1)
        ]
        measured = half_widths(Fits(self.method, folds), cohort)
        self.model_.methods[self.method] = replace(self.model_.methods[self.method], half_widths=measured)
        return self


class PaMACRO(Estimator):
    """Pa-MACRO (Zhang et al., doi:10.1093/bioinformatics/btaf629) at fixed penalties; see docs/method.md."""

    method = "pamacro"

    def __init__(
        self, penalties: Penalties = DEFAULT_PENALTIES, objective: Objective = "anchored", threads: int = 1
    ) -> None:
        self.penalties, self.objective, self.threads = penalties, objective, threads

    def _fit(self, study: Study, rows: Array) -> Fitted:
        return fit_pamacro(
            Training.of(study.training(rows)), self.penalties, Settings(self.objective), self.threads
        )


class Tuned(Estimator):
    """A method of the registry, tuned on `cv` inner folds as in the workflow. `tuning_` has the search."""

    grid: str | Mapping[str, Sequence[float]] = "default"
    objective: Objective = "anchored"

    def __init__(self, points: int = 20, cv: int = 5, seed: int = 1, threads: int = 1) -> None:
        self.points, self.cv, self.seed, self.threads = points, cv, seed, threads

    def _fit(self, study: Study, rows: Array) -> Fitted:
        given = {"methods": [self.method], "seed": self.seed, "cv": {"inner": self.cv}}
        config = resolve(_plain(given | {"tuning": {"points": self.points, "grid": self.grid}}), [])
        search = Search(candidates(config["tuning"], self.seed), self.seed, self.threads, self.objective)
        study = with_families(study, self.cv)
        fold = Fold(0, 0, rows, rows[:0], split(study.cohort, rows, self.cv, [self.seed]))
        return fit_method(METHODS[self.method].fit, study, fold, search)

    @property
    def tuning_(self) -> pd.DataFrame:
        self._require_fit()
        return pd.DataFrame(self.fitted_.tuning)


class PaMACROCV(Tuned):
    """Pa-MACRO at the `penalties_` that tuning chooses. `grid` is the config's `tuning.grid`."""

    method = "pamacro"

    def __init__(
        self,
        points: int = 20,
        grid: str | Mapping[str, Sequence[float]] = "default",
        objective: Objective = "anchored",
        cv: int = 5,
        seed: int = 1,
        threads: int = 1,
    ) -> None:
        super().__init__(points, cv, seed, threads)
        self.grid, self.objective = grid, objective

    @property
    def penalties_(self) -> Penalties:
        self._require_fit()
        return Penalties.of(self.diagnostics_)


class PaMACROPlus(Tuned):
    """`pamacro_plus`, the stack of linear models over all views; see docs/comparisons.md."""

    method = "pamacro_plus"


class Baseline(Tuned):
    """Any method by its name in the config's `methods`."""

    def __init__(
        self, method: str = "elastic_net", points: int = 20, cv: int = 5, seed: int = 1, threads: int = 1
    ) -> None:
        super().__init__(points, cv, seed, threads)
        self.method = method


def outer_folds(cohort: Cohort, outer: int = 5, repeats: int = 1, seed: int = 1) -> list[tuple[Array, Array]]:
    """The workflow's training and test rows, for scikit-learn's `cv`: stratified, with families whole."""
    cohort = with_families(Study(cohort), outer).cohort
    return [(f.train, f.test) for f in nested_folds(cohort, outer, 2, repeats, seed).values() if f.repeat]


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, which searches hand out, as those of a config."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return np.asarray(value).tolist()
