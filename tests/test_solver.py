"""The solver against the objective written out again in CVXPY, and against scikit-learn."""

from copy import deepcopy
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import Lasso, LogisticRegression, MultiTaskLasso, Ridge

from pamacro.data.cohort import Study
from pamacro.data.preprocessing import Training
from pamacro.features import Table
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.model import kernels, solver
from pamacro.model.blocks import WorkingSets
from pamacro.model.problem import BLOCKS, Problem
from pamacro.model.scan import strongest_pairs
from pamacro.model.settings import Penalties, Settings
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

SMALL = Recipe(
    subjects=70, unlabelled=40, snps=90, chromosomes=3, proteins=9, regions=8, exposures=3, affected_regions=3
)
FUSED = Penalties(snp=0.35, gxe=0.4, pqtl=0.8, snp_fused_share=0.6, snp_group_share=0.1)


def awkward_training(seed):
    """With covariates, missing proteins, and subjects who lack a score or the diagnosis."""
    study = simulate(replace(SMALL, missing_rate=0.05), seed).study
    cohort, rng = study.cohort, np.random.default_rng(seed)
    cohort.scores.values[:6, 1] = np.nan
    cohort.diagnosis[4:9] = -1
    covariates = Table(cohort.views["imaging"].values[:, :2] + rng.normal(size=(70, 2)), ("a", "b"))
    return Training.of(Study(cohort.replace(covariates=covariates), study.unlabelled))


def oracle(training, objective, p, values, free_view=None):
    """The objective at `values` (view → features × columns), minimised over one view if that is named."""
    d, other = training.design, training.unlabelled[0]
    n, anchored, everything = len(d), objective == "anchored", np.arange(len(d.snps))
    variables = dict(values)
    if free_view:
        variables[free_view] = cp.Variable(values[free_view].shape)
    u, q, v, w = (cp.Constant(0) + variables[view] for view in BLOCKS)

    def projector(*columns):
        return np.eye(n) - np.hstack(columns) @ np.linalg.pinv(np.hstack(columns))

    project = projector(d.basis, d.exposures) if anchored else projector(d.basis)
    x, covariates = d.snps.columns(everything), d.basis.shape[1]
    interactions = (x[:, :, None] * d.exposures[:, None, :]).reshape(n, -1)
    constraints = []

    def loss(*scores):
        """½‖Σ scores‖², each a (matrix, coefficients, held at unit variance), expanded to stay convex."""
        total = 0
        for k, (matrix, coefficients, held) in enumerate(scores):
            score = matrix / np.sqrt(len(matrix)) @ coefficients
            total += 0.5 if held else cp.sum_squares(score) / 2
            if held and not score.is_constant():
                constraints.append(cp.norm(score) <= 1)
            total += sum(score @ (m / np.sqrt(len(m)) @ c) for m, c, _ in scores[:k])
        return total

    imaging = (-project @ d.imaging, w[covariates:, 0], True)
    total = loss(
        (project @ x, u[:, 0], not anchored),
        (project @ interactions, q[:, 0], False),
        (project @ d.omics, v[:, 0], not anchored),
        imaging,
    )
    total += anchored * loss(imaging, (project @ d.severity[:, None], cp.Constant(np.ones(1)), False))
    total += p.pqtl * loss((projector(d.basis) @ x, u[:, 1], not anchored), (-d.omics, v[:, 1], True))
    unlabelled = loss((other.snps.columns(everything), u[:, 2], not anchored), (-other.omics, v[:, 2], True))
    total += p.pqtl_unlabelled * np.sqrt(len(other) / n) * unlabelled
    outputs, known = np.hstack([d.basis, d.imaging]) @ w[:, 1:], d.diagnosis >= 0
    total += cp.sum_squares(cp.multiply(np.isfinite(d.scores), outputs[:, :3] - np.nan_to_num(d.scores))) / (
        2 * n
    )
    logits = outputs[known, 3:]
    total += (
        cp.sum(cp.log_sum_exp(logits, axis=1)) - cp.sum(cp.multiply(np.eye(3)[d.diagnosis[known]], logits))
    ) / n

    def sparse(b, level, group=0.0, fused=0.0):
        value = (1 - group - fused) * cp.sum(cp.abs(b)) + group * cp.sum(cp.norm(b, axis=1))
        for chromosome in np.unique(d.snps.chromosome) if fused else ():
            padded = cp.vstack([np.zeros((1, 3)), b[d.snps.chromosome == chromosome], np.zeros((1, 3))])
            value += fused / 2 * cp.sum(cp.norm(cp.hstack([padded[:-1], padded[1:]]), axis=1))
        return level * np.sqrt(2 * np.log(b.shape[0]) / n) * value

    total += sparse(u, p.snp, p.snp_group_share, p.snp_fused_share) + sparse(q, p.gxe)
    total += sparse(v, p.protein, p.protein_group_share) + sparse(
        w[covariates:], p.imaging, p.imaging_group_share
    )
    return cp.Problem(cp.Minimize(total), constraints).solve(solver="CLARABEL") if free_view else total.value


def all_features(problem):
    return {view: np.arange(problem.sizes[view] + problem.free * (view == "imaging")) for view in BLOCKS}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("objective", ["anchored", "paper"])
@pytest.mark.parametrize("penalties", [Penalties(), FUSED], ids=["default", "fused"])
def test_each_block_update_matches_cvxpy(objective, penalties):
    training = awkward_training(3)
    problem = Problem(training.design, training.unlabelled, Settings(objective))
    [fit] = solver.begin(problem, [penalties], strongest_pairs(problem, range(90)))
    sets = WorkingSets(problem, fit, all_features(problem))
    for view in BLOCKS:
        best = oracle(training, objective, penalties, {v: b.values.T for v, b in sets.blocks.items()}, view)
        sets.update(view, 1e-9, 100_000, reduction=0.0)
        reached = oracle(training, objective, penalties, {v: b.values.T for v, b in sets.blocks.items()})
        assert reached == pytest.approx(best, abs=1e-6), view
        assert sets.objective() == pytest.approx(reached, abs=1e-10)
        assert all(
            np.mean(s**2) <= 1 + 1e-9
            for s, c in zip(sets.blocks[view].scores, problem.columns[view], strict=True)
            if c.constrained
        )
    if penalties is FUSED:
        active = sets.blocks["snp"].values.any(axis=0)
        assert (active[:-2] & active[1:-1] & active[2:]).any(), "the case should hold a run of linked SNPs"
        assert not active.all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("objective", ["anchored", "paper"])
def test_no_block_can_improve_a_converged_fit(objective):
    training = awkward_training(5)
    problem = Problem(training.design, training.unlabelled, Settings(objective))
    [fit] = solver.solve(problem, [FUSED])
    values = {view: fit.blocks[view].on(features).T for view, features in all_features(problem).items()}
    assert fit.status == "converged"
    for view in BLOCKS:
        assert oracle(training, objective, FUSED, values, view) == pytest.approx(
            WorkingSets(problem, fit).objective(), abs=1e-6
        ), view


@given(st.integers(0, 10**6), st.sampled_from(["anchored", "paper"]), st.floats(0.3, 1.2), st.floats(0, 0.9))
def test_the_objective_never_rises(seed, objective, level, fused):
    training = awkward_training(seed)
    problem = Problem(training.design, training.unlabelled, Settings(objective, trace=True))
    penalties = Penalties(snp=level, protein=level / 2, snp_fused_share=fused, snp_group_share=0.1)
    [fit] = solver.begin(problem, [penalties], strongest_pairs(problem, range(90)))
    sets = WorkingSets(problem, deepcopy(fit), all_features(problem))
    values = [sets.objective()]
    for view in BLOCKS * 8:
        sets.update(view, 1e-8, 10_000)
        values.append(sets.objective())
    solver.finish(problem, [fit])
    assert np.diff(values).max() <= 1e-12
    assert np.diff([values[0], *(row[1] for row in fit.trace)]).max() <= 1e-12
    assert fit.status in ("converged", "saturated")


@pytest.mark.parametrize("seed", range(4))
def test_the_stored_residual_covers_every_snp_and_interaction(seed):
    training = Training.of(
        simulate(Recipe(subjects=150, snps=600, exposures=3, proteins=40, regions=30), seed).study
    )
    problem = Problem(training.design, training.unlabelled, Settings())
    [fit] = solver.solve(problem, [replace(FUSED, snp=0.5)])
    sets = WorkingSets(problem, fit, all_features(problem))
    residual = max(sets.update(view, 1e-6, 0)[0] for view in BLOCKS)
    assert fit.status == "converged"
    assert residual == pytest.approx(fit.residual, abs=1e-8)
    assert residual <= 1e-6


def test_a_run_of_snps_enters_where_no_single_one_would():
    def moved(z):
        linked = np.arange(z.shape[1]) < z.shape[1] - 1
        kernels.prox(z, kernels.Norms(0.0, 0.0, 1.0, 0.0, 0, linked), 1.0)
        return z

    assert not moved(np.array([[0, 1.9, 0]])).any()
    assert moved(np.full((1, 8), 1.9)).all()


@given(st.floats(-800, 0))
def test_the_kernels_exponential_is_exact(x):
    assert kernels._exp(x) == pytest.approx(np.exp(x), abs=1e-14)


@pytest.fixture(scope="module")
def imaging_only():
    cohort = simulate(replace(SMALL, subjects=120, regions=25), 1).study.cohort.without("snp", "protein")
    return cohort, 0.3 * np.sqrt(2 * np.log(25) / 120)


@pytest.mark.parametrize("kind", ["lasso", "multitask", "ridge"])
def test_term_4_alone_matches_scikit_learn(imaging_only, kind):
    cohort, alpha = imaging_only
    penalties, peer = {
        "lasso": (Penalties(imaging=0.3, imaging_group_share=0), Lasso(alpha, tol=1e-12)),
        "multitask": (Penalties(imaging=0.3, imaging_group_share=1), MultiTaskLasso(alpha, tol=1e-12)),
        "ridge": (Penalties(imaging=0, imaging_ridge=0.5), Ridge(0.5 * 120)),
    }[kind]
    training = Training.of(Study(cohort.without("diagnosis")))
    ours = fit_pamacro(training, penalties).predictor.coefficients["imaging"]
    theirs = peer.fit(training.design.imaging, training.design.scores).coef_.T
    np.testing.assert_allclose(ours, theirs, atol=2e-5)
    np.testing.assert_array_equal(ours == 0, theirs == 0)


def test_term_5_alone_matches_scikit_learn(imaging_only):
    cohort, alpha = imaging_only
    training = Training.of(Study(cohort.without("scores")))
    design = training.design
    ours = fit_pamacro(training, Penalties(imaging=0.3, imaging_group_share=0)).predictor.outputs(design)
    peer = LogisticRegression(
        C=1 / (120 * alpha), l1_ratio=1, solver="saga", tol=1e-10, max_iter=20_000, random_state=0
    )
    theirs = peer.fit(design.imaging, design.diagnosis).predict_proba(design.imaging)
    np.testing.assert_allclose(softmax(ours, axis=1), theirs, atol=1e-4)


def test_a_fit_that_stops_early_says_so():
    training = awkward_training(1)
    assert (
        fit_pamacro(training, settings=Settings(max_iterations=30)).diagnostics["status"]
        == "out_of_iterations"
    )
    wide = Training.of(simulate(Recipe(subjects=60, unlabelled=0, snps=2000), 1).study)
    diagnostics = fit_pamacro(
        wide, Penalties(snp=1e-4, gxe=1e-4, snp_fused_share=0.9, snp_group_share=0.1)
    ).diagnostics
    assert not diagnostics["converged"]
