"""Rounds of scanning and solving, from a deterministic start to optimality over all features.

A workflow runs the first rounds as separate jobs and a library call runs them all in `finish`.
The sequence of rounds is the same either way.
"""

from collections.abc import Sequence

import numpy as np

from pamacro.data.preprocessing import inverse_sd, residualise
from pamacro.features import Array
from pamacro.model.blocks import Coefficients, Fit, WorkingSets
from pamacro.model.problem import PATHWAY, UNLABELLED, Problem
from pamacro.model.scan import NO_FEATURES, Nominees, Pair, scan_genome, scan_table, strongest_pairs
from pamacro.model.settings import Penalties

EARLY_TOLERANCES = (1e-2, 1e-3)  # of the first rounds, whose working sets are still changing
START_REGIONS = 200
MAX_ACTIVE = 4000  # features of one view; their Gram matrices then take 400 MB
MAX_ROUNDS = 50


def begin(problem: Problem, grid: Sequence[Penalties], pairs: dict[str, Pair]) -> list[Fit]:
    """Solve round zero. w₁ starts from the outcomes, and v₂ and v₃ at their strongest SNP–protein pair."""
    starts = {("protein", term): (np.array([protein]), np.ones(1)) for term, (_, _, protein) in pairs.items()}
    if problem.sizes["snp"] or problem.sizes["protein"]:
        starts["imaging", PATHWAY] = _severity_regions(problem)
    snps = np.array([snp for _, snp, _ in pairs.values()], np.int64)
    fits = [
        Fit(penalties, {view: _zero(problem, view, penalties) for view in problem.columns})
        for penalties in grid
    ]
    for fit in fits:
        _start_empty_columns(problem, fit, starts)
        if problem.tie:  # untied, term 1 would leave the outcomes for whatever proteins and imaging share
            _solve(problem, fit, {"snp": snps})
        # Zero is absorbing, and no term should be given up before the genome has been seen.
        if "snp" in problem.columns:
            _start_empty_columns(problem, fit, starts)
        fit.rounds, fit.trace = 1, []
    return fits


def advance(problem: Problem, fit: Fit, nominees: dict[str, Nominees]) -> None:
    """One round: either certify the fit, given the genome's nominees, or solve it with them."""
    before, tolerance = fit.iterations, problem.settings.tolerance
    _solve(problem, fit, {view: found.features for view, found in nominees.items()})
    certified = fit.iterations == before and all(found.complete(tolerance) for found in nominees.values())
    if (certified or not nominees) and fit.residual <= tolerance:
        fit.status = "converged"
    elif _saturated(problem, fit.blocks):
        fit.status = "saturated"
    elif fit.iterations >= problem.settings.max_iterations or fit.rounds >= MAX_ROUNDS:
        fit.status = "out_of_iterations"
    fit.rounds += 1


def finish(problem: Problem, fits: Sequence[Fit], threads: int = 1) -> None:
    """Stream the whole genome, one pass for all the fits, until none is left running."""
    genome = range(problem.sizes["snp"])
    while running := [fit for fit in fits if fit.status == "running"]:
        for fit, nominees in zip(running, scan_genome(problem, running, genome, threads), strict=True):
            advance(problem, fit, nominees)


def solve(problem: Problem, grid: Sequence[Penalties], threads: int = 1) -> list[Fit]:
    fits = begin(problem, grid, strongest_pairs(problem, range(problem.sizes["snp"]), threads))
    finish(problem, fits, threads)
    return fits


def _solve(problem: Problem, fit: Fit, offered: dict[str, Array]) -> None:
    """Solve over the active and offered SNPs and interactions, and over all proteins and regions."""
    early = EARLY_TOLERANCES[fit.rounds] if fit.rounds < len(EARLY_TOLERANCES) else 0
    sets, tables = WorkingSets(problem, fit, offered), [v for v in ("protein", "imaging") if v in fit.blocks]
    wanted = {view: scan_table(sets, fit, view) for view in tables}
    while True:
        for view, found in wanted.items():
            sets.extend(view, found.features)
        before = fit.iterations
        sets.alternate(fit, max(problem.settings.tolerance, early))
        if fit.iterations == before or _saturated(problem, fit.blocks):
            return
        wanted = {
            view: found
            for view in tables
            if set((found := scan_table(sets, fit, view)).violators).difference(sets.blocks[view].features)
        }
        if not wanted:
            return


def _saturated(problem: Problem, blocks: dict[str, Coefficients]) -> bool:
    """Whether the penalties are so light that a view holds far more features than there are subjects."""
    subjects = len(problem.design) + sum(map(len, problem.cohorts[UNLABELLED]))
    limit = min(MAX_ACTIVE, max(2 * subjects, 200))
    return any(
        len(block.features) > (MAX_ACTIVE if view == "imaging" else limit) for view, block in blocks.items()
    )


def _zero(problem: Problem, view: str, penalties: Penalties) -> Coefficients:
    """No feature active, and the class intercepts at the class frequencies."""
    columns, classes = problem.columns[view], problem.classes(view)
    features = np.arange(problem.free) if view == "imaging" else NO_FEATURES
    values = np.zeros((len(columns) + classes, len(features)))
    if classes:
        counts = np.bincount(problem.design.diagnosis + 1, minlength=classes + 1)[1:]
        values[-classes:, 0] = np.log(np.maximum(counts / max(counts.sum(), 1), 1e-9))
    return Coefficients(
        features, values, np.array([problem.weight(column.term, penalties) for column in columns])
    )


def _severity_regions(problem: Problem) -> tuple[Array, Array]:
    """A ridge regression of severity on the regions that correlate with it most, at unit variance."""
    imaging, n = problem.design.imaging, len(problem.design)
    covariances = problem.severity @ imaging / n
    regions = np.sort(np.argsort(-np.abs(covariances), kind="stable")[:START_REGIONS])
    projected = residualise(imaging[:, regions], problem.pathway_basis)
    weights = np.linalg.solve(projected.T @ projected / n + 0.5 * np.eye(len(regions)), covariances[regions])
    return regions + problem.free, weights * inverse_sd(np.mean((projected @ weights) ** 2))


def _start_empty_columns(
    problem: Problem, fit: Fit, starts: dict[tuple[str, str], tuple[Array, Array]]
) -> None:
    for (view, term), (features, values) in starts.items():
        block, k = fit.blocks[view], [column.term for column in problem.columns[view]].index(term)
        if not block.values[k].any():
            wider = np.union1d(block.features, features)
            block.features, block.values = wider, block.on(wider)
            block.values[k, np.searchsorted(wider, features)] = values
            block.curvature[k] = problem.weight(term, fit.penalties)
