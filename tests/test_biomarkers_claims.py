"""The two claims: their error rates in the hard nulls, their power, and known answers in real cohorts."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial

import biomarkers as bench
import numpy as np
import pandas as pd
import pytest
import real_cohorts
import scenarios
import statsmodels.api as sm
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

from pamacro import Cohort, find_biomarkers, read_study
from pamacro.biomarkers import rates
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.credible_sets import credible_sets
from pamacro.biomarkers.discovery import Discovery
from pamacro.biomarkers.effects import effects_table, summary_statistics
from pamacro.biomarkers.structure import ancestry_table
from pamacro.biomarkers.verdicts import findings_table
from pamacro.config.resolve import resolve
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Variants
from pamacro.io import study as reading

SMALL = {"snps": 600, "proteins": 40, "regions": 30, "exposures": 4}
NULLS = scenarios.simulated_nulls(**SMALL)
# The view that each null aims at, and enough cohorts to tell a false discovery rate of 0.3 from 0.1.
AIMS = {
    "Heritable anatomy": ("snp", 30),
    "A local, disease-free factor": ("protein", 20),
    "30 subjects": ("snp", 60),
    "Five unordered classes": ("imaging", 60),
}


def false_shares(scenario, cohorts):
    return bench.measure(bench.discoveries, scenario, range(cohorts))["false"]


def bound(cohorts):
    """What a rate of 0.1 exceeds once in 100, if at worst a cohort's findings are all false or all true."""
    return stats.binom.ppf(0.99, cohorts, bench.FDR) / cohorts


@pytest.mark.parametrize("name", NULLS)
def test_false_discovery_rate(name):
    view, cohorts = AIMS.get(name, (None, 12))
    false = false_shares(NULLS[name], cohorts)
    assert (false.mean() <= bound(cohorts)).all(), false.mean()
    assert not view or false[view].mean() <= 0.2, false.mean()


def test_the_false_discovery_rate_among_relatives(shared):
    case = scenarios.relatives(replace(scenarios.NO_GENETICS, proteins=8, regions=20, exposures=0), 0)
    found = bench.discoveries(case)
    assert found["found", "snp"] >= 10 and found["false", "snp"] <= 0.1


def test_ancestry_needs_no_setting(shared):
    recipe = replace(scenarios.NO_GENETICS, proteins=40, regions=20, exposures=0)
    false = false_shares(partial(scenarios.ancestry, recipe, 0, 30), 4)
    assert false["protein"].mean() <= 0.2 and false["snp"].sum() <= 1 and false["pair"].mean() <= 0.2


@pytest.mark.parametrize("as_groups", [False, True])
def test_sites_with_other_case_rates_make_no_finding(shared, as_groups):
    assert false_shares(partial(scenarios.site, as_groups), 25)["imaging"].mean() <= bound(25)


def test_skewed_expression_makes_no_finding(shared):
    assert (false_shares(partial(scenarios.real_omics, scenarios.NO_GENETICS), 3).sum() < 2).all()


def test_power_exceeds_one_at_a_time_tests():
    recipe = replace(scenarios.DEFAULT, snps=2000, exposures=2)
    table = bench.measure(bench.discoveries, partial(scenarios.planted, recipe), range(25))
    assert (table["false"].mean() <= 0.2).all()
    for view in ("snp", "protein"):
        assert table["power", view].mean() > 1.1 * table["single", view].mean()


def test_top_ranks_hold_the_planted_features_at_1000_subjects():
    found = bench.recovery(scenarios.planted(replace(scenarios.DEFAULT, subjects=1000, snps=2000), 0))
    assert all(found["rank", view] >= 0.9 for view in bench.VIEWS[:4]), found


def test_a_snp_that_only_shapes_regions_is_an_imaging_finding_alone():
    case = scenarios.heritable_anatomy(replace(scenarios.DEFAULT, snps=600, exposures=2, subjects=1500), 0)
    rows = find_biomarkers(case.cohort).query("view == 'snp'").set_index("index")
    rows = rows.loc[[snp for snp, _ in case.in_pattern["snp"]]]
    assert (rows["imaging_evidence"] == "passes").all() and (rows["evidence"] == "exploratory").all()


@given(st.integers(0, 1000), st.integers(2, 300), st.floats(0, 0.5))
def test_priorities_average_at_most_one_over_features_and_directions(seed, count, favoured):
    rng = np.random.default_rng(seed)
    guide, favoured = 3 * rng.standard_normal(count), rng.random(count) < favoured
    mean_support = rates.total_support(guide) / count
    both = np.array([rates.priority(guide, np.full(count, z), mean_support, favoured) for z in (1, -1)])
    assert both.mean() == pytest.approx(1) and both.min() >= rates.UNIFORM_SHARE


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.integers(0, 50))
def test_q_values_are_benjamini_hochberg_with_the_unlisted_at_one(p, unlisted):
    expected = stats.false_discovery_control(p + [1] * unlisted)[: len(p)]
    assert q_values(np.array(p), len(p) + unlisted) == pytest.approx(expected)


def test_a_strong_snp_takes_its_weak_shadow_but_no_unlinked_snp():
    rng = np.random.default_rng(0)
    dosages = rng.binomial(2, 0.3, (1000, 3)).astype(float)
    dosages[:250, 1] = dosages[:250, 0]  # r² of about 0.06
    variants = replace(Variants.unnamed(3), position=np.array([1, 2000, 3000]))
    cohort, pairs = Cohort(dosages, scores=rng.random(1000), variants=variants), np.c_[np.arange(3), [0] * 3]
    assert Context.of(cohort, 5).linkage.leads(pairs, np.array([20.0, 5, 5])).tolist() == [0, 0, 2]
    assert Context.of(cohort, 5).linkage.leads(pairs, np.array([3.0, 2, 2])).tolist() == [0, 1, 2]
    assert Context.of(cohort, 1).linkage.leads(pairs, np.array([20.0, 5, 5])).tolist() == [0, 1, 2]


def test_an_exposure_confounds_no_protein_and_unordered_classes_get_an_f_test():
    rng, n = np.random.default_rng(0), 300
    exposure = rng.standard_normal(n)
    classes = np.digitize(exposure + rng.standard_normal(n), [-0.5, 0.5])
    proteins = stats.norm.ppf(
        (stats.rankdata(rng.standard_normal((n, 2)) + np.c_[exposure, classes == 1], axis=0) - 0.5) / n
    )
    rows = find_biomarkers(Cohort(proteins=proteins, environment=exposure, diagnosis=classes)).set_index(
        "index"
    )
    for index, protein in enumerate(proteins.T):
        fit = sm.OLS(protein, np.c_[np.eye(3)[classes], exposure]).fit()
        expected = fit.compare_f_test(sm.OLS(protein, sm.add_constant(exposure)).fit())[1]
        assert np.log(rows["p_value"][index]) == pytest.approx(np.log(expected), rel=0.05)
    assert rows["evidence"].sort_index().tolist() == ["exploratory", "passes"]


def test_the_sign_is_that_of_the_outcome_that_shows_the_feature():
    rng, n = np.random.default_rng(0), 400
    ill, score = np.arange(n) % 2, rng.standard_normal((n, 1))
    proteins = ill[:, None] + 0.1 * score * [1, -1] + rng.standard_normal((n, 2))
    rows = find_biomarkers(Cohort(proteins=proteins, scores=score, diagnosis=ill, classes=[0, 1]))
    assert (rows["z"] > 5).all() and (rows["outcome"] == "diagnosis").all()


def test_an_interaction_has_the_effect_of_least_squares():
    rng, n = np.random.default_rng(0), 2000
    snps, smoker = rng.binomial(2, 0.3, (n, 3)), rng.integers(2, size=n)
    score = snps[:, 0] * (0.3 + 0.4 * smoker) + smoker + rng.standard_normal(n)
    effects = effects_table(Discovery(Context.of(Cohort(snps, environment=smoker, scores=score))), 0.1)
    found = effects.query("view == 'gxe'").iloc[0]
    fit = sm.OLS(score, np.c_[np.ones(n), smoker, snps[:, 0], snps[:, 0] * smoker]).fit()
    assert found[["effect", "standard_error"]].tolist() == pytest.approx(
        [fit.params[-1], fit.bse[-1]], rel=0.02
    )


def test_the_x_chromosome_is_left_out_unless_asked_for():
    rng, male = np.random.default_rng(0), np.arange(400) % 2
    dosages = np.c_[rng.binomial(2, 0.3, 400), np.where(male, 0, rng.binomial(2, 0.5, 400))]
    variants = replace(Variants.unnamed(2), chromosome=np.array(["1", "chrX"]))
    cohort = Cohort(dosages, scores=male + rng.standard_normal(400), variants=variants)
    assert find_biomarkers(cohort)["chromosome"].tolist() == ["1"]
    assert find_biomarkers(cohort, autosomes_only=False)["chromosome"].tolist() == ["chrX", "1"]


@pytest.mark.skipif(not shutil.which("plink2"), reason="plink2 is not on PATH")
def test_unrelated_people_agree_with_plink(shared, tmp_path):
    (genotypes, variants), expression = scenarios.real("geuvadis", "expression.tsv")
    rng, n = np.random.default_rng(0), len(expression)
    table = pd.DataFrame({"#FID": expression.index, "IID": expression.index, "age": rng.standard_normal(n)})
    table["score"] = 0.6 * genotypes.dosages(np.array([5000]))[:, 0] + table["age"] + rng.standard_normal(n)
    table["case"] = 1 + (table["score"] + rng.standard_normal(n) > 0.5)
    table.loc[:9, "score"] = np.nan
    prefix = shared / "data" / "geuvadis" / "genotypes"
    table["#FID"] = pd.read_csv(prefix.with_suffix(".fam"), sep=r"\s+", header=None)[0]
    table.to_csv(tmp_path / "table", sep="\t", index=False, na_rep="NA")
    options = "--pheno table --pheno-name score case --covar table --covar-name age --glm hide-covar omit-ref"
    options += f" --from {variants.id[0]} --to {variants.id[9999]} --threads 1 --memory 700"
    subprocess.run(
        ["plink2", "--bfile", prefix, *options.split()], cwd=tmp_path, check=True, capture_output=True
    )
    outcomes = {"scores": table["score"], "diagnosis": table["case"], "classes": [1, 2]}
    discovery = Discovery(
        Context.of(Cohort(genotypes, covariates=table["age"], variants=variants, **outcomes))
    )
    for outcome, ours in summary_statistics(discovery, effects_table(discovery, 0.1)):
        [file] = tmp_path.glob(f"plink2.{outcome}.glm.*")
        both = ours.merge(
            pd.read_csv(file, sep="\t"),
            left_on=["snp", "effect_allele", "n"],
            right_on=["ID", "A1", "OBS_CT"],
        )
        assert len(both) == 10_000
        if outcome == "score":
            assert np.corrcoef(np.log(both[["p_value", "P"]].T))[0, 1] > 0.999
            np.testing.assert_allclose(both[["beta", "standard_error"]], both[["BETA", "SE"]], atol=1e-4)
        else:  # the test is linear in the class, and PLINK's is logistic
            assert np.corrcoef(np.log(both[["p_value", "P"]].T))[0, 1] > 0.97
            assert np.corrcoef(np.log(both[["odds_ratio", "OR"]].T))[0, 1] > 0.98
            best = both.nsmallest(1, "P")
            np.testing.assert_allclose(
                best[["odds_ratio", "standard_error"]], best[["OR", "LOG(OR)_SE"]], rtol=1e-2
            )


def test_credible_sets_cover_the_causal_snps(shared):
    total = bench.measure(bench.coverage, bench.causal_snps, range(12)).sum()
    assert total["sets"] >= 10 and total["covering"] >= 0.85 * total["sets"]


def test_an_irrelevant_score_does_not_hide_the_ventricles_in_autism(shared):
    rows = find_biomarkers(read_study(shared / "data" / "abide1" / "config.yaml").cohort).set_index("feature")
    ventricles = rows.loc[["3rd-Ventricle", "Left-Lateral-Ventricle", "Right-Lateral-Ventricle"]]
    assert (ventricles["evidence"] == "passes").all() and (ventricles["outcome"] == "diagnosis").all()


def test_the_temporal_cortex_leads_in_dementia_and_is_thinner(shared):
    top = find_biomarkers(read_study(shared / "data" / "oasis1" / "config.yaml").cohort).head(5)
    assert "temporal" in top["feature"][0] and top["feature"].str.contains("temporal|fusiform").sum() >= 4
    assert (top["z"] < -5).all()


def test_a_protein_that_follows_tau_and_not_the_diagnosis_is_an_imaging_finding(shared):
    config = resolve(real_cohorts.config("csf_alzheimer", shared), [shared])
    rows = find_biomarkers(reading.read_study(config, "pathology").cohort).set_index("feature")
    assert rows.loc["Tissue_Factor", ["evidence", "imaging_evidence"]].tolist() == ["exploratory", "passes"]
    assert rows.query("view == 'snp'")["evidence"]["rs429358"] == "passes"


@given(st.integers(0, 10_000))
@settings(max_examples=40)
@example(241)  # only the F test can be made
@example(5493)  # a trait is constant among a SNP's subjects
def test_any_small_patchy_cohort_gives_whole_tables_or_says_that_nothing_was_tested(seed):
    rng = np.random.default_rng(seed)
    n, count = rng.choice([6, 15, 40, 90]), rng.choice([1, 30, 700])

    def patchy(values):
        rows, cells = rng.choice([0, 0, 0.3, 0.95], 2)
        return np.where((rng.random((n, 1)) < rows) | (rng.random(values.shape) < cells), np.nan, values)

    given = {
        name: patchy(rng.standard_normal((n, rng.integers(1, 4))).round(rng.choice([0, 3])))
        for name in ("proteins", "imaging", "environment", "covariates", "scores")
        if rng.random() < 0.7
    }
    variants = replace(Variants.unnamed(count), chromosome=(np.arange(count) // 70 + 1).astype(str))
    dosages = patchy(rng.binomial(2, 0.2, (n, count)) * rng.choice([1, 0.9]))
    classes, groups = rng.integers(2, 5), rng.integers(rng.choice([2, 1000]), size=n)
    diagnosis = {
        "diagnosis": np.arange(n) % classes,
        "classes": range(classes) if rng.random() < 0.5 else None,
    }
    cohort = Cohort(dosages, variants=variants, groups=groups, **given, **diagnosis)
    discovery = Discovery(Context.of(cohort))
    table, effects = (findings := discovery.findings(0.5)).biomarkers(cohort), effects_table(discovery, 0.5)
    assert table["p_value"].between(0, 1).all() and (table["n"] <= n).all()
    assert (table.query("lead")["q_value"] >= table.query("lead")["p_value"]).all()
    assert (effects["effect"].notna() | (effects["note"] != "")).all()
    assert all(frame["standard_error"].notna().all() for _, frame in summary_statistics(discovery, effects))
    verdicts = findings_table(findings, [])
    assert verdicts["verdict"].str.contains("were tested").eq(verdicts["tested"] == 0).all()
    assert (
        credible_sets(discovery, 0.5)["pip"].between(0, 1).all() and len(ancestry_table(discovery, 0.5)) > 1
    )
