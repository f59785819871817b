"""The biomarker steps, from a saved study to its tables."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import real_cohorts
from studies import saved

from pamacro import Cohort, find_biomarkers
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.pairs import Pairs
from pamacro.biomarkers.resampling import half
from pamacro.config.resolve import resolve
from pamacro.data.cohort import Study
from pamacro.data.folds import nested_folds
from pamacro.data.genotypes import Genotypes
from pamacro.data.preprocessing import Training
from pamacro.data.relatives import with_families
from pamacro.features import Table
from pamacro.io import store
from pamacro.io.genotypes.plink import read_genotypes
from pamacro.io.study import read_study
from pamacro.methods.fitted import Fits
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.pipeline.steps import biomarkers
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

SMALL = Recipe(subjects=150, unlabelled=0, snps=300, proteins=30, regions=30, exposures=2)
TABLES = ("biomarkers", "loci", "pairs", "term_tests", "ancestry", "findings", "effects", "credible_sets")
SETTINGS = {"fdr": 0.1, "locus_kb": 5000}
CV = {"outer": 3, "inner": 2}


def run(study, folder, jobs=((1, 2),), genes=()):
    folder.mkdir(exist_ok=True)
    store.save_study(study, home := folder / "study")
    folds, fits = nested_folds(study.cohort, **CV).values(), [folder / "fits"]
    store.save(
        Fits("pamacro", [(f, fit_pamacro(Training.of(study.training(f.train)))) for f in folds]), fits[0]
    )
    refits = [folder / f"{first}.pickle" for first, _ in jobs]
    for (first, last), file in zip(jobs, refits, strict=True):
        store.save(biomarkers.resample(home, fits, str(first), str(last), "anchored", 1, 1)["refits"], file)
    tables = biomarkers.discover(home, SETTINGS, 1, folder / "gwas") | biomarkers.terms(home, fits)
    store.save(tables.pop("tests"), tests := folder / "tests")
    tables = saved(tables | biomarkers.rank(home, tests, fits, refits, list(genes), 50), folder)
    tables["gwas"] = {file.name: pd.read_csv(file, sep="\t") for file in (folder / "gwas").iterdir()}
    return SimpleNamespace(**tables, pairs=tables["snp_protein_pairs"])


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    simulated = simulate(replace(SMALL, subjects=800, unlabelled=100, snps=2000, missing_rate=0.02), 3)
    folder, variants = tmp_path_factory.mktemp("planted"), simulated.study.cohort.variants
    first = simulated.planted("snp")[0]["index"]
    chromosome, position = variants.chromosome[first], variants.position[first]
    genes = {"NEXT": position + 9000, "HOME": position, "FAR": position + 900_000}
    (folder / "genes").write_text(
        "".join(f"{chromosome} {at} {at + 9} {name}\n" for name, at in genes.items())
    )
    return simulated, run(simulated.study, folder, ((1, 10),), [folder / "genes"])


def test_planted_loci_lead_pass_and_are_stable(planted):
    simulated, tables = planted
    for view in ("snp", "gxe"):
        loci, truth = tables.loci.query("view == @view"), simulated.planted(view)
        top = loci.head(len(truth))
        assert {row["feature"] for row in truth} <= set(top["members"].str.split(",").explode())
        assert (top["imaging_evidence"] == "passes").all() and top["stability"].max() >= 0.8
        assert (top["evidence"][:-1] == "passes").all() and top["p_value"].max() < 0.05
        assert loci["rank"].tolist() == list(range(1, len(loci) + 1))
    assert "HOME,NEXT" in tables.loci["genes"].tolist()


def test_linked_snps_share_their_locus_and_its_credit(planted):
    snps = planted[1].biomarkers.query("view == 'snp'")
    loci = snps.groupby("locus")
    assert (loci["lead"].sum() == 1).all() and (loci["q_value"].nunique() == 1).all()
    assert (loci["stability"].max() <= loci["locus_stability"].first()).all()
    assert snps["lead"].is_monotonic_decreasing and not snps["lead"].all()


def test_signs_follow_the_planted_effects_and_ranks_follow_the_evidence(planted):
    simulated, tables = planted
    rows = tables.biomarkers.query("view != 'gxe'").set_index("feature")
    for truth in (row for view in ("snp", "protein", "imaging") for row in simulated.planted(view)):
        assert (rows.loc[truth["feature"], ["z", "loading"]] * truth["effect"] > 0).all()
    for _, view in tables.biomarkers.groupby("view"):
        assert view.query("lead")["q_value"].is_monotonic_increasing
        assert (
            view.dropna(subset="weight_rank")
            .sort_values("weight_rank")["weight"]
            .abs()
            .is_monotonic_decreasing
        )
        assert view["weight_rank"].count() == view["weight"].ne(0).sum() > 0


def test_the_fit_changes_no_test(planted):
    simulated, tables = planted
    alone = find_biomarkers(simulated.study.cohort).query("lead and rank <= 100")
    beside = tables.biomarkers.query("lead and rank <= 100")
    assert alone["feature"].tolist() == beside["feature"].tolist()
    for column in ("q_value", "imaging_q_value"):
        np.testing.assert_allclose(alone[column], beside[column], rtol=1e-6)


def test_effects_summary_statistics_and_credible_sets_tell_one_story(planted):
    simulated, tables = planted
    assert set(tables.gwas) == {
        f"{name}.tsv.gz" for name in ("severity", "ADAS", "MMSE", "RAVLT", "diagnosis")
    }
    for outcome, measure in {"MMSE": "beta", "diagnosis": "odds_ratio"}.items():
        gwas = tables.gwas[f"{outcome}.tsv.gz"]
        assert list(gwas)[:8] == [
            *("chromosome", "base_pair_location", "effect_allele", "other_allele", measure),
            *("standard_error", "effect_allele_frequency", "p_value"),
        ]
        assert len(gwas) == 2000 and (gwas["n"] == 800).all() and gwas["rsid"].isna().all()
        both = tables.effects.query("view == 'snp' and outcome == @outcome").merge(
            gwas, left_on="feature", right_on="snp"
        )
        ours, theirs = both[["effect", "ci_low", "p_value_x"]], both[[measure, "ci_lower", "p_value_y"]]
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    first = simulated.planted("snp")[0]["feature"]
    effects = tables.effects[tables.effects["feature"] == first].query("view == 'snp'").set_index("outcome")
    assert effects["ci_high"]["MMSE"] < 0 < effects["ci_low"]["ADAS"] and effects["ci_low"]["diagnosis"] > 1
    sets = tables.credible_sets
    assert set(sets.query("view == 'snp'")["locus"]) == set(
        tables.loci.query("view == 'snp' and q_value <= 0.1")["locus"]
    )
    assert set(sets.query("feature == @first and pip > 0.9")["view"]) == {"snp", "protein"}


def test_a_disease_free_pqtl_leads_the_pairs_and_is_no_biomarker(planted):
    simulated, tables = planted
    decoy = [simulated.planted(view, "decoy_pqtl")[0]["feature"] for view in ("snp", "protein")]
    best = tables.pairs.iloc[0]
    assert [best["snp"], best["protein"]] == decoy and best["stability"] > 0.8
    assert best["correlation"] == pytest.approx(0.65, abs=0.05) and best["snp_disease_q"] > 0.1
    assert not set(decoy) & set(tables.biomarkers.query("evidence == 'passes'")["feature"])


def test_planted_terms_hold_up_and_there_is_no_structure(planted):
    terms = planted[1].term_tests.query("term != 'class:MCI'")
    assert {"pathway", "pqtl", "pqtl_unlabelled", "score:ADAS", "class:AD"} <= set(terms["term"])
    assert (terms["p_value"] < 0.01).all()
    assert len(planted[1].ancestry) == 6 and not planted[1].ancestry["concern"].any()


def test_nothing_passes_on_shuffled_subjects_and_the_tables_say_so(tmp_path):
    cohort, order = simulate(SMALL, 0).study.cohort, np.random.default_rng(0).permutation(150)
    shuffled = {
        "genotypes": cohort.genotypes.take(order),
        "views": cohort.views | {"protein": cohort.views["protein"].take(order[::-1])},
    }
    tables = run(Study(cohort.replace(**shuffled)), tmp_path)
    assert set(tables.biomarkers.query("view != 'imaging'")["evidence"]) == {"exploratory"}
    assert tables.findings.query("view != 'imaging'")["verdict"].str.contains("ranks are exploratory").all()
    terms = tables.term_tests.query("term in ('pathway', 'pqtl') and part != 'severity'")
    assert not terms["verdict"].str.startswith("Associated").any()


def test_relatives_are_a_concern_only_if_folds_cannot_keep_them_together(tmp_path):
    cohort = simulate(replace(SMALL, snps=2000), 0).study.cohort
    dosages = cohort.genotypes.dosages(np.arange(2000))
    for clones, concern in ((2, False), (60, True)):
        cloned = Genotypes.from_dosages(dosages[np.r_[[0] * clones, clones:150]])
        study = with_families(Study(cohort.replace(genotypes=cloned)), 3)
        checks = run(study, tmp_path / str(clones)).ancestry.set_index("check")
        assert checks["concern"]["related_pairs"] == concern and checks["concern"]["overall"] >= concern


def test_every_omics_view_has_its_own_tests_and_pairs(tmp_path):
    simulated = simulate(SMALL, 0)
    cohort, noise = simulated.study.cohort, np.random.default_rng(0).standard_normal((150, 200))
    views = {"omics": {"csf": cohort.views["protein"], "lipids": noise}, "imaging": cohort.views["imaging"]}
    tables = run(
        Study(Cohort(cohort.genotypes, scores=cohort.scores, variants=cohort.variants, **views)), tmp_path
    )
    findings = tables.findings.set_index("view")
    assert findings["tested"][["csf", "lipids", "pair"]].tolist() == [30, 200, 300 * 230]
    assert findings["passing"]["csf"] > 0 and tables.pairs.iloc[0][["view", "evidence"]].tolist() == [
        "csf",
        "passes",
    ]


def test_a_snps_name_stays_text_in_the_summary_statistics(tmp_path):
    cohort = simulate(SMALL, 0).study.cohort
    ids = np.array(['=HYPERLINK("x")', "rs12", *cohort.variants.id[2:]])
    gwas = run(Study(cohort.replace(variants=replace(cohort.variants, id=ids))), tmp_path).gwas["ADAS.tsv.gz"]
    assert gwas["snp"][:2].tolist() == ["'=HYPERLINK('x')", "rs12"] and gwas["rsid"].dropna().tolist() == [
        "rs12"
    ]


def test_any_outcome_name_gives_a_file_of_its_own_in_the_folder(tmp_path):
    cohort = simulate(SMALL, 0).study.cohort.without("diagnosis")
    tables = run(
        Study(cohort.replace(scores=Table(cohort.scores.values, ("../a b", "__/A:b", "severity")))), tmp_path
    )
    assert set(tables.gwas) == {
        f"{name}.tsv.gz" for name in ("_._a_b", "___A_b", "severity", "shared_severity")
    }


def test_results_do_not_depend_on_the_packing_of_resamples(tmp_path):
    study = simulate(SMALL, 1).study
    whole, parts = run(study, tmp_path / "a", ((1, 5),)), run(study, tmp_path / "b", ((1, 1), (2, 3), (4, 5)))
    assert all(getattr(whole, name).equals(getattr(parts, name)) for name in TABLES)
    assert whole.biomarkers["stability"].between(0.1, 0.9).any()


def test_halves_are_complementary_and_keep_groups_whole():
    cohort = simulate(SMALL, 0).study.cohort.replace(groups=np.arange(150) // 3)
    first, second, third = (half(cohort, number, seed=1) for number in range(3))
    assert sorted([*first, *second]) == list(range(150)) and abs(len(first) - 75) <= 3
    assert not set(cohort.groups[first]) & set(cohort.groups[second])
    assert set(third) not in (set(first), set(second))


@pytest.mark.parametrize(
    ("absent", "views"),
    [
        (["snp"], {"protein", "imaging"}),
        (["protein", "diagnosis"], {"snp", "imaging", "gxe"}),
        (["exposure", "scores"], {"snp", "protein", "imaging"}),
        (["snp", "protein", "exposure"], {"imaging"}),
    ],
)
def test_absent_views_are_reported_as_untested(absent, views, tmp_path):
    tables = run(Study(simulate(SMALL, 0).study.cohort.without(*absent)), tmp_path)
    assert set(tables.biomarkers["view"]) == views
    untested = tables.findings.query("view != 'pair' and view not in @views")
    assert untested["verdict"].str.contains("were tested").all() and not untested["tested"].any()


def test_constant_columns_and_missing_values_leave_no_gaps(tmp_path):
    cohort, rng = simulate(SMALL, 0).study.cohort, np.random.default_rng(0)
    changed = {}
    for name, table in (cohort.views | {"scores": cohort.scores}).items():
        values = np.where(rng.random(table.values.shape) < 0.1, np.nan, table.values)
        changed[name] = Table(np.c_[values, np.ones(150)], (*table.names, "constant"))
    dosages = np.where(rng.random((150, 300)) < 0.05, np.nan, cohort.genotypes.dosages(np.arange(300)))
    dosages[:, 0], dosages[:, 1] = 0, np.arange(150) == 0
    tables = run(
        Study(
            cohort.replace(
                genotypes=Genotypes.from_dosages(dosages), scores=changed.pop("scores")
            ).with_views(**changed)
        ),
        tmp_path,
    )
    assert tables.findings["tested"].tolist() == [299, 30, 30, 598, 299 * 30]
    assert np.isfinite(tables.biomarkers[["weight", "loading", "stability", "q_value", "z"]]).all(axis=None)
    proteins = tables.biomarkers.query("view == 'protein'")
    measured = np.isfinite(changed["protein"].values[:, proteins["index"]])
    complete = np.isfinite(changed["exposure"].values).all(axis=1, keepdims=True)
    assert proteins["n"].tolist() == (measured & complete).sum(axis=0).tolist()


def test_the_apoc1_snps_are_one_locus(shared, tmp_path):
    genome = read_genotypes(shared / "data" / "kg_apoe" / "genotypes")[:2]
    recipe = replace(SMALL, subjects=776, locus_effects=(0.4,), interaction_effects=(), loci=("rs4420638",))
    best = run(simulate(recipe, 0, genome).study, tmp_path).loci.iloc[0]
    assert {"rs4420638", "rs56131196", "rs12721051"} <= set(best["members"].split(","))
    assert best["evidence"] == "passes" and best["stability"] == 1


@pytest.mark.parametrize(
    ("name", "snp", "protein"),
    [
        ("csf_alzheimer", "rs429358", "Apolipoprotein_E"),
        ("do_liver_proteome", "chr13_Nnt_locus_B", "Nnt"),
        ("hs_mice", "rs4224852", "ALP"),
    ],
)
def test_the_known_pair_of_a_real_cohort_is_the_strongest(name, snp, protein, shared):
    config = resolve(real_cohorts.config(name, shared), [shared])
    cohort = read_study(config, next(iter(config["data"]["imaging"]))).cohort
    best = Pairs(Context.of(cohort), cohort.views["protein"]).tests.rows.iloc[0]
    lead, [known] = cohort.variants.take([best["index"]]), np.flatnonzero(cohort.variants.id == snp)
    assert cohort.views["protein"].names[best["column"]] == protein and best["q_value"] < 0.01
    assert lead.chromosome == cohort.variants.chromosome[known]
    assert abs(lead.position - cohort.variants.position[known]) <= (1e6 if name == "hs_mice" else 0)
