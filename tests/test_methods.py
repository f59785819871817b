"""The contract that every method keeps, and what each should find in planted data."""

from functools import partial

import numpy as np
import pytest
from studies import predicted

from pamacro.data.cohort import Cohort, Study
from pamacro.data.folds import Fold, nested_folds, split
from pamacro.data.genotypes import Genotypes
from pamacro.data.preprocessing import Training
from pamacro.evaluation.metrics import measure
from pamacro.features import Table
from pamacro.methods.cca import fit as cca
from pamacro.methods.elastic_net.fit import fit_elastic_net
from pamacro.methods.nested import Search, fit_method, screen_snps
from pamacro.methods.pamacro.grid import candidates
from pamacro.methods.plus.fit import fit_plus
from pamacro.methods.registry import METHODS
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

OTHERS = {name: partial(fit_method, method.fit) for name, method in METHODS.items() if name != "pamacro"}
every_method = pytest.mark.parametrize("method", OTHERS.values(), ids=OTHERS)
pearson, auc, log_loss = (partial(measure, metric) for metric in ("r", "auc", "log_loss"))


def search(points=20):
    return Search(candidates({"grid": "default", "points": points}, 1))


def first_rows(cohort, count, inner=2):
    train = np.arange(count)
    return Fold(1, 1, train, np.arange(count, len(cohort)), split(cohort, train, inner, [1]))


@pytest.fixture(scope="module")
def cohort():
    recipe = Recipe(
        subjects=350, unlabelled=0, snps=150, proteins=12, regions=14, exposures=2, decoy_factor=0
    )
    whole = simulate(recipe, 1).study.cohort
    return whole.replace(scores=Table(whole.scores.values[:, :2], whole.scores.names[:2]))


def fit_and_predict(method, cohort, points=6):
    fold = first_rows(cohort, 150)
    fitted, test = method(Study(cohort), fold, search(points)), cohort.take(fold.test)
    return fitted, predicted(fitted, test), test


@every_method
def test_test_subjects_influence_nothing(method, cohort, monkeypatch):
    monkeypatch.setattr(cca, "SCREENED_SNPS", 40)
    rows = np.append(np.arange(150), np.full(200, 349))
    tables = {name: getattr(cohort.take(rows), name) for name in ("scores", "views")}
    genotypes = Genotypes.from_dosages(cohort.genotypes.dosages(np.arange(150))[rows])
    altered = cohort.replace(genotypes=genotypes, diagnosis=cohort.diagnosis[rows], **tables)
    (fitted, found, test), (other, _, _) = (fit_and_predict(method, c) for c in (cohort, altered))
    np.testing.assert_array_equal(found.scores, predicted(other, test).scores)
    np.testing.assert_array_equal(found.probabilities, predicted(other, test).probabilities)
    assert fitted.tuning == other.tuning
    assert fitted.diagnostics["converged"]
    assert max(row["point"] for row in fitted.tuning) <= 6
    assert pearson(test.scores.values[:, 0], found.scores[:, 0]) > 0.3
    assert auc(test.diagnosis, found.probabilities) > 0.6


@every_method
@pytest.mark.parametrize(
    "absent", [("snp", "protein", "exposure"), ("protein", "scores"), ("snp", "diagnosis")]
)
def test_views_and_outcomes_may_be_absent(method, absent, cohort):
    _, found, test = fit_and_predict(method, cohort.without(*absent), points=3)
    assert found.scores.shape == test.scores.values.shape
    assert found.probabilities.shape == (200, len(test.classes))
    if test.scores.names:
        assert pearson(test.scores.values[:, 0], found.scores[:, 0]) > 0.3
    if test.classes:
        assert auc(test.diagnosis, found.probabilities) > 0.6


@every_method
def test_covariates_are_unpenalised_and_missing_outcomes_masked(method, cohort):
    age = np.random.default_rng(0).standard_normal((350, 1))
    scores, diagnosis = cohort.scores.values + 100 * age, cohort.diagnosis.copy()
    scores[:150][age[:150, 0] > 0.5, 0] = np.nan  # filling in would flatten the slope
    diagnosis[:150:3] = -1
    changed = cohort.replace(
        covariates=Table(age, ("age",)), scores=Table(scores, cohort.scores.names), diagnosis=diagnosis
    )
    _, found, test = fit_and_predict(method, changed)
    assert np.polyfit(age[150:, 0], found.scores, 1)[0] == pytest.approx([100, 100], abs=2)
    assert pearson(*(s[:, 0] - 100 * age[150:, 0] for s in (test.scores.values, found.scores))) > 0.25


@every_method
def test_a_class_or_score_may_be_missing_from_a_training_set(method, cohort):
    diagnosis, scores = np.minimum(cohort.diagnosis, 1), cohort.scores.values.copy()
    diagnosis[0], scores[1:150, 1] = 2, np.nan
    changed = cohort.replace(diagnosis=diagnosis, scores=Table(scores, cohort.scores.names))
    _, found, test = fit_and_predict(method, changed, points=3)
    assert np.isfinite(found.scores).all()
    assert found.probabilities[:, 2].mean() < 0.05
    assert log_loss(test.diagnosis, found.probabilities) < 0.65


def test_the_screen_looks_past_the_covariates(cohort):
    snps = Training.of(Study(cohort)).design.snps.columns(np.array([10, 100]))
    design = Training.of(Study(cohort.replace(covariates=Table(snps[:, :1], ("proxy",))))).design
    target = (snps @ [5.0, 1.0])[:, None]
    target[::4] = np.nan
    assert screen_snps(design, target, 1, threads=1).tolist() == [100]


def test_plus_beats_the_elastic_net_and_weights_the_planted_direct_effects():
    simulated = simulate(Recipe(subjects=900, snps=1000), 2)
    study, fold = simulated.study, first_rows(simulated.study.cohort, 200, inner=3)
    test, fits = (
        study.cohort.take(fold.test),
        [method(study, fold, search()) for method in (fit_plus, fit_elastic_net)],
    )
    plus, net = (predicted(fitted, test) for fitted in fits)
    r = [np.mean(list(map(pearson, test.scores.values.T, found.scores.T))) for found in (plus, net)]
    assert r[0] > r[1] + 0.04
    assert log_loss(test.diagnosis, plus.probabilities) < log_loss(test.diagnosis, net.probabilities)
    severity = {w.view: w.features[w.values.argmax()] for w in fits[0].weights if w.term == "severity"}
    assert severity["protein"] == simulated.planted("protein")[2]["index"]
    assert abs(severity["snp"] - simulated.planted("snp")[0]["index"]) < 10


def test_plus_separates_classes_that_the_scores_do_not_order():
    rng = np.random.default_rng(0)
    diagnosis, imaging = rng.integers(0, 3, 400), rng.standard_normal((400, 8))
    imaging[:, 1:4] += 3 * np.eye(3)[diagnosis]
    cohort = Cohort(
        imaging=imaging, scores=imaging[:, :1] + rng.standard_normal((400, 1)), diagnosis=diagnosis
    )
    _, found, test = fit_and_predict(fit_plus, cohort)
    assert auc(test.diagnosis, found.probabilities) > 0.98
    assert pearson(test.scores.values[:, 0], found.scores[:, 0]) > 0.6


def test_plus_finds_nothing_in_shuffled_outcomes(cohort):
    rows = np.random.default_rng(0).permutation(350)
    shuffled = cohort.replace(scores=cohort.scores.take(rows), diagnosis=cohort.diagnosis[rows])
    fitted = fit_plus(Study(shuffled), nested_folds(shuffled, inner=3)["all"], search())
    assert (predicted(fitted, shuffled).scores.std(axis=0) < 0.2 * shuffled.scores.values.std(axis=0)).all()
