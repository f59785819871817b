import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests

from pamacro.config.resolve import resolve
from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Preprocessing
from pamacro.errors import InputError
from pamacro.followup.associations import anova_table, correlation_table
from pamacro.followup.enrichment import enrichment_table
from pamacro.followup.mediation import mediation_table, resample_weights
from pamacro.followup.selection import everything, find, select
from pamacro.followup.status import Statuses
from pamacro.followup.weighted import OrderedProbit
from pamacro.io.study import read_study

CLASSES = ["c0", "c1", "c2"]


def subjects(n=200, seed=0):
    """snp → region → severity, which gives a score and three classes; age confounds the last two steps."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"snp": rng.binomial(2, 0.35, n).astype(float), "age": rng.normal(70, 6, n)})
    frame["sex"], frame["family"] = rng.integers(2, size=n), np.arange(n) // 4
    frame["region"] = 5 - 0.6 * frame.snp - 0.05 * frame.age + rng.normal(size=n)
    frame["protein"] = rng.normal(size=n)
    severity = 0.3 * frame.snp - 0.7 * frame.region + 0.03 * frame.age
    frame["score"] = severity + rng.normal(size=n)
    frame["dx"] = pd.qcut(severity + rng.normal(size=n), [0, 0.25, 0.7, 1], CLASSES).astype(object)
    return frame


def cohort_of(frame, **options):
    views = frame[["snp"]], frame[["protein"]], frame[["region"]], None, frame[["score"]], frame["dx"]
    cohort = Cohort(*views, **({"covariates": frame[["age", "sex"]]} | options))
    return cohort, Preprocessing.fit(cohort).apply(cohort).basis


def all_of(cohort):
    return {view: everything(cohort, view) for view in ("snp", "protein", "imaging")}


def mediation(frame, outcome, resamples=400, mediator="region", seed=1, **options):
    cohort, basis = cohort_of(frame, **options)
    path = (
        find(cohort, "snp", "snp"),
        find(cohort, mediator, "imaging", "protein"),
        find(cohort, outcome, "score", "diagnosis"),
    )
    return mediation_table(cohort, basis, [path], resamples, seed)


@pytest.fixture
def gappy():
    frame, rng = subjects(), np.random.default_rng(5)
    for column in ("snp", "region", "score", "dx"):
        frame.loc[rng.random(len(frame)) < 0.06, column] = np.nan
    return frame


def test_anova_matches_statsmodels(gappy):
    cohort, basis = cohort_of(gappy)
    table = anova_table(cohort, basis, all_of(cohort))
    assert list(table.feature) == ["snp", "protein", "region"]
    for row in table.itertuples():
        fit = smf.ols(f"{row.feature} ~ age + sex + C(dx)", gappy).fit()
        effect, residual = anova_lm(fit, typ=2).loc[["C(dx)", "Residual"]].to_dict("records")
        assert (row.n, row.df_between, row.df_within) == (fit.nobs, effect["df"], residual["df"])
        eta = effect["sum_sq"] / (effect["sum_sq"] + residual["sum_sq"])
        expected = [effect["F"], effect["PR(>F)"], eta, gappy[row.feature][gappy.dx == "c2"].mean()]
        np.testing.assert_allclose([row.f, row.p_value, row.partial_eta_squared, row.mean_c2], expected, 1e-9)


def test_anova_with_groups_matches_the_cluster_robust_test():
    frame = subjects()
    cohort, basis = cohort_of(frame, groups=frame.family)
    row = anova_table(cohort, basis, all_of(cohort)).iloc[-1]
    model = smf.ols("region ~ C(dx) + age + sex", frame)
    test = model.fit(cov_type="cluster", cov_kwds={"groups": frame.family}, use_t=True).f_test(np.eye(5)[1:3])
    np.testing.assert_allclose([row.f, row.p_value, row.df_within], [test.fvalue, test.pvalue, 49], 1e-9)


def test_anova_corrects_within_the_view_and_for_all_of_it():
    frame = subjects()
    proteins = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 30)) + 0.2 * frame[["score"]].values)
    proteins[1] = 3.0
    cohort = Cohort(proteins=proteins, imaging=frame[["region"]], diagnosis=frame.dx)
    table = anova_table(cohort, np.ones((200, 1)), {"protein": everything(cohort, "protein")[:6]})
    assert table.loc[1, ["f", "p_value", "q_value", "p_bonferroni"]].isna().all()
    table = table.drop(1)
    np.testing.assert_allclose(table.q_value, multipletests(table.p_value, method="fdr_bh")[1])
    np.testing.assert_allclose(table.p_bonferroni, np.minimum(30 * table.p_value, 1))


def test_correlations_are_partial(gappy):
    cohort, basis = cohort_of(gappy)
    table = correlation_table(cohort, basis, all_of(cohort))
    assert list(table.feature + "~" + table.target) == ["snp~protein", "snp~region", "region~score"]
    for row in table.itertuples():
        fit = smf.ols(f"{row.target} ~ age + sex + {row.feature}", gappy).fit()
        t = fit.tvalues[row.feature]
        expected = [t / np.sqrt(t**2 + fit.df_resid), fit.pvalues[row.feature], fit.nobs]
        np.testing.assert_allclose([row.r, row.p_value, row.n], expected, 1e-9)


def test_weighted_ordered_probit_matches_statsmodels_on_the_resampled_rows():
    frame = subjects()
    design = stats.zscore(frame[["snp", "region", "age"]].to_numpy())
    classes = frame.dx.map(CLASSES.index).to_numpy(int)
    weights = next(resample_weights(np.arange(200), 2, seed=0))
    for counts, thresholds, slopes in zip(weights, *OrderedProbit(design, classes).fit(weights), strict=True):
        rows = np.repeat(np.arange(200), counts.astype(int))
        model = OrderedModel(classes[rows], design[rows], distr="probit")
        expected = model.fit(method="newton", disp=False).params
        np.testing.assert_allclose(slopes, expected[:3], atol=1e-4)
        np.testing.assert_allclose(thresholds, model.transform_threshold_params(expected)[1:-1], atol=1e-4)


@given(st.lists(st.integers(0, 8), min_size=2, max_size=30), st.integers(1, 250))
def test_a_resample_draws_whole_groups(labels, resamples):
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    weights = np.vstack(list(resample_weights(group, resamples, seed=3)))
    assert len(weights) == resamples
    assert (weights == weights[:, first][:, group]).all()
    assert (weights[:, first].sum(axis=1) == len(first)).all()


def test_copies_of_subjects_in_one_group_do_not_narrow_the_interval():
    frame = subjects(100)
    copies = pd.concat([frame.assign(family=frame.index)] * 4, ignore_index=True)
    alone, grouped = mediation(frame, "score"), mediation(copies, "score", groups=copies.family)
    width = [(table.indirect_high - table.indirect_low)[0] for table in (alone, grouped)]
    assert width[1] == pytest.approx(width[0], rel=0.2)


R_MEDIATION = """
if (!suppressMessages(require(mediation))) quit(status = 77)
set.seed(1)
d <- read.csv(commandArgs(TRUE)[1]); d$dx <- ordered(d$dx); d$last <- as.integer(d$dx == "c2")
d$region <- c(scale(d$region)); d$score <- c(scale(d$score)); d$age <- c(scale(d$age))
m <- lm(region ~ snp + age + sex, d)
run <- function(y) mediate(m, y, treat = "snp", mediator = "region", boot = TRUE, sims = 200)
for (r in list(run(lm(score ~ snp + region + age + sex, d)),
               run(glm(last ~ snp + region + age + sex, binomial("probit"), d))))
  cat(r$d.avg, r$d.avg.ci, r$z.avg, r$z.avg.ci, r$tau.coef, r$tau.ci, "\\n")
r <- run(MASS::polr(dx ~ snp + region + age + sex, d, method = "probit", Hess = TRUE))
for (k in c(1, 3)) cat((r$d0[k] + r$d1[k]) / 2, (r$d0.ci[, k] + r$d1.ci[, k]) / 2,
  (r$z0[k] + r$z1[k]) / 2, (r$z0.ci[, k] + r$z1.ci[, k]) / 2, r$tau.coef[k], r$tau.ci[, k], "\\n")
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not on PATH")
def test_mediation_matches_r_within_bootstrap_error(tmp_path):
    frame = subjects()
    frame.to_csv(tmp_path / "subjects.csv", index=False)
    (tmp_path / "oracle.R").write_text(R_MEDIATION)
    command = ["Rscript", tmp_path / "oracle.R", tmp_path / "subjects.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 77:
        pytest.skip("R's mediation package is not installed")
    assert done.returncode == 0, done.stderr
    expected = np.loadtxt(done.stdout.splitlines()).reshape(4, 3, 3)
    binary = frame.assign(dx=frame.dx == "c2")
    tables = [
        mediation(frame, "score", 2000),
        mediation(binary, "dx", 2000, classes=[False, True]).iloc[[1]],
        mediation(frame, "dx", 2000, classes=CLASSES).iloc[[0, 2]],
    ]
    columns = [effect + end for effect in ("indirect", "direct", "total") for end in ("", "_low", "_high")]
    ours = pd.concat(tables)[columns].to_numpy(float).reshape(4, 3, 3)
    np.testing.assert_allclose(ours[0, :, 0], expected[0, :, 0], rtol=1e-6)
    standard_error = (ours[..., 2:] - ours[..., 1:2]) / 3.92
    # The 2.5% quantile of R's 200 resamples errs by 0.19 standard errors, and R simulates the mediator too.
    gaps = np.abs(ours - expected) / standard_error
    assert gaps[..., 0].max() < 0.2
    assert gaps[..., 1:].max() < 3 * 0.2


def test_class_effects_add_up_and_recover_the_planted_path():
    table = mediation(subjects(600), "dx", classes=CLASSES)
    assert list(table.outcome_class) == CLASSES
    assert set(table.model) == {"ordered probit"}
    np.testing.assert_allclose(table[["indirect", "direct", "total"]].sum(), 0, atol=1e-12)
    assert table.indirect_high[0] < 0 < table.indirect_low[2]
    idle = mediation(subjects(600), "dx", mediator="protein", classes=CLASSES).iloc[2]
    assert idle.indirect_low < 0 < idle.indirect_high


def test_without_an_order_each_class_stands_against_the_rest():
    frame = subjects()
    table = mediation(frame, "dx", covariates=None).set_index("outcome_class")
    binary = mediation(frame.assign(dx=frame.dx == "c1"), "dx", covariates=None, classes=[False, True])
    columns = ["model", "indirect", "indirect_low", "direct", "total_high"]
    assert table.loc["c1", columns].tolist() == binary.loc[1, columns].tolist()


def test_the_seed_fixes_the_intervals(gappy):
    first, again, other = (mediation(gappy, "score", seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert first.indirect[0] == other.indirect[0]
    assert first.indirect_low[0] != other.indirect_low[0]
    assert first.n[0] == len(gappy.dropna(subset=["snp", "region", "score"]))


@pytest.mark.parametrize(
    ("change", "options", "note"),
    [
        (lambda f: f.assign(snp=1.0), {}, "constant"),
        (lambda f: f.assign(region=f.snp + f.sex), {}, "collinear"),
        (lambda f: f.assign(dx=f.region > f.region.median()), {}, "separate the classes perfectly"),
        (lambda f: f.assign(snp=1.0 * (f.index == 0)), {}, "lack the allele"),
        (lambda f: f, {"groups": np.arange(200) % 4}, "fewer than 10 groups"),
    ],
)
def test_a_path_that_cannot_be_estimated_says_why(change, options, note):
    table = mediation(change(subjects()), "dx", 100, **options)
    assert table.note.str.contains(note).all()
    assert table[["indirect_low", "indirect_p", "indirect_q"]].isna().all(axis=None)


def test_nnt_protein_mediates_most_of_its_locus_effect_on_tmem68(shared):
    data = {"genotypes": "genotypes", "proteins": "proteins.tsv", "imaging": {"body": "body_imaging.tsv"}}
    data["clinical"] = ["outcomes.tsv", "environment.tsv"]
    config = {"data": data, "scores": ["gtt_auc"], "covariates": ["male", "high_fat_diet"]}
    cohort = read_study(resolve(config, [shared / "data" / "do_liver_proteome"]), "body").cohort
    snp = find(cohort, "chr13_Nnt_locus_B", "snp")
    nnt, tmem68 = (find(cohort, name, "protein") for name in ("Nnt", "Tmem68"))
    basis = Preprocessing.fit(cohort).apply(cohort).basis
    row = mediation_table(cohort, basis, [(snp, nnt, tmem68)], 1000, 1).iloc[0]
    assert row.proportion > 0.75
    assert row.indirect_high < row.direct_low
    assert row.indirect_p < 0.005


GENES = st.sets(st.sampled_from([f"g{number}" for number in range(40)]), min_size=1)


@given(GENES, GENES, st.lists(GENES, min_size=1, max_size=5))
def test_enrichment_matches_fishers_exact_test(selected, others, members):
    background = selected | others
    sets = {(f"set{j}", ""): {gene.upper() for gene in genes} for j, genes in enumerate(members)}
    table = enrichment_table(dict.fromkeys(selected, "locus"), background, sets).set_index("gene_set")
    expected = {}
    for j, genes in enumerate(members):
        if genes & background:
            counts = [[len(side & genes), len(side - genes)] for side in (selected, background - selected)]
            expected[f"set{j}"] = stats.fisher_exact(counts, alternative="greater").pvalue
    assert table.p_value.to_dict() == pytest.approx(expected, rel=1e-9)
    if expected:
        np.testing.assert_allclose(table.q_value, multipletests(table.p_value, method="fdr_bh")[1])


def test_selection_takes_passing_leads_else_top_ranks_else_the_names():
    cohort = Cohort(np.ones((4, 3)), np.ones((4, 3)), np.ones((4, 3)))
    ranks = pd.DataFrame(
        [
            ("snp", "snp_3", 2, 1, True, "passes"),
            ("snp", "snp_1", 0, 2, True, "exploratory"),
            ("snp", "snp_2", 1, 3, False, "passes"),
            *(("imaging", f"imaging_{j + 1}", j, 3 - j, True, "exploratory") for j in range(3)),
        ],
        columns=["view", "feature", "index", "rank", "lead", "evidence"],
    )
    settings = {"top": 2, "snps": [], "proteins": ["protein_2"], "regions": ["imagin_1"]}
    with pytest.raises(InputError, match="Did you mean 'imaging_1'"):
        select(cohort, ranks, settings)
    chosen = select(cohort, ranks, settings, statuses := Statuses())
    assert [(each.name, each.evidence) for features in chosen.values() for each in features] == [
        ("snp_3", "passes"),
        ("protein_2", "named"),
        ("imaging_3", "exploratory"),
        ("imaging_2", "exploratory"),
    ]
    assert list(statuses.table().feature) == ["imagin_1"]
