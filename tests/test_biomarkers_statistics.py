"""The tests behind the q-values, against exact laws, other libraries and planted truth."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial

import biomarkers as bench
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pamacro.biomarkers import tails
from pamacro.biomarkers.ancestry import kinship
from pamacro.biomarkers.evidence import Evidence
from pamacro.biomarkers.loci import locus_tests
from pamacro.biomarkers.scan import Scan
from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Preprocessing
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Table
from pamacro.io.genotypes.plink import read_genotypes
from pamacro.simulation.cohort import simulate

SMALL = {"snps": 600, "proteins": 60, "regions": 40, "exposures": 4}


def design_of(cohort):
    return Preprocessing.fit(cohort).apply(cohort)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.integers(0, 50))
def test_q_values_are_benjamini_hochberg_with_the_unlisted_at_one(p, unlisted):
    expected = stats.false_discovery_control(p + [1] * unlisted)[: len(p)]
    assert q_values(np.array(p), len(p) + unlisted) == pytest.approx(expected)


@given(st.floats(-30, 30), st.floats(1e-3, 1e3))
def test_scaling_a_score_scales_its_p_value(z, factor):
    scaled = tails.p_values(tails.times_p(np.array([z]), factor))[0]
    assert z == 0 or scaled == pytest.approx(min(2 * stats.norm.sf(abs(z)) * factor, 1), rel=1e-6, abs=0)


def test_regions_match_least_squares_with_covariates():
    cohort = simulate(replace(bench.DEFAULT, **SMALL), 0).study.cohort
    age = cohort.views["imaging"].values[:, :1] + np.random.default_rng(0).standard_normal((len(cohort), 1))
    cohort = cohort.replace(covariates=Table(age, ("age",)))
    design = design_of(cohort)
    scores = stats.norm.ppf((stats.rankdata(design.imaging, axis=0) - 0.5) / len(cohort))
    expected = [sm.OLS(design.severity, sm.add_constant(np.c_[x, age])).fit().pvalues[1] for x in scores.T]
    assert Evidence(cohort, design).regions.rows["p_value"].tolist() == pytest.approx(expected, 0.01, 0)


@pytest.mark.parametrize("frequency", [0.03, 0.3])
def test_saddlepoint_follows_the_exact_tail_where_the_normal_fails(frequency):
    """Twelve exposed subjects carry most of the weight; whole-number weights allow an exact convolution."""
    weights = np.r_[np.random.default_rng(0).integers(5, 60, 12), np.tile([-3, -2, -1, 1], 58)]
    law, lowest = np.ones(1), 2 * weights[weights < 0].sum()
    for weight in np.repeat(weights, 2):
        step = np.r_[1 - frequency, np.zeros(abs(weight) - 1), frequency]
        law = np.convolve(law, step[:: np.sign(weight)])
    tail = law[::-1].cumsum()[::-1]
    at = np.searchsorted(-tail, -np.array([1e-3, 1e-5, 1e-7, 1e-9]))
    totals, columns = lowest + at - 0.5 - 2 * frequency * weights.sum(), np.tile(weights[:, None], 4)
    z = tails.binomial_z(totals, columns, np.full(columns.shape, frequency))
    assert stats.norm.sf(z) == pytest.approx(tail[at], rel=0.2, abs=0)
    assert (
        stats.norm.sf(totals[2] / np.sqrt(2 * frequency * (1 - frequency) * weights @ weights))
        < tail[at[2]] / 2
    )


def test_inbred_genotypes_are_not_inflated():
    rng = np.random.default_rng(0)
    weights = np.tile(stats.zscore(rng.exponential(size=200))[:, None], 4000)
    z = tails.genotype_z(2.0 * (rng.random(weights.shape) < 0.3), weights, np.ones((200, 1)))
    assert z.std() == pytest.approx(1, abs=0.04)


def test_groups_stop_a_shared_cage_from_passing_as_association():
    rng, cage = np.random.default_rng(0), np.arange(240) // 6
    cohort = simulate(
        replace(bench.NO_GENETICS, **SMALL, subjects=240, protein_effects=(0,)),
        0,
        background=2 * rng.standard_normal(40)[cage],
    ).study.cohort
    proteins = rng.standard_normal((40, 1000))[cage] + rng.standard_normal((240, 1000))
    cohort = cohort.with_views(protein=Table(proteins, tuple(map(str, range(1000)))))
    ignored, respected = (
        (Evidence(c, design_of(c)).proteins.rows["p_value"] < 0.01).mean()
        for c in (cohort, cohort.replace(groups=cage))
    )
    assert respected < 0.015 and ignored > 0.05


def test_the_scan_nominates_the_strongest_pairs_however_it_is_bounded():
    design = design_of(simulate(replace(bench.DEFAULT, **SMALL), 0).study.cohort)
    sides = tails.standard_residuals(design.omics, design.basis)
    r = np.abs(design.snps.columns(np.arange(600)).T @ sides)
    expected = np.argwhere(r >= np.sort(r, axis=None)[-50] - 1e-6)
    assert np.array_equal(
        Scan.given(design.snps, design.basis).strongest(sides[:, :, None], most=50)[0], expected
    )


def test_a_strong_snp_takes_its_weak_shadow_but_no_unlinked_snp():
    rng = np.random.default_rng(0)
    dosages = rng.binomial(2, 0.3, (1000, 3)).astype(float)
    dosages[:250, 1] = dosages[:250, 0]  # r² of about 0.06
    cohort = Cohort(dosages, imaging=rng.random((1000, 2)), scores=rng.random((1000, 1)))
    find = partial(locus_tests, design_of(cohort), np.array([1, 2000, 3000]))
    pairs = np.c_[np.arange(3), np.zeros(3, int)]
    assert find(5, pairs, np.array([20.0, 5, 5]), 3)["locus"].tolist() == [0, 0, 2]
    assert find(5, pairs, np.array([3.0, 2, 2]), 3)["locus"].tolist() == [0, 1, 2]
    assert find(1, pairs, np.array([20.0, 5, 5]), 3)["locus"].tolist() == [0, 1, 2]


@pytest.mark.skipif(not shutil.which("plink2"), reason="plink2 is not on PATH")
def test_kinship_matches_plink(shared, tmp_path):
    prefix = shared / "data" / "do_svenson2012" / "genotypes"
    command = ["plink2", "--bfile", prefix, "--make-king", "square", "--threads", "1", "--memory", "700"]
    subprocess.run([*command, "--out", tmp_path / "x"], check=True, capture_output=True)
    genotypes, variants, _ = read_genotypes(prefix)
    noise = np.random.default_rng(0).random((len(genotypes.rows), 1))
    snps = design_of(Cohort(genotypes, imaging=noise, scores=noise, variants=variants)).snps
    assert kinship(snps, np.arange(len(snps))) == pytest.approx(np.loadtxt(tmp_path / "x.king"), abs=1e-4)


def assert_controlled(table: pd.DataFrame):
    false = table["false"]
    assert (false.mean() <= bench.FDR + 2.5 * false.sem()).all(), false.mean()


@pytest.mark.parametrize("name", bench.null_scenarios())
def test_false_discovery_rate(name):
    assert_controlled(bench.measure(bench.discoveries, bench.null_scenarios(**SMALL)[name], range(20)))


def test_components_stop_ancestry_from_passing(shared):
    recipe = replace(bench.NO_GENETICS, proteins=10, regions=20, exposures=1)
    table = bench.measure(bench.discoveries, partial(bench.ancestry_driven, recipe, 4), range(5))
    assert table["false", "snp"].sum() <= 2
    assert bench.concerns(bench.ancestry_driven(recipe, 0, 0))["phenotype_explained"]
    assert not bench.concerns(bench.ancestry_driven(recipe, 4, 0))["phenotype_explained"]


def test_power_exceeds_one_at_a_time_tests():
    table = bench.measure(bench.discoveries, partial(simulate, replace(bench.DEFAULT, **SMALL)), range(20))
    assert_controlled(table)
    for view in ("snp", "protein"):
        assert table["power", view].mean() > 1.3 * table["single", view].mean()


def test_top_ranks_hold_the_planted_features_at_1000_subjects():
    found = bench.recovery(simulate(replace(bench.DEFAULT, subjects=1000, snps=2000), 0))
    assert all(found["rank", view] >= 0.9 for view in bench.VIEWS), found
