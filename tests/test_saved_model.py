"""The evaluation's steps on a plain ridge fit, and the model file that they write."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from studies import predicted, saved

import pamacro
from pamacro.data.cohort import Cohort, Study
from pamacro.data.folds import nested_folds
from pamacro.data.genotypes import Genotypes
from pamacro.data.preprocessing import Preprocessing
from pamacro.errors import InputError
from pamacro.evaluation.heldout import levels
from pamacro.evaluation.new_subjects import score_subjects
from pamacro.io import store
from pamacro.io.saved_model import load_model
from pamacro.methods.fitted import Fits, Fitted, LinearPredictor, Weights
from pamacro.pipeline.steps import evaluation
from pamacro.results import read_table

CV = {"outer": 4, "inner": 2, "repeats": 1}
SNPS, PAIRS = np.array([7, 30]), np.array([[12, 1]])


def subjects(n, seed):
    rng = np.random.default_rng(seed)
    dosages = rng.binomial(2, 0.3, (n, 50)).astype(float)
    age, proteins, imaging, exposures = (rng.standard_normal((n, k)) for k in (1, 6, 4, 2))
    signal = dosages[:, 7] + proteins[:, :4].sum(axis=1) + imaging[:, 0] + age[:, 0]
    signal += (dosages[:, 12] - 0.6) * exposures[:, 1]
    scores = np.column_stack([20 + 3 * (signal + rng.standard_normal(n)), -signal + rng.standard_normal(n)])
    scores[:5, 1] = np.nan
    diagnosis = np.where(signal + rng.standard_normal(n) > 1.5, "ill", "well")
    names = [f"person{seed}x{i}" for i in range(n)]
    views = dosages, proteins + age, imaging, exposures, scores, diagnosis
    return Cohort(*views, covariates=age, classes=["well", "ill"], subjects=names)


def ridge(cohort, converged=True):
    preprocessing = Preprocessing.fit(cohort)
    design = preprocessing.apply(cohort)
    views = {"covariate": design.basis, "protein": design.omics, "imaging": design.imaging}
    views |= {"snp": design.snps.columns(SNPS), "gxe": design.columns("gxe", PAIRS)}
    x, y = np.hstack(list(views.values())), np.hstack([design.scores, 3 * np.eye(2)[design.diagnosis]])
    solved = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ np.nan_to_num(y))
    parts = dict(zip(views, np.split(solved, np.cumsum([v.shape[1] for v in views.values()])), strict=False))
    weights = [Weights("snp", "t", SNPS, parts["snp"][:, 0]), Weights("gxe", "t", PAIRS, parts["gxe"][:, 0])]
    if not converged:
        weights.append(Weights("protein", "t", np.array([2]), np.array([4.0])))
    return Fitted(preprocessing, LinearPredictor(parts, SNPS, PAIRS), weights, {"converged": converged})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, cohort = tmp_path_factory.mktemp("evaluation"), subjects(800, 0)
    folds = nested_folds(cohort, **CV)
    fits = {name: ridge(cohort.take(fold.train), name != "1-2") for name, fold in folds.items()}
    store.save(Fits("ridge", [(folds[name], fits[name]) for name in folds]), folder / "fits")
    store.save_study(Study(cohort), folder / "study")
    saved(evaluation.evaluate(folder / "study", [folder / "fits"], CV["outer"]), folder)
    evaluation.save(folder / "study", [folder / "fits"], "vbm", True, folder / "model.npz")
    return folder, cohort, fits


def on_model_snps(cohort):
    kept = np.array([7, 12, 30])
    genotypes = Genotypes.from_dosages(cohort.genotypes.dosages(kept))
    return cohort.replace(genotypes=genotypes, variants=cohort.variants.take(kept))


def test_performance_follows_from_the_predictions(run):
    predictions, performance = (read_table(run[0] / name) for name in ("predictions", "performance"))
    assert predictions.groupby("target")["subject"].agg(["size", "nunique"]).eq(800).all(axis=None)
    values = performance.query("method == 'ridge'").set_index(["fold", "target", "metric"])["value"]
    for (fold, target), rows in predictions.dropna(subset="observed").groupby(["fold", "target"]):
        if target == "diagnosis":
            assert values[fold, target, "accuracy"] == pytest.approx((rows.observed == rows.predicted).mean())
        else:
            r = stats.pearsonr(rows.observed.astype(float), rows.predicted.astype(float)).statistic
            assert values[fold, target, "r"] == pytest.approx(r)
    majority = performance.query("method == 'majority_class' and metric == 'accuracy'")["value"]
    assert majority.mean() == pytest.approx((run[1].diagnosis == 0).mean(), abs=0.002)
    flagged = performance[performance["note"] == "the fit did not converge"]
    assert set(zip(flagged.method, flagged.fold, strict=True)) == {("ridge", 2)}


def test_the_covariates_only_level_matches_statsmodels(run):
    _, cohort, fits = run
    fold = nested_folds(cohort, **CV)["1-1"]
    _, second, diagnosis = levels(cohort, fold, fits["1-1"].preprocessing)["covariates_only"].values()
    train, test = (sm.add_constant(cohort.covariates.values[rows]) for rows in (fold.train, fold.test))
    linear = sm.OLS(cohort.scores.values[fold.train, 1], train, missing="drop").fit()
    logistic = sm.Logit(cohort.diagnosis[fold.train], train).fit(disp=0)
    assert second == pytest.approx(linear.predict(test), abs=1e-3)
    assert diagnosis[:, 1] == pytest.approx(logistic.predict(test), abs=5e-3)


def test_weights_count_a_fold_without_the_feature_as_zero(run):
    table = read_table(run[0] / "weights").set_index("feature")
    columns = ["weight", "fold_mean", "fold_sd", "folds_selected"]
    assert table.loc["protein_3", columns].tolist() == [0, 1, 2, 1]
    assert table.loc["snp_13", ["view", "exposure", "position"]].tolist() == ["gxe", "exposure_2", 13]
    assert table.loc["snp_8", "weight"] == pytest.approx(run[2]["all"].weights[0].values[0])


def test_the_saved_model_predicts_as_the_fit_does(run):
    new, model = subjects(30, 1), load_model(run[0] / "model.npz")
    assert model.variants.id.tolist() == ["snp_8", "snp_13", "snp_31"]
    table, expected = score_subjects(model, "ridge", on_model_snps(new)), predicted(run[2]["all"], new)
    scores, diagnosis = table[table.target != "diagnosis"], table[table.target == "diagnosis"]
    assert scores.predicted.to_numpy(float) == pytest.approx(expected.scores.ravel())
    assert diagnosis.probability_ill.to_numpy() == pytest.approx(expected.probabilities[:, 1])
    total = table.filter(regex="^(baseline|contribution_)").sum(axis=1)
    assert total[scores.index].to_numpy() == pytest.approx(expected.scores.ravel())
    half_log_odds = np.abs(np.diff(np.log(expected.probabilities))).ravel() / 2
    assert total[diagnosis.index].to_numpy() == pytest.approx(half_log_odds)
    assert (table.note == "the model was fitted to simulated data").all()


def test_the_file_holds_nothing_of_any_subject(run):
    with np.load(run[0] / "model.npz", allow_pickle=False) as arrays:
        assert max(array.size for array in arrays.values()) < 100
        assert not any("person" in str(array) for array in arrays.values())


@pytest.mark.parametrize(
    ("view", "columns"), [("protein", []), ("protein", [0, 1]), ("protein", range(6)), ("covariates", [0])]
)
def test_intervals_keep_their_coverage_when_data_are_missing(run, view, columns):
    new = on_model_snps(subjects(3000, 2))
    new.views.get(view, new.covariates).values[:, list(columns)] = np.nan
    rows = score_subjects(load_model(run[0] / "model.npz"), "ridge", new).query("target == 'score_1'")
    truth = new.scores.values[:, 0]
    assert 0.87 < np.mean((rows.lower <= truth) & (truth <= rows.upper)) < 0.93


def test_other_units_and_empty_subjects_are_flagged(run):
    new = on_model_snps(subjects(3, 3))
    new.views["imaging"].values[0] *= 1000
    dosages = new.genotypes.dosages(np.arange(3)).copy()
    for values in (
        dosages,
        new.views["imaging"].values,
        new.views["protein"].values,
        new.views["exposure"].values,
    ):
        values[1] = np.nan
    new = new.replace(genotypes=Genotypes.from_dosages(dosages))
    rows = score_subjects(load_model(run[0] / "model.npz"), "ridge", new).query("target == 'score_1'")
    assert rows.note.str.contains("imaging values lie far").tolist() == [True, False, False]
    assert rows.note.str.contains("not predicted").tolist() == rows.predicted.isna().tolist() == [0, 1, 0]


def version_1():
    """A model file as the first release wrote it. Later releases must open it: never edit this to pass."""
    names = {"proteins": [], "imaging": ["volume"], "environment": [], "covariates": [], "scores": ["memory"]}
    description = {"software": "pamacro 0.1.0", "entry": "vbm", "simulated": False, "subjects": 50}
    description |= {"names": names, "diagnosis": "DX", "classes": ["well", "ill"], "level": 0.9}
    variants = {"id": "marker", "chromosome": "1", "position": 100, "counted": "A", "other": "G"}
    method = {
        "snp_mean": [1.0],
        "snp_scale": [2.0],
        "ancestry_snps": np.zeros(0, np.int64),
        "ancestry_axes": np.zeros((0, 0)),
        "whitening": np.zeros((0, 0)),
        "coefficients/covariate": [[0.0, 0.0, 0.0]],
        "coefficients/imaging": [[-0.5, 0.0, np.log(3)]],
        "coefficients/snp": [[0.25, 0.0, 0.0]],
        "snps": [0],
        "pairs": np.zeros((0, 2), np.int64),
        "half_widths": np.repeat([6.0, 9.0], 16).reshape(2, 2, 2, 2, 2, 1),
    }
    for table, mean, scale, basis in [
        ("covariates", [], [], 0),
        ("proteins", [], [], 1),
        ("imaging", [5.0], [0.5], 1),
        ("environment", [], [], 0),
        ("scores", [30.0], [0.1], 0),
    ]:
        method |= {f"{table}/mean": mean, f"{table}/scale": scale}
        method[f"{table}/adjustment"] = np.zeros((basis, len(mean)))
    return {
        "format_version": 1,
        "description": json.dumps(description | {"converged": {"pamacro": True}}),
        **{f"variants/{key}": [value] for key, value in variants.items()},
        **{f"pamacro/{key}": value for key, value in method.items()},
    }


def test_format_version_1_still_opens(tmp_path):
    np.savez(tmp_path / "model.npz", **version_1())
    cohort = Cohort(pd.DataFrame({"marker": [2.0, np.nan]}), imaging=pd.DataFrame({"volume": [7.0, 7.0]}))
    pamacro.load_model(tmp_path / "model.npz").save(tmp_path / "again.npz")
    table = pamacro.load_model(tmp_path / "model.npz").explain(cohort)
    pd.testing.assert_frame_equal(table, pamacro.load_model(tmp_path / "again.npz").explain(cohort))
    scores = table.loc[table.target == "memory", ["lower", "predicted", "upper"]].to_numpy(float)
    assert scores == pytest.approx(np.array([[24, 30, 36], [16, 25, 34]]))
    assert table.probability_ill.dropna().tolist() == pytest.approx([0.75, 0.75])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 3}, "format version 3"), ({"extra": np.array([{}])}, "cannot be read")],
)
def test_a_newer_format_or_a_pickle_is_refused(tmp_path, change, message):
    np.savez(tmp_path / "model.npz", **version_1() | change)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "model.npz")


def test_another_kind_of_file_is_refused(run):
    with pytest.raises(InputError, match="cannot be read as a pamacro model"):
        load_model(run[0] / "weights")
