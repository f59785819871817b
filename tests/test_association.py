"""The mixed model and what is built on it, against dense algebra, statsmodels, PLINK, GEMMA and susieR."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from references import gemma_loco, susie_r
from scipy import optimize, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from pamacro.association import tails
from pamacro.association.axes import Axes
from pamacro.association.exact import exact_tests, solve_tests
from pamacro.association.kinship import WHOLE, DenseKinship, Kinship, StreamedKinship
from pamacro.association.mixed import RandomEffects
from pamacro.association.odds import mixed_log_odds
from pamacro.association.reml import fit_model
from pamacro.association.saddlepoint import tempered
from pamacro.association.scan import scan_genome
from pamacro.association.susie import fine_map
from pamacro.data.genotypes import Genotypes, StandardSnps
from pamacro.io.genotypes.plink import read_genotypes

N, SNPS = 301, 1202


def standard(genotypes, chromosome):
    mean, variance = genotypes.moments(genotypes.counts())
    return StandardSnps(genotypes, mean, variance**-0.5, chromosome)


@pytest.fixture(scope="module")
def families():
    """Sibships of seven, in cages that cut across them. One trait has all three variances, and gaps."""
    rng = np.random.default_rng(1)
    parents = rng.random((N // 7, 2, 2, SNPS)) < rng.uniform(0.2, 0.5, SNPS)
    own = np.repeat(parents, 7, axis=0)
    dosages = np.where(rng.random((N, 2, SNPS)) < 0.5, own[:, :, 0], own[:, :, 1]).sum(axis=1)
    snps = standard(Genotypes.from_dosages(dosages), np.arange(SNPS) * 4 // SNPS)
    x, cages = snps.columns(np.arange(SNPS)), rng.integers(40, size=N)
    basis = np.c_[np.ones(N), rng.standard_normal((N, 2))]
    y = x @ rng.normal(0, SNPS**-0.5, SNPS) + 0.8 * rng.standard_normal(40)[cages] + basis.sum(axis=1)
    y += 0.6 * x[:, 5] + rng.standard_normal(N)
    y[:20] = np.nan
    return snps, x, cages, basis, y


def covariance(x, cages, shares):
    return (
        shares[0] * x @ x.T / x.shape[1]
        + shares[1] * (cages[:, None] == cages)
        + (1 - sum(shares)) * np.eye(len(x))
    )


def plain_model(basis, *traits):
    return fit_model(RandomEffects(None, np.arange(len(basis))), basis, np.array(traits, float))


def one_test(model, feature):
    return exact_tests(model, lambda _: feature[None].astype(float), np.zeros(1, int), np.zeros(1, int))[0]


@pytest.mark.parametrize("threads", [None, 1, 2])
def test_both_kinships_multiply_as_the_matrix_does(families, threads, monkeypatch):
    monkeypatch.setattr("pamacro.association.kinship.CELLS", 30_000)
    snps, x, *_ = families
    given = snps, np.arange(SNPS), np.ones(N, bool)
    kinship = StreamedKinship(*given, threads) if threads else DenseKinship(*given)
    parts = np.array([WHOLE] * 6 + [0, 3])
    vectors = np.random.default_rng(0).standard_normal((len(parts), N))
    for product, vector, part in zip(kinship.times(vectors, parts), vectors, parts, strict=True):
        kept = x[:, snps.chromosome != part]
        np.testing.assert_allclose(product, kept @ (kept.T @ vector) / kept.shape[1], atol=1e-4)


def test_the_shares_are_those_of_exact_reml(families):
    snps, x, cages, basis, y = families
    known = np.isfinite(y)

    def deviance(shares):
        v, b = covariance(x[known], cages[known], shares), basis[known]
        fit = sm.GLS(y[known], b, v).fit()
        return (
            np.linalg.slogdet(v)[1]
            + np.linalg.slogdet(b.T @ np.linalg.solve(v, b))[1]
            + fit.df_resid * np.log(fit.ssr)
        )

    exact = optimize.minimize(deviance, [0.3, 0.2], method="Nelder-Mead", options={"xatol": 1e-3}).x
    effects = RandomEffects(Kinship.of(snps, np.ones(N, bool)), cages)
    model = fit_model(effects, basis, y[None], probes=400)
    assert model.converged.all() and exact.min() > 0.1
    np.testing.assert_allclose(model.shares[0], exact, atol=0.015)
    np.testing.assert_allclose(fit_model(effects, basis, y[None]).shares[0], exact, atol=0.06)


@pytest.mark.parametrize("dense_bytes", [0, 1e9])
def test_the_scan_is_generalised_least_squares_without_the_own_chromosome(families, dense_bytes, monkeypatch):
    monkeypatch.setattr("pamacro.association.kinship.DENSE_BYTES", dense_bytes)
    snps, x, cages, basis, y = families
    model = fit_model(RandomEffects(Kinship.of(snps, np.ones(N, bool)), cages), basis, y[None])
    found, known = scan_genome(model, snps).associations[0], np.isfinite(y)
    order = np.argsort(-np.abs(found.z))
    assert order[0] == 5
    for snp, tolerance in [*((snp, 0.01) for snp in order[:8]), *((snp, 0.2) for snp in order[200::200])]:
        v = covariance(x[known][:, snps.chromosome != snps.chromosome[snp]], cages[known], model.shares[0])
        fit = sm.GLS(y[known], np.c_[basis, x[:, snp] / snps.scale[snp]][known], v).fit()
        assert found.n[snp] == known.sum()
        assert found.effect[snp] == pytest.approx(fit.params[-1], rel=tolerance, abs=0.01 * fit.bse[-1])
        assert found.standard_error[snp] == pytest.approx(fit.bse[-1], rel=tolerance)


@given(st.integers(0, 1000), st.integers(25, 200), st.floats(0, 0.4))
def test_without_random_effects_it_is_least_squares_on_the_measured(seed, n, missing):
    rng = np.random.default_rng(seed)
    basis, (x, y) = np.c_[np.ones(n), rng.standard_normal(n)], rng.standard_normal((2, n))
    y += 0.3 * x + basis[:, 1]
    x[: int(missing * n)], y[-2:] = np.nan, np.nan
    found, fit = (
        one_test(plain_model(np.c_[basis, basis], y), x),
        sm.OLS(y, np.c_[basis, x], missing="drop").fit(),
    )
    assert found.n == fit.nobs
    assert (found.effect, found.standard_error) == pytest.approx((fit.params[-1], fit.bse[-1]))
    assert 0.99 * fit.pvalues[-1] <= tails.p_values(found.z) <= 1.01 * fit.pvalues[-1] ** 0.75


def test_a_feature_or_trait_that_the_covariates_explain_is_not_tested():
    basis = np.c_[np.ones(50), np.arange(50.0) / 50]
    noise = np.random.default_rng(0).standard_normal(50)
    for trait, feature in [(noise, 3 * basis[:, 1]), (3 * basis[:, 1], noise), (noise, np.full(50, np.nan))]:
        assert np.isnan(one_test(plain_model(basis, trait), feature).z)


@pytest.mark.parametrize("carriers, cases", [(8, 20), (30, 10), (150, 10)])
def test_the_saddlepoint_tail_holds_where_the_normal_one_fails(carriers, cases):
    """Against permutations of a rare allele and a skewed trait."""
    rng, n, count = np.random.default_rng(0), 400, 60_000
    x, y = 1.0 * (np.arange(n) < carriers), (np.arange(n) < cases) * rng.uniform(0.5, 1.5, n)
    x, y = stats.zscore(x), stats.zscore(y)
    sums = rng.permuted(np.tile(y.astype(np.float32), (count, 1)), axis=1) @ x / np.sqrt(n)
    z = np.quantile(sums, [0.999])
    tail = stats.norm.sf(tempered(z, x[None], y[None], np.ones((1, n), bool)))[0]
    assert 0.7e-3 < tail < 4e-3
    assert carriers > 100 or stats.norm.sf(z[0]) < 1e-4


@pytest.mark.parametrize("classes", [2, 3])
def test_odds_ratios_are_those_of_logistic_and_ordinal_regression(classes):
    rng, n = np.random.default_rng(classes), 800
    basis, x = np.c_[np.ones(n), rng.standard_normal(n)], rng.binomial(2, 0.1, n).astype(float)
    y = np.digitize(1.2 * x + basis[:, 1] + rng.logistic(size=n), [1.5, 2.5][: classes - 1])
    [(_, solved)] = solve_tests(plain_model(basis, y), lambda _: x[None], np.zeros(1, int), np.zeros(1, int))
    fit = OrderedModel(y, np.c_[x, basis[:, 1]], distr="logit").fit(method="newton", disp=False)
    assert mixed_log_odds(solved)[0] == pytest.approx(
        (fit.params[0], fit.bse[0]), rel=0.05 if classes > 2 else 1e-3
    )


def test_a_feature_that_separates_the_classes_has_no_odds_ratio():
    x = 1.0 * (np.arange(60) < 5)
    model = plain_model(np.ones((60, 1)), np.arange(60) < 30)
    [(_, solved)] = solve_tests(model, lambda _: x[None], np.zeros(1, int), np.zeros(1, int))
    assert np.isnan(mixed_log_odds(solved)).all()


def test_the_cauchy_combination_is_calibrated_on_correlated_tests_and_never_underflows():
    z = np.random.default_rng(0).multivariate_normal(np.zeros(4), 0.6 + 0.4 * np.eye(4), 400_000).T
    weights = np.array([0.7, 0.1, 0.1, 0.1])
    assert np.mean(tails.cauchy(tails.log_p(z), weights) < np.log(1e-3)) == pytest.approx(1e-3, rel=0.25)
    logs = np.array(
        [[-1.0, -0.01, np.nan], [-2000.0, np.nan, np.nan], [-1, np.nan, np.nan], [-1, np.nan, np.nan]]
    )
    np.testing.assert_allclose(tails.cauchy(logs, weights), [-2000 + np.log(10), -0.01, np.nan])


def test_only_genome_wide_axes_above_a_gap_count_as_ancestry():
    rng, n = np.random.default_rng(0), 400
    people, frequency = np.arange(n) % 2, rng.uniform(0.2, 0.8, 3000)
    dosages = rng.binomial(2, np.clip(frequency + people[:, None] * rng.normal(0, 0.15, 3000), 0.05, 0.95))
    dosages[:, :80] = rng.binomial(2, 0.4, (n, 1))  # an inversion
    axes = Axes.of(
        Kinship.of(standard(Genotypes.from_dosages(dosages), np.arange(3000) // 300), np.ones(n, bool))
    )
    assert abs(np.corrcoef(axes.vectors[:2], dosages[:, 0])[2, :2]).max() > 0.9
    [ancestry] = axes.vectors[axes.ancestral]
    assert abs(np.corrcoef(ancestry, people)[0, 1]) > 0.95


@pytest.mark.skipif(not shutil.which("gemma"), reason="GEMMA is not on PATH")
def test_related_mice_agree_with_gemma(shared, tmp_path):
    """Apoa2's chromosome and one more; benchmarks/mixed_model.py compares them all."""
    prefix = shared / "data" / "hs_mice" / "genotypes"
    genotypes, variants, subjects = read_genotypes(prefix)
    hdl = pd.read_csv(prefix.with_name("outcomes.tsv"), sep="\t", index_col=0)["HDL"][subjects].to_numpy()
    snps = standard(genotypes, variants.chromosome_codes())
    effects = RandomEffects(Kinship.of(snps, np.ones(len(hdl), bool)), subjects)
    ours = scan_genome(fit_model(effects, np.ones((len(hdl), 1)), hdl[None]), snps).associations[0]
    theirs = gemma_loco(prefix, hdl, ["1", "19"], tmp_path)
    ours = ours[pd.Index(variants.id).get_indexer(theirs["rs"])]
    assert np.corrcoef(tails.log_p(ours.z), np.log(theirs["p_wald"]))[0, 1] > 0.99
    assert np.corrcoef(ours.effect, theirs["beta"])[0, 1] > 0.99
    assert np.polyfit(theirs["beta"], ours.effect, 1)[0] == pytest.approx(1, abs=0.05)
    assert tails.p_values(ours.z)[theirs["rs"] == "rs13476237"] < 1e-20


def test_fine_mapping_agrees_with_susie_r(shared, tmp_path):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(susieR)"]).returncode:
        pytest.skip("susieR is not installed")
    genotypes = read_genotypes(shared / "data" / "geuvadis" / "genotypes")[0]
    rng, regions = np.random.default_rng(0), []
    for first in (10_000, 40_000, 70_000):
        x = stats.zscore(genotypes.dosages(np.arange(first, first + 400)))
        regions.append((x, x[:, [100, 300]] @ [0.5, 0.4] + rng.standard_normal(len(x))))
    for (x, y), (pip, sets) in zip(regions, susie_r(regions, tmp_path), strict=True):
        y = y - y.mean()
        found = fine_map(x.T, x.T, y @ x, y @ y, len(y) - 1)
        assert found.converged and len(found.sets) == len(sets) > 0
        np.testing.assert_allclose(found.pip, pip, atol=0.02)
        for theirs in sets:
            assert max(len(set(ours) & theirs) / len(set(ours) | theirs) for ours in found.sets) > 0.75
