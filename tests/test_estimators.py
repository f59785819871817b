"""One contract for every estimator, and their agreement with the workflow."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from studies import LEAST, call, command, write_study

import pamacro
from pamacro import Baseline, Cohort, PaMACRO, PaMACROCV, PaMACROPlus, Penalties, figures
from pamacro.errors import InputError
from pamacro.estimators import Estimator
from pamacro.methods.registry import METHODS, PROPOSED
from pamacro.pipeline.commands import predict
from pamacro.results import read_table
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

QUICK = {"points": 3, "cv": 2}
TUNED = {"pamacro": PaMACROCV(**QUICK), "pamacro_plus": PaMACROPlus(**QUICK)}
TUNED |= {name: Baseline(name, **QUICK) for name in METHODS if name not in PROPOSED}
ESTIMATORS = TUNED | {"fixed": PaMACRO()}
pytestmark = pytest.mark.filterwarnings("ignore::pamacro.errors.FitWarning")


@pytest.fixture(scope="module")
def given():
    """Frames, with a second omics view in which one feature follows the first score."""
    recipe = Recipe(
        subjects=260, unlabelled=0, snps=120, proteins=12, regions=14, exposures=2, decoy_factor=0
    )
    cohort = simulate(recipe, 1).study.cohort
    frames = {
        name: pd.DataFrame(table.values, cohort.subjects, table.names)
        for name, table in (cohort.views | {"scores": cohort.scores}).items()
    }
    csf = pd.DataFrame(np.random.default_rng(0).normal(size=(260, 4)), cohort.subjects, list("abcd"))
    return {
        "genotypes": pd.DataFrame(
            cohort.genotypes.dosages(np.arange(120)), cohort.subjects, cohort.variants.id
        ),
        "proteins": frames["protein"],
        "omics": {"csf": csf.assign(c=csf["c"] + frames["scores"]["ADAS"] / 4)},
        "imaging": frames["imaging"],
        "environment": frames["exposure"],
        "scores": frames["scores"].iloc[:, :2],
        "diagnosis": pd.Series(cohort.diagnosis, cohort.subjects, name="DX"),
    }


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request, given):
    """An estimator, fitted on some subjects, and the others."""
    train, test = train_test_split(Cohort(**given), test_size=100, random_state=0)
    return clone(ESTIMATORS[request.param]).fit(train), train, test


def test_every_public_estimator_is_under_contract():
    public = [getattr(pamacro, name) for name in pamacro.__all__]
    classes = {kind for kind in public if isinstance(kind, type) and issubclass(kind, Estimator)}
    assert classes == {type(estimator) for estimator in ESTIMATORS.values()}


def test_a_clone_has_the_parameters_and_not_the_fit(fitted, tmp_path):
    model, _, test = fitted
    blank = clone(model)
    assert blank.get_params() == model.get_params() and blank.set_params(threads=2).threads == 2
    for use in (blank.predict, blank.transform, blank.score, blank.explain, lambda _: blank.weights()):
        with pytest.raises(NotFittedError):
            use(test)
    with pytest.raises(NotFittedError):
        blank.save(tmp_path / "model.npz")


def test_it_predicts_new_subjects_one_by_one(fitted):
    model, _, test = fitted
    found = model.predict(test)
    assert list(found) == ["ADAS", "MMSE", "DX", *(f"probability_{k}" for k in range(3))]
    assert list(found.index) == list(test.subjects) and set(found["DX"]) <= {0, 1, 2}
    r = [np.corrcoef(found.iloc[:, j], test.scores.values[:, j])[0, 1] for j in range(2)]
    assert model.score(test) == pytest.approx(np.mean(r)) and np.mean(r) > 0.3
    accuracy = model.performance(test).set_index("metric")["value"]["accuracy"]
    assert accuracy == pytest.approx(np.mean(found["DX"] == np.array(test.classes)[test.diagnosis]))
    pd.testing.assert_frame_equal(model.predict(test[3].without("scores", "diagnosis")), found.iloc[[3]])


def test_columns_snps_and_classes_are_matched_by_name(fitted, given):
    model, turned = fitted[0], {key: given[key].iloc[:, ::-1] for key in ("genotypes", "proteins", "scores")}
    ordered, other = Cohort(**given), Cohort(**given | turned, classes=[2, 1, 0])
    for use in (model.predict, model.transform, model.performance):
        pd.testing.assert_frame_equal(use(other), use(ordered))
    with pytest.raises(InputError, match="imaging lacks 1 of"):
        model.predict(Cohort(**given | {"imaging": given["imaging"].iloc[:, 1:]}))


def test_a_further_view_has_its_own_weights_and_component(fitted):
    model, train, _ = fitted
    own = model.weights().query("view == 'csf'")
    term = own["term"].iloc[0]
    weights = own[own["term"] == term].set_index("feature")["weight"]
    assert weights.abs().idxmax() == "c"
    values = pd.DataFrame(train.views["csf"].values, columns=list("abcd"))
    expected = ((values - values.mean()) / values.std(ddof=0))[weights.index] @ weights
    assert model.transform(train)[f"{term}_csf"].to_numpy() == pytest.approx(expected)


def test_it_is_the_same_after_saving_or_pickling_and_holds_no_ids(fitted, tmp_path):
    model, train, test = fitted
    model.save(tmp_path / "model.npz")
    for again in (pamacro.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(again.predict(test), model.predict(test))
    assert train.subjects[0].encode("utf-32-le") not in pickle.dumps(model)


def test_scikit_learn_cross_validates_it(fitted):
    model, train, _ = fitted
    [(seen, unseen), _] = folds = pamacro.outer_folds(train, 2)
    expected = clone(model).fit(train[seen]).score(train[unseen])
    assert cross_val_score(model, train, cv=folds[:1], error_score="raise") == pytest.approx([expected])


def test_a_grid_search_prefers_penalties_that_leave_something(given):
    penalties = [Penalties(imaging=50), Penalties()]
    search = GridSearchCV(PaMACRO(), {"penalties": penalties}, cv=2, error_score="raise").fit(Cohort(**given))
    assert search.best_params_ == {"penalties": Penalties()} and search.cv_results_["mean_test_score"][0] == 0


def test_tuning_takes_the_grid_of_the_config_and_refuses_what_it_would(given):
    model = PaMACROCV(grid={"imaging": np.array([0.2, 50])}, cv=np.int64(2)).fit(Cohort(**given))
    assert model.penalties_.imaging == 0.2 and set(model.tuning_["imaging"]) == {0.2, 50}
    for wrong in (
        PaMACROCV(grid={"imagin": [1]}),
        PaMACROPlus(points=0),
        Baseline("smca"),
        PaMACRO(objective="x"),
    ):
        with pytest.raises(InputError):
            wrong.fit(Cohort(**given))


def test_intervals_widen_without_a_further_view_and_the_command_takes_the_model(given, tmp_path):
    model = PaMACROPlus(**QUICK).calibrate(Cohort(**given), cv=2)
    lacking = given | {"omics": {"csf": given["omics"]["csf"] * np.nan}}
    whole, part = (model.explain(Cohort(**each)).query("target == 'ADAS'") for each in (given, lacking))
    assert (part.upper - part.lower > 1.2 * (whole.upper - whole.lower)).all()
    assert (part.missing_csf == 1).all() and not part.contribution_csf.any() and whole.contribution_csf.any()

    model.save(tmp_path / "model.npz")
    given["imaging"].to_csv(tmp_path / "scans.csv", index_label="id")
    (tmp_path / "new.yaml").write_text("data: {imaging: {mri: scans.csv}}")
    predict.main(tmp_path / "model.npz", tmp_path / "new.yaml", tmp_path / "scored.tsv")
    scored = read_table(tmp_path / "scored.tsv").query("target == 'ADAS'")
    assert scored.contribution_imaging.to_numpy() == pytest.approx(whole.contribution_imaging)


@pytest.fixture(scope="module")
def workflow(tmp_path_factory):
    config = LEAST | {"methods": list(METHODS), "seed": 4}
    call(command(folder := write_study(tmp_path_factory.mktemp("workflow"), config)))
    return folder / "results" / "vbm", pamacro.read_study(folder / "study.yaml")


@pytest.mark.parametrize("method", METHODS)
def test_the_library_predicts_as_the_workflow_does(workflow, method):
    results, study = workflow
    cohort, model = study.cohort, clone(TUNED[method]).set_params(seed=4)
    table = read_table(results / "predictions.tsv").query("method == @method")
    for fold, (train, test) in enumerate(pamacro.outer_folds(cohort, 2, seed=4), 1):
        found = model.fit(cohort[train], unlabelled=study.unlabelled).predict(cohort[test])
        for target, rows in table[table["fold"] == fold].set_index("subject").groupby("target"):
            chances = list(found.filter(like="probability_"))
            ours, theirs = (chances, chances) if target == "diagnosis" else (target, "predicted")
            np.testing.assert_allclose(found[ours], rows.loc[found.index, theirs].astype(float), atol=1e-6)
    saved = pamacro.load_model(results / "model.npz", method).explain(cohort)
    pd.testing.assert_frame_equal(model.calibrate(cohort, study.unlabelled, cv=2).explain(cohort), saved)


def test_the_library_finds_the_workflows_q_values(workflow):
    results, study = workflow
    found = pamacro.find_biomarkers(study.cohort).astype({"exposure": str})
    table = read_table(results / "biomarkers.tsv").astype({"exposure": str})
    both = found.merge(table, on=["view", "feature", "exposure"])
    assert set(both["view"]) == {"snp", "protein", "imaging", "gxe"}
    assert both["p_value_x"].to_numpy() == pytest.approx(both["p_value_y"])
    passing = both[both["evidence_y"] == "passes"]
    assert len(passing) and passing["q_value_x"].to_numpy() == pytest.approx(passing["q_value_y"])


def test_a_figure_function_draws_the_workflows_figure_or_says_why_not(workflow):
    results, _ = workflow
    captions = read_table(results / "figures" / "captions.tsv").set_index("figure")["caption"]
    assert figures.performance(results).get_label() == captions["fig2_performance"]
    assert figures.regions_and_score(results).get_label() == captions["fig7_regions_and_score"]
    assert figures.mediation(results, view="protein", simulated=True).get_suptitle() == "SIMULATED DATA"
    with pytest.raises(InputError, match="turns the ablation off"):
        figures.ablation(results)
    with pytest.raises(InputError, match=r"lack a table .*tuning"):
        figures.tuning({})


def test_the_tutorial_runs(tmp_path, monkeypatch):
    text = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), names := {})
    assert {"rs3", "protein_0", "region_0"} <= set(names["passing"]["feature"])
    assert names["r"].mean() > 0.5 and (tmp_path / "biomarkers.png").stat().st_size > 10_000
