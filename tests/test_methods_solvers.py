"""The methods' solvers against independent ones: R's PMA, CVXPY, statsmodels and exact enumeration."""

import shutil
import subprocess

import cvxpy as cp
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from pamacro.data.preprocessing import Training
from pamacro.methods.cca.canonical import ADASMCCA, RELPMDCCA, SMCCA, ascend, bounded_update
from pamacro.methods.cca.fit import find_components
from pamacro.methods.nested import view_columns
from pamacro.methods.net_paths import linear_path, multinomial_path
from pamacro.methods.outcome_models import multinomial
from pamacro.methods.plus import additive
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

VIEWS = ("snp", "protein", "imaging")
MULTI_CCA = """
views <- lapply(c("snp", "protein", "imaging"), function(name) as.matrix(read.table(name)))
bounds <- as.matrix(read.table("bounds"))
for (k in seq_len(nrow(bounds))) {
  fit <- PMA::MultiCCA(views, penalty = bounds[k, ], niter = 500, trace = FALSE, standardize = FALSE)
  cat(unlist(fit$ws), "\\n")
}
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript with PMA")
def test_smcca_matches_pma(tmp_path):
    design = Training.of(simulate(Recipe(snps=1500, unlabelled=0), 1).study).design
    densities = {view: np.array([0.4, 0.6, 0.8]) for view in VIEWS}
    found = find_components(SMCCA, design, densities, np.zeros(3, int), threads=1)
    for view, columns in view_columns(design, found.snps).items():
        np.savetxt(tmp_path / view, columns)
    np.savetxt(tmp_path / "bounds", np.column_stack([found.levels[view] for view in VIEWS]))
    (tmp_path / "fit.R").write_text(MULTI_CCA)
    done = subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, capture_output=True, text=True, check=True)
    theirs = np.split(np.loadtxt(done.stdout.splitlines()), np.cumsum([len(found.snps), 146]), axis=1)
    agreement = [
        abs(np.corrcoef(ours, reference)[0, 1])
        for view, references in zip(VIEWS, theirs, strict=True)
        for ours, reference in zip(found.weights[view], references, strict=True)
    ]
    print(np.round(agreement, 5))
    assert min(agreement) >= 0.99


@given(seed=st.integers(0, 1000), size=st.integers(1, 30), density=st.floats(0, 1), ties=st.booleans())
def test_bounded_update_is_the_constrained_maximum(seed, size, density, ties):
    gradient, bound = np.random.default_rng(seed).standard_normal(size), size ** (density / 2)
    gradient = gradient.round() if ties else gradient
    [ours] = bounded_update(np.eye(size), gradient[None], np.zeros((1, size)), np.array([bound]))
    w = cp.Variable(size)
    best = cp.Problem(cp.Maximize(gradient @ w), [cp.norm2(w) <= 1, cp.norm1(w) <= bound]).solve()
    assert np.linalg.norm(ours) <= 1 + 1e-9
    assert np.abs(ours).sum() <= bound + 1e-9
    assert gradient @ ours == pytest.approx(best, abs=1e-5)


def ascended(variant, level):
    """Three views that share a factor on very different scales, and their weights."""
    rng = np.random.default_rng(0)
    factor = rng.standard_normal(60)
    views = [
        rng.standard_normal((p, 60)) + np.outer(np.arange(p) < k, factor)
        for p, k in [(80, 2), (20, 5), (30, 25)]
    ]
    views = [view - view.mean(axis=1, keepdims=True) for view in views]
    starts = [np.ones((1, len(view))) / view.sum(axis=0).std() for view in views]
    weights, converged = ascend(variant, views, starts, [np.array([level])] * 3, tolerance=1e-8)
    assert converged.all()
    return views, [w[0] for w in weights], [w[0] @ view for w, view in zip(weights, views, strict=True)]


def test_no_view_can_raise_the_reweighted_objective_of_adasmcca():
    views, weights, scores = ascended(ADASMCCA, 3.0)
    for k, view in enumerate(views):
        w = cp.Variable(len(view))
        pairs = [s / np.linalg.norm(s) / np.linalg.norm(scores[k]) for j, s in enumerate(scores) if j != k]
        cp.Problem(cp.Maximize(w @ view @ sum(pairs)), [cp.norm2(w) <= 1, cp.norm1(w) <= 3]).solve()
        np.testing.assert_allclose(weights[k], w.value, atol=1e-3)
    assert np.abs(weights[1] - ascended(SMCCA, 3.0)[1][1]).max() > 0.01


def test_no_view_can_raise_the_objective_of_relpmdcca():
    views, weights, scores = ascended(RELPMDCCA, 0.2)
    for k, view in enumerate(views):
        w = cp.Variable(len(view))
        objective = w @ view @ (sum(scores) - scores[k]) / 60 - 0.2 * cp.norm1(w)
        cp.Problem(cp.Maximize(objective), [cp.norm2(w @ view) <= np.sqrt(60)]).solve()
        np.testing.assert_allclose(weights[k], w.value, atol=1e-3)
        assert 0 < np.count_nonzero(weights[k]) < len(view)


@pytest.fixture(scope="module")
def regression():
    rng = np.random.default_rng(0)
    basis = np.column_stack([np.ones(120), rng.standard_normal(120)])
    features = rng.standard_normal((120, 150)) + 0.5 * basis[:, 1:]
    return basis, features, basis[:, 1] + features[:, :3].sum(axis=1) + 2 * rng.standard_normal(120)


def net_penalty(w, penalty, ratio):
    return penalty * (ratio * cp.sum(cp.abs(w)) + (1 - ratio) * cp.sum_squares(w) / 2)


def test_linear_net_leaves_covariates_unpenalised(regression):
    basis, features, target = regression
    *_, ours = linear_path(basis, features, target, np.array([0.6, 0.1]), 0.5)
    b, w = cp.Variable(2), cp.Variable(150)
    loss = cp.sum_squares(target - basis @ b - features @ w) / 240
    cp.Problem(cp.Minimize(loss + net_penalty(w, 0.1, 0.5))).solve()
    assert ours.converged
    np.testing.assert_allclose(
        np.append(ours.covariates, ours.weights), np.append(b.value, w.value), atol=5e-3
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_multinomial_net_reaches_the_optimum(regression, classes):
    basis, features, target = regression
    diagnosis = np.argsort(np.argsort(target)) * classes // 120
    *_, ours = multinomial_path(basis, features, diagnosis, classes, np.array([0.15, 0.07]), 0.7)
    b, w = cp.Variable((2, classes)), cp.Variable((150, classes))
    logits = basis @ b + features @ w
    loss = (
        cp.sum(cp.log_sum_exp(logits, axis=1)) - cp.sum(cp.multiply(np.eye(classes)[diagnosis], logits))
    ) / 120
    objective = loss + net_penalty(w, 0.07, 0.7)
    best = cp.Problem(cp.Minimize(objective), [w[:, 0] == 0] if classes == 2 else []).solve(
        "CLARABEL", canon_backend="SCIPY"
    )
    b.value, w.value = ours.covariates, ours.weights
    assert ours.converged
    assert objective.value == pytest.approx(best, abs=2e-4)


def test_multinomial_matches_statsmodels_on_the_known_diagnoses(regression):
    basis, _, target = regression
    diagnosis = np.where(np.arange(120) % 7, np.digitize(target, [-1, 1]), -1)
    reference = sm.MNLogit(diagnosis[diagnosis >= 0], basis[diagnosis >= 0]).fit(disp=False)
    ours = softmax(basis @ multinomial(basis, diagnosis, 3, np.full(2, 1e-8)), axis=1)
    np.testing.assert_allclose(ours, reference.predict(basis), atol=1e-4)


def test_sampler_finds_the_posterior_mean_that_enumeration_gives(monkeypatch):
    monkeypatch.setattr(additive, "EFFECTS", 2)
    rng = np.random.default_rng(0)
    x = rng.standard_normal((25, 4)) + rng.standard_normal((25, 1))
    y, prior = 0.5 * x[:, 0] + 0.3 * x[:, 3] + rng.standard_normal(25), np.array([0.2, 0.5, 0.3])
    # Each option is a prior probability and the variances of the four coefficients. The view is one column.
    effects = [(1, np.zeros(4))] + [
        (prior[j] / 4, v * np.eye(4)[j]) for j in range(3) for v in additive.EFFECT_VARIANCES
    ]
    views = [(1, np.zeros(4))] + [
        (0.1, h / np.mean(x[:, 3] ** 2) * np.eye(4)[3]) for h in additive.VIEW_VARIANCES
    ]
    evidence, means = [], []
    for chance, variances in (
        (p * q * r, a + b + c) for p, a in effects for q, b in effects for r, c in views
    ):
        covariance = np.eye(25) + x * variances @ x.T
        solved = np.linalg.solve(covariance, y)
        evidence.append(np.log(chance) - np.linalg.slogdet(covariance)[1] / 2 - 25 / 2 * np.log(y @ solved))
        means.append(variances * (solved @ x))
    parts = [additive.SingleEffects(x[:, :3], prior), additive.DenseView(x[:, 3:])]
    sampled = np.hstack([mean for mean, _ in additive.sample(np.tile(y, (100, 1)), parts, 25, rng, 400)])
    np.testing.assert_allclose(
        sampled.mean(axis=0), np.exp(evidence - logsumexp(evidence)) @ means, atol=5e-3
    )


def test_draws_do_not_depend_on_the_signs_of_eigenvectors(monkeypatch):
    columns, eigh = np.random.default_rng(0).normal(size=(30, 8)), np.linalg.eigh

    def draw():
        return (
            additive.DenseView(columns).draw(5 * columns.T[:2], np.ones(2), np.random.default_rng(1)).fitted
        )

    expected = draw()
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: (eigh(matrix)[0], -eigh(matrix)[1]))
    assert expected.any()
    np.testing.assert_allclose(draw(), expected)
