import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pamacro.evaluation.ablation_table import ablation_table
from pamacro.evaluation.comparison import comparison_table, fold_test, summary_table
from pamacro.evaluation.multiplicity import holm, q_values
from pamacro.methods.registry import ABLATION


def performance(values, metric="r", target="ADAS"):
    return pd.DataFrame(
        {"method": method, "repeat": 1 + i // 5, "fold": 1 + i % 5, "target": target, "metric": metric}
        | {"value": value, "note": ""}
        for method, folds in values.items()
        for i, value in enumerate(folds)
    )


def test_both_tests_match_scipy():
    ours, theirs = np.random.default_rng(0).normal([[0.6], [0.55]], 0.05, (2, 15))
    row = comparison_table(performance({"ours": ours, "theirs": theirs}), outer=5).iloc[0]
    paired = stats.ttest_rel(ours, theirs)
    assert (row.t, row.p_paired) == pytest.approx((paired.statistic, paired.pvalue))
    error = np.sqrt((1 / 15 + 20 / 80) * np.var(ours - theirs, ddof=1))
    assert row.p_corrected == pytest.approx(2 * stats.t.sf(abs(row.difference) / error, 14))
    assert (row.ci_low, row.ci_high) == pytest.approx(stats.t.interval(0.95, 14, row.difference, error))


def test_only_the_corrected_test_keeps_its_level_over_repeated_folds():
    """Two fixed predictors, equally good in the population, are compared on the same 100 subjects again."""
    rng, results = np.random.default_rng(1), []
    for _ in range(400):
        gain = rng.standard_normal(100)
        folds = np.concatenate([rng.permutation(gain).reshape(5, 20).mean(axis=1) for _ in range(5)])
        results.append(fold_test(folds, outer=5))
    rejected = (pd.DataFrame(results)[["p_paired", "p_corrected"]] < 0.05).mean()
    assert rejected["p_corrected"] < 0.06 and rejected["p_paired"] > 0.25


def test_adjustments_pass_over_a_missing_p_value():
    p = np.array([0.04, np.nan, 0.001, 0.03, 0.6])
    np.testing.assert_allclose(holm(p), [0.09, np.nan, 0.004, 0.09, 0.6])
    np.testing.assert_allclose(q_values(p), [0.16 / 3, np.nan, 0.004, 0.16 / 3, 0.6])
    assert np.isnan(q_values([np.nan])).all() and not len(q_values([], 5))


def test_absent_tests_count_as_p_values_of_one():
    p = np.random.default_rng(0).random(30) ** 6
    assert q_values(p, 200) == pytest.approx(stats.false_discovery_control(np.append(p, np.ones(170)))[:30])


@pytest.mark.parametrize(("metric", "better"), [("r", "high"), ("rmse", "low"), ("log_loss", "low")])
def test_the_better_method_follows_the_metric(metric, better):
    table = performance({"low": [1, 1.1, 1, 1.2, 1], "high": [2, 2, 2.1, 2, 2]}, metric)
    assert comparison_table(table, 5)["better"].tolist() == [better]


def test_an_impossible_test_says_why():
    table = performance({"a": [1, 2, 3], "twin": [1, 2, 3], "rare": [1, np.nan, np.nan]})
    rows = comparison_table(table, 3)
    assert rows["p_corrected"].isna().all() and (rows["better"] == "undecided").all()
    assert "same in every fold" in rows["note"][0] and "fewer than two folds" in rows["note"][1]


def test_several_scores_are_averaged_within_each_fold():
    table = pd.concat([performance({"a": [0.2, 0.4]}), performance({"a": [0.6, 0.4]}, target="MMSE")])
    row = summary_table(table, 2).set_index("target").loc["mean of scores"]
    assert (row["mean"], row["sd"]) == pytest.approx((0.4, 0))


def test_ablation_rows_step_over_a_skipped_one():
    ran = [variant for variant in ABLATION if variant != "pamacro"]
    table = performance({v: 0.1 * i + np.array([0.0, 0.01 * i, 0.02]) for i, v in enumerate(ran)})
    rows = ablation_table(table, {"pamacro": "nobody is unlabelled"}, 3).set_index("row")
    assert rows.loc["e", "note"] == "skipped: nobody is unlabelled" and np.isnan(rows.loc["e", "mean"])
    assert rows["versus"].dropna().to_dict() == {"b": "a", "c": "b", "d": "c", "no_gxe": "d"}
    assert rows.loc["no_gxe", "difference"] == pytest.approx(0.1 + 0.01 / 3)
