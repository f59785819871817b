"""Choosing Pa-MACRO's penalties on the inner folds, each by the held-out fit of the terms that it governs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold, Split
from pamacro.data.preprocessing import Design, Training
from pamacro.features import Array
from pamacro.methods.fitted import Fitted
from pamacro.methods.nested import Search, tuning_rows
from pamacro.methods.pamacro.fit import fit_pamacro, predictor_of
from pamacro.model.blocks import Fit
from pamacro.model.problem import PATHWAY, PQTL, Problem, term_loss
from pamacro.model.settings import Settings
from pamacro.model.solver import solve

# Inner fits are only compared, by losses whose sampling error is hundreds of times this residual.
INNER = {"tolerance": 1e-3, "max_iterations": 20_000}
CRITERIA = ("pathogenesis", "outcomes")  # terms 1 and 2 choose for U, Q and V; terms 4 and 5 for W


@dataclass
class InnerFold:
    study: Study
    split: Split
    settings: Settings

    @cached_property
    def training(self) -> Training:
        return Training.of(self.study.training(self.split[0]))

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.training.design, self.training.unlabelled, replace(self.settings, **INNER))  # type: ignore[arg-type]

    @cached_property
    def held_out(self) -> Design:
        return self.training.preprocessing.apply(self.study.cohort.take(self.split[1]))

    def judge(self, fits: Sequence[Fit]) -> Array:
        """Fits × (the two criteria's held-out losses, and 1 if the fit converged)."""
        rows = []
        for fit in fits:
            pathogenesis = sum(self._term_loss(fit, term) for term in self._projections)
            outcomes = self.held_out.loss(predictor_of(self.problem, fit).outputs(self.held_out))
            rows.append((pathogenesis, outcomes, fit.status == "converged"))
        return np.array(rows)

    @cached_property
    def _projections(self) -> dict[str, tuple[Array, Array]]:
        """What each term projects out: the held-out columns, and the map to their coefficients."""
        projections = {}
        terms = {column.term for view in self.problem.columns.values() for column in view}
        for term in sorted(terms & {PATHWAY, PQTL}):
            exposures = term == PATHWAY and self.settings.objective == "anchored"
            held, own = (
                np.hstack([d.basis, d.exposures][: 1 + exposures])
                for d in (self.held_out, self.problem.design)
            )
            projections[term] = held, np.linalg.pinv(own, rcond=1e-6)
        return projections

    def _term_loss(self, fit: Fit, term: str) -> float:
        problem, members = self.problem, []
        held, regression = self._projections[term]
        for view, block in fit.blocks.items():
            for column, values in zip(problem.columns[view], block.values, strict=False):
                if column.term == term:
                    features, weights = block.features[values != 0], values[values != 0]
                    score, own = (
                        problem.raw(view, features, d) @ weights for d in (self.held_out, problem.design)
                    )
                    if column.target is not None:
                        severity = self.held_out.severity - held @ (regression @ problem.design.severity)
                        column = replace(column, target=problem.tie * severity)
                    members.append((column, score - held @ (regression @ own)))
        return term_loss(1.0, members)


def refit(study: Study, fold: Fold, search: Search, judged: Array, **switches: Any) -> Fitted:
    """Fit the fold's training subjects at the penalties that `judged` (folds × points × 3) favours."""
    grid, settings = search.grid, Settings(search.objective, trace=True, **switches)
    losses, converged = judged[:, :, :2].mean(axis=0), judged[:, :, 2].mean(axis=0)
    best = [int(np.lexsort((losses[:, k], -converged))[0]) for k in range(len(CRITERIA))]
    if not losses[:, 0].any():  # there are no pathogenesis terms
        best[0] = best[1]
    for_imaging = {name: value for name, value in asdict(grid[best[1]]).items() if name.startswith("imaging")}
    training, chosen = Training.of(study.training(fold.train)), replace(grid[best[0]], **for_imaging)
    fitted = fit_pamacro(training, chosen, settings, search.threads)
    points = [{"converged_share": share, **asdict(p)} for share, p in zip(converged, grid, strict=True)]
    rows = []
    for criterion, loss, point in zip(CRITERIA, losses.T, best, strict=True):
        if loss.any():
            rows += tuning_rows(criterion, points, loss, point)
    return replace(fitted, tuning=rows)


def fit_tuned(study: Study, fold: Fold, search: Search, **switches: Any) -> Fitted:
    """Tune and refit in one process, to the result of the workflow's jobs. `switches` are `Settings`."""
    inner_folds = (InnerFold(study, split, Settings(search.objective, **switches)) for split in fold.inner)
    judged = [inner.judge(solve(inner.problem, search.grid, search.threads)) for inner in inner_folds]
    return refit(study, fold, search, np.array(judged), **switches)
