"""`Cohort` and `PaMACRO` as a user calls them."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pamacro import Cohort, PaMACRO, Penalties, read_study
from pamacro.data.cohort import Study
from pamacro.data.views import PAPER_VIEWS
from pamacro.errors import FitWarning, InputError
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe


@pytest.fixture(scope="module")
def frames():
    cohort = simulate(
        Recipe(subjects=400, unlabelled=0, snps=300, proteins=30, regions=40, exposures=3), 1
    ).study.cohort
    tables = {key: cohort.views[name] for key, (name, _) in PAPER_VIEWS.items()} | {"scores": cohort.scores}
    return {
        "genotypes": pd.DataFrame(
            cohort.genotypes.dosages(np.arange(300)), cohort.subjects, cohort.variants.id
        ),
        "diagnosis": pd.Series(np.array(cohort.classes)[cohort.diagnosis], cohort.subjects, name="DX"),
        **{name: pd.DataFrame(table.values, cohort.subjects, table.names) for name, table in tables.items()},
    }


def rows(frames, part):
    return {name: frame.iloc[part] for name, frame in frames.items()}


def test_predictions_are_in_the_scores_own_units_and_need_only_imaging(frames):
    train, test = rows(frames, slice(300)), rows(frames, slice(300, None))
    model = PaMACRO().fit(Cohort(**train))
    predicted = model.predict(Cohort(imaging=test["imaging"].iloc[:, ::-1]))
    pd.testing.assert_frame_equal(predicted, model.predict(Cohort(**test)), atol=1e-12, rtol=0)
    for score, observed in test["scores"].items():
        baseline = train["scores"][score].mean()
        assert ((predicted[score] - observed) ** 2).mean() < ((baseline - observed) ** 2).mean()
    chances = predicted.filter(like="probability_")
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (chances.idxmax(axis=1) == "probability_" + predicted["DX"]).all()
    assert b"s\0\0\0i\0\0\0m\0\0\0_" not in pickle.dumps(model), "the estimator keeps subject ids"


def test_a_subject_without_imaging_is_refused_and_one_with_a_little_is_not(frames):
    model, imaging = PaMACRO().fit(Cohort(**frames)), frames["imaging"].iloc[:2] * np.nan
    imaging.iloc[0, 0] = 5.0
    assert model.predict(Cohort(imaging=imaging.iloc[:1])).notna().all(axis=None)
    with pytest.raises(InputError, match="1 subjects have nothing to predict from"):
        model.predict(Cohort(imaging=imaging))


def test_frames_are_aligned_by_subject_and_agree_with_arrays(frames):
    expected = PaMACRO().fit(Cohort(**frames)).weights()
    shuffled = {name: frame.sample(frac=1, random_state=k) for k, (name, frame) in enumerate(frames.items())}
    pd.testing.assert_frame_equal(PaMACRO().fit(Cohort(**shuffled)).weights(), expected, atol=1e-5)
    arrays = PaMACRO().fit(Cohort(**{name: frame.to_numpy() for name, frame in frames.items()})).weights()
    np.testing.assert_allclose(arrays["weight"], expected["weight"], atol=1e-9)


@pytest.mark.parametrize("objective", ["anchored", "paper"])
def test_any_view_but_imaging_and_either_outcome_may_be_absent(frames, objective):
    optional = ("genotypes", "proteins", "environment")
    for *present, outcome in itertools.product(
        *[(name, "imaging") for name in optional], ("scores", "diagnosis")
    ):
        cohort = Cohort(**{name: frames[name] for name in (*present, outcome, "imaging")})
        model = PaMACRO(objective=objective).fit(cohort)
        terms = set(model.weights()["term"])
        assert model.diagnostics_["converged"]
        assert ("pathway" in terms) == ("genotypes" in present or "proteins" in present)
        assert ("pqtl" in terms) == ("genotypes" in present and "proteins" in present)
        assert ("DX" in model.predict(cohort)) == (outcome == "diagnosis")


def test_constant_and_empty_columns_are_harmless(frames):
    padded = {
        name: frame.assign(constant=0.1, empty=np.nan)
        if name in ("proteins", "imaging", "environment")
        else frame
        for name, frame in frames.items()
    }
    padded["genotypes"] = frames["genotypes"].assign(constant=1.0, empty=np.nan)
    weights = PaMACRO().fit(Cohort(**padded, covariates=np.full(400, 7.3))).weights()
    pd.testing.assert_frame_equal(weights, PaMACRO().fit(Cohort(**frames)).weights(), atol=1e-6)


def test_an_empty_term_raises_a_warning(frames):
    with pytest.warns(FitWarning, match="pathway, pqtl"):
        PaMACRO(Penalties(snp=50, protein=50, gxe=50)).fit(Cohort(**frames))


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda f: {"imaging": f["imaging"].iloc[1:]}, "one row per subject"),
        (lambda f: {"imaging": f["imaging"].reset_index(drop=True)}, "other subjects"),
        (lambda f: {"imaging": f["imaging"].assign(x=np.inf)}, "'x' is infinite"),
        (lambda f: {"environment": f["environment"].assign(sex="F")}, "must be numeric"),
        (lambda f: {"classes": ["HC", "AD"]}, "MCI"),
        (lambda f: {"scores": None, "diagnosis": None}, "scores or a diagnosis"),
    ],
)
def test_bad_input_is_named(frames, change, message):
    with pytest.raises(InputError, match=message):
        PaMACRO().fit(Cohort(**frames | change(frames)))


@pytest.mark.parametrize("seed", range(5))
def test_an_untuned_fit_at_the_papers_size_is_not_empty(seed):
    study = simulate(Recipe(subjects=195), seed).study
    weights = PaMACRO().fit(study.cohort, *study.unlabelled).weights()
    assert {"snp", "protein", "imaging"} <= set(weights.query("term == 'pathway'")["view"])
    assert {"pqtl", "pqtl_unlabelled"} <= set(weights["term"])


@pytest.mark.parametrize("rows", [[3, 1], np.array([3, 1]), slice(3, 0, -2)])
def test_a_cohort_is_indexed_by_rows(frames, rows):
    part = Cohort(**frames)[rows]
    assert list(part.subjects) == list(frames["imaging"].index[[3, 1]])
    np.testing.assert_array_equal(part.views["imaging"].values, frames["imaging"].iloc[[3, 1]])
    np.testing.assert_array_equal(part.genotypes.dosages(np.arange(300)), frames["genotypes"].iloc[[3, 1]])
    assert len(part[np.array([False, True])]) == 1
    with pytest.raises(InputError, match="a subject twice"):
        part[[0, 0]]


def test_views_have_roles_and_names_of_their_own(frames):
    cohort = Cohort(**frames, omics={"csf": frames["proteins"].iloc[::-1], "empty": np.zeros((400, 0))})
    assert list(cohort.of_role("omics")) == ["protein", "csf"] and list(cohort.of_role("exposures")) == [
        "exposure"
    ]
    np.testing.assert_array_equal(cohort.views["csf"].values, frames["proteins"])
    for name in ("protein", "snp", "a/b"):
        with pytest.raises(InputError, match="omics"):
            Cohort(**frames, omics={name: frames["proteins"]})


@pytest.mark.parametrize("kind", [np.asarray, pd.DataFrame])
def test_row_numbers_do_not_make_two_cohorts_the_same_people(kind):
    labelled, other = (Cohort(proteins=kind(np.ones((20, 2)))) for _ in range(2))
    assert len(Study(labelled, (other,)).training(np.arange(5)).unlabelled[0]) == 20
    labelled, other = (Cohort(proteins=np.ones((20, 2)), subjects=range(20)) for _ in range(2))
    assert len(Study(labelled, (other,)).training(np.arange(5)).unlabelled[0]) == 5


@pytest.mark.parametrize(
    "groups",
    [
        [7, 7, None, None],
        [7, 7, np.nan, np.nan],
        ["7", "7", "", ""],
        pd.Series([7, 7, None, None], dtype="Int64"),
    ],
)
def test_a_subject_without_a_group_is_a_group_of_one(groups):
    found = Cohort(imaging=np.eye(4), groups=groups).groups
    assert list(found[:2]) == ["7", "7"] and len(set(found)) == 3


@pytest.mark.parametrize("stray", [-9, 2.5])
def test_a_code_among_fractional_dosages_is_refused(stray):
    with pytest.raises(InputError, match=f"between 0 and 2.*found {stray}"):
        Cohort(genotypes=np.array([[0.4, stray], [1.9, np.nan]]))


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_new_cohort_may_count_the_other_allele(noise):
    cohort = simulate(Recipe(subjects=300, unlabelled=0, snps=100, proteins=10, regions=10), 1).study.cohort
    dosages, snps = np.abs(cohort.genotypes.dosages(np.arange(100)) - noise), cohort.variants
    tables = {"imaging": cohort.views["imaging"], "scores": cohort.scores}
    model = PaMACRO().fit(own := Cohort(dosages, variants=snps, **tables))
    swapped = Cohort(2 - dosages, variants=replace(snps, counted=snps.other, other=snps.counted), **tables)
    assert model.transform(own)["pathway_snp"].any()
    pd.testing.assert_frame_equal(model.transform(swapped), model.transform(own))


def test_a_config_without_data_gives_its_simulated_cohort(tmp_path):
    (config := tmp_path / "config.yaml").write_text("simulation: {subjects: 60, unlabelled: 20, snps: 100}")
    study = read_study(config, "freesurfer")
    assert (study.cohort.views["imaging"].values.shape, len(study.unlabelled[0])) == ((60, 82), 20)
    with pytest.raises(InputError, match="Did you mean 'vbm'"):
        read_study(config, "vmb")
