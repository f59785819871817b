import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as oracle

from pamacro.data.outcomes import Diagnosis
from pamacro.evaluation.metrics import measure

seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_score_metrics_match_their_oracles_and_mask_missing_outcomes(seed):
    rng = np.random.default_rng(seed)
    truth = rng.normal(20, 5, 40)
    guess = 0.5 * truth + rng.normal(8, 3, 40)
    observed, predicted = np.append(truth, np.nan), np.append(guess, 1e6)
    r = stats.pearsonr(truth, guess).statistic
    # Lin (1989): r times a bias factor of the scale shift v and the location shift u.
    v, u = truth.std() / guess.std(), (truth.mean() - guess.mean()) / np.sqrt(truth.std() * guess.std())
    assert measure("r", observed, predicted) == pytest.approx(r)
    assert measure("concordance", observed, predicted) == pytest.approx(r * 2 / (v + 1 / v + u**2))
    assert measure("rmse", observed, predicted) == pytest.approx(oracle.root_mean_squared_error(truth, guess))


@given(seeds, st.integers(2, 5))
def test_class_metrics_match_scikit_learn_with_ties(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.append(np.arange(classes), rng.integers(0, classes, 30))
    chances = rng.integers(1, 4, (len(truth), classes)).astype(float)
    chances /= chances.sum(axis=1, keepdims=True)
    called = chances.argmax(axis=1)
    expected = {
        "accuracy": oracle.accuracy_score(truth, called),
        "balanced_accuracy": oracle.balanced_accuracy_score(truth, called),
        "f1_macro": oracle.f1_score(truth, called, average="macro"),
        "auc": oracle.roc_auc_score(np.eye(classes)[truth], chances, average="macro"),
        "log_loss": oracle.log_loss(truth, chances),
    }
    with_unknown = np.append(truth, np.nan), np.vstack([chances, chances[0]])
    assert {name: measure(name, *with_unknown) for name in Diagnosis.metrics} == pytest.approx(expected)


def test_a_class_that_a_fold_lacks_is_left_out_of_the_auc():
    truth, chances = np.array([0, 0, 2, 2]), np.array([[6, 2, 2], [3, 5, 2], [4, 1, 5], [1, 1, 8]]) / 10
    assert measure("auc", truth, chances) == pytest.approx((0.75 + 1) / 2)
    assert measure("balanced_accuracy", truth, chances) == pytest.approx((0.5 + 1) / 2)
    assert measure("f1_macro", truth, chances) == pytest.approx(
        oracle.f1_score(truth, chances.argmax(axis=1), average="macro")
    )


def test_undefined_metrics_are_nan():
    rising = np.arange(5.0)
    assert np.isnan(measure("r", rising, 3 + 1e-16 * rising))
    assert np.isnan(measure("r", rising[:2], rising[:2]))
    assert np.isnan(measure("rmse", rising * np.nan, rising))
    assert np.isnan(measure("auc", np.zeros(3, int), np.full((3, 2), 0.5)))
    assert np.isnan(measure("accuracy", np.full(3, np.nan), np.full((3, 2), 0.5)))
