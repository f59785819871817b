"""Algorithm 1 on working sets: the state of a fit, and the alternation over U, Q, V and W."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import softmax

from pamacro.features import Array
from pamacro.model import kernels
from pamacro.model.problem import Column, Problem, term_loss
from pamacro.model.settings import Penalties

REDUCTION = 0.1  # of its residual that a block update aims at; the other blocks will move again anyway


@dataclass
class Coefficients:
    """One of U, Q, V and W. Every feature that is not listed is zero."""

    features: Array  # ascending
    values: Array  # columns × features
    curvature: Array  # per quadratic column: its term's weight, or the multiplier of its constraint

    def on(self, features: Array) -> Array:
        """The values on ascending `features`, which include these."""
        values = np.zeros((len(self.values), len(features)))
        values[:, np.searchsorted(features, self.features)] = self.values
        return values


@dataclass
class Fit:
    """A fit between rounds: small, and all that one job hands to the next."""

    penalties: Penalties
    blocks: dict[str, Coefficients]
    rounds: int = 0
    iterations: int = 0
    residual: float = np.inf
    status: str = "running"  # then converged, saturated or out_of_iterations
    trace: list[tuple[int, float, float]] = field(default_factory=list)  # iterations, objective, residual


class Block:
    """A view's coefficients on a working set, with the data that they multiply."""

    def __init__(
        self, problem: Problem, penalties: Penalties, view: str, start: Coefficients, more: Array
    ) -> None:
        self.problem, self.view, self.columns = problem, view, problem.columns[view]
        self.features = np.union1d(start.features, more)
        self.values, self.curvature = start.on(self.features), start.curvature.copy()
        self.norms = problem.norms(view, self.features, penalties)
        self.matrices = problem.matrices(view, self.features)
        self.rescore()

    def rescore(self) -> None:
        self.scores = [matrix @ values for matrix, values in zip(self.matrices, self.values, strict=False)]

    @cached_property
    def smooth(self) -> kernels.Smooth:
        distinct = {id(matrix): matrix for matrix in self.matrices}
        grams = np.empty((len(distinct), len(self.features), len(self.features)))
        for gram, matrix in zip(grams, distinct.values(), strict=True):
            np.divide(matrix.T @ matrix, len(matrix), out=gram)
        classes = self.problem.classes(self.view)
        return kernels.Smooth(
            grams,
            gram_of=np.array([list(distinct).index(id(matrix)) for matrix in self.matrices], np.int64),
            linear=np.zeros((len(self.columns), len(self.features))),
            constrained=np.array([column.constrained for column in self.columns], bool),
            design=np.ascontiguousarray(self.problem.predictors[:, self.features].T)
            if classes
            else np.zeros((0, 0)),
            labels=np.array(self.problem.design.diagnosis if classes else [], np.int64),
        )

    def probabilities(self) -> Array:
        return softmax(self.problem.predictors[:, self.features] @ self.values[len(self.columns) :].T, axis=1)

    def coefficients(self) -> Coefficients:
        kept = self.values.any(axis=0) | (self.features < self.norms.free)
        return Coefficients(self.features[kept], self.values[:, kept], self.curvature.copy())


class WorkingSets:
    """All blocks of a fit, on its active features and the `more` that are offered."""

    def __init__(self, problem: Problem, fit: Fit, more: dict[str, Array] | None = None) -> None:
        self.problem, self.penalties = problem, fit.penalties
        self.blocks: dict[str, Block] = {}
        self.terms: dict[str, list[tuple[str, int, Column]]] = {}
        for view, start in fit.blocks.items():
            self.blocks[view] = Block(
                problem, fit.penalties, view, start, (more or {}).get(view, start.features)
            )
            for k, column in enumerate(problem.columns[view]):
                self.terms.setdefault(column.term, []).append((view, k, column))

    def extend(self, view: str, more: Array) -> None:
        self.blocks[view] = Block(self.problem, self.penalties, view, self.blocks[view].coefficients(), more)

    def pull(self, view: str, column: Column) -> Array:
        """The vector that the rest of its term draws a column's score towards."""
        if len(self.terms[column.term]) == 1 and column.target is not None:
            return column.target
        weight = -column.sign * self.problem.weight(column.term, self.penalties)
        pulls = [
            weight * c.sign * self.blocks[v].scores[k] for v, k, c in self.terms[column.term] if v != view
        ]
        if column.target is not None:
            pulls.append(column.target)
        return sum(pulls[1:], pulls[0])

    def sides(self, view: str) -> list[Array]:
        """Per column, the r for which any feature a has the descent direction aᵀr / n."""
        block = self.blocks[view]
        sides = [
            self.pull(view, c) - block.curvature[k] * block.scores[k] for k, c in enumerate(block.columns)
        ]
        if classes := self.problem.classes(view):
            labels = self.problem.design.diagnosis[:, None]
            sides += list((((labels == np.arange(classes)) - block.probabilities()) * (labels >= 0)).T)
        return sides

    def update(
        self, view: str, tolerance: float, budget: int, reduction: float = REDUCTION
    ) -> tuple[float, int]:
        """One of lines 3–6. Returns the block's residual beforehand, and the iterations spent."""
        block = self.blocks[view]
        for linear, column, matrix in zip(block.smooth.linear, block.columns, block.matrices, strict=True):
            np.divide(self.pull(view, column) @ matrix, len(matrix), out=linear)
        residual, spent = kernels.update(
            block.values, block.smooth, block.norms, block.curvature, tolerance, reduction, budget
        )
        if spent:
            block.rescore()
        return residual, spent

    def alternate(self, fit: Fit, tolerance: float) -> None:
        """Lines 2–7 on `fit`, until a whole sweep finds nothing to do."""
        settings, before = self.problem.settings, -1
        while fit.iterations > before:
            fit.residual, before = 0.0, fit.iterations
            objective = self.objective() if settings.trace else None
            for view in self.blocks:
                residual, spent = self.update(view, tolerance, settings.max_iterations - fit.iterations)
                fit.residual, fit.iterations = max(fit.residual, residual), fit.iterations + spent
            if objective is not None:
                fit.trace.append((before, objective, fit.residual))
        fit.blocks = {view: block.coefficients() for view, block in self.blocks.items()}

    def objective(self) -> float:
        value = self.problem.constant + sum(kernels.penalty(b.values, b.norms) for b in self.blocks.values())
        for term, members in self.terms.items():
            scores = [(column, self.blocks[view].scores[k]) for view, k, column in members]
            value += term_loss(self.problem.weight(term, self.penalties), scores)
        labels = self.problem.design.diagnosis
        if len(known := np.flatnonzero(labels >= 0)):
            value -= np.log(self.blocks["imaging"].probabilities()[known, labels[known]]).sum() / len(labels)
        return float(value)
