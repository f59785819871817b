"""Folds, tuning and ablation: nothing leaks, and planted truth comes back."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import recovery

from pamacro.data.cohort import Cohort, Study
from pamacro.data.folds import nested_folds
from pamacro.data.genotypes import Genotypes
from pamacro.data.preprocessing import Training
from pamacro.data.snp_filters import SnpFilters
from pamacro.features import Table
from pamacro.methods.nested import Search
from pamacro.methods.pamacro.ablation import fit_variant
from pamacro.methods.pamacro.grid import candidates, design
from pamacro.methods.pamacro.tuning import InnerFold, fit_tuned
from pamacro.model import solver
from pamacro.model.problem import Problem
from pamacro.model.scan import Nominees, partition, scan_genome, strongest_pairs
from pamacro.model.settings import Settings
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

SMALL = Recipe(subjects=150, unlabelled=60, snps=400, proteins=30, regions=30, exposures=3, missing_rate=0.03)


@given(st.integers(0, 10**6), st.integers(40, 120), st.booleans())
def test_folds_are_nested_stratified_and_keep_groups_whole(seed, n, grouped):
    rng = np.random.default_rng(seed)
    cohort = Cohort(
        diagnosis=rng.choice(3, n, p=[0.2, 0.5, 0.3]),
        groups=rng.integers(n // 2, size=n) if grouped else None,
    )
    folds = nested_folds(cohort, 4, 3, 1, seed)
    outer = [fold for fold in folds.values() if fold.repeat]
    assert sorted(np.concatenate([fold.test for fold in outer])) == list(range(n))
    for fold in folds.values():
        assert sorted(np.concatenate([held for _, held in fold.inner])) == list(fold.train)
        for train, test in [(fold.train, fold.test), *fold.inner]:
            assert not set(cohort.groups[train]) & set(cohort.groups[test])
    counts = np.array([np.bincount(cohort.diagnosis[fold.test], minlength=3) for fold in outer])
    assert grouped or np.ptp(counts, axis=0).max() <= 1


def scrambled(cohort, rows, rng):
    """Every feature and outcome of these subjects replaced."""
    genotypes = cohort.genotypes.dosages(np.arange(len(cohort.variants)))
    genotypes[rows] = rng.choice([0, 1, 2, np.nan], genotypes[rows].shape)
    changes = {"genotypes": Genotypes.from_dosages(genotypes), "diagnosis": cohort.diagnosis.copy()}
    changes["diagnosis"][rows] = 0 if cohort.classes else -1

    def changed(table):
        values = table.values.copy()
        values[rows] = rng.normal(50, 30, values[rows].shape)
        return replace(table, values=values)

    changes |= {"covariates": changed(cohort.covariates), "scores": changed(cohort.scores)}
    return cohort.replace(**changes).with_views(**{name: changed(v) for name, v in cohort.views.items()})


def test_test_subjects_and_their_unlabelled_relatives_change_nothing():
    rng, study = np.random.default_rng(0), simulate(SMALL, 2).study
    cohort = study.cohort.replace(
        covariates=Table(rng.normal(size=(150, 2)), ("a", "b")),
        groups=(np.arange(150) // 2).astype(str),
        snp_filters=SnpFilters(0.1, 0.05),
        ancestry_components=2,
    )
    other = study.unlabelled[0].replace(groups=np.arange(40, 100).astype(str))
    fold = nested_folds(cohort, 3, 2)["1-1"]
    relatives = np.flatnonzero(np.isin(other.groups, cohort.groups[fold.test]))
    assert len(relatives)

    def model(cohort, other):
        return pickle.dumps(fit_tuned(Study(cohort, (other,)), fold, Search(design(4))))

    assert model(scrambled(cohort, fold.test, rng), scrambled(other, relatives, rng)) == model(cohort, other)
    assert model(scrambled(cohort, fold.train[:1], rng), other) != model(cohort, other)


def test_shuffled_outcomes_are_predicted_at_chance():
    cohort = simulate(replace(SMALL, subjects=600), 3).study.cohort
    order = np.random.default_rng(0).permutation(600)
    shuffled = cohort.replace(scores=cohort.scores.take(order), diagnosis=cohort.diagnosis[order])

    def held_out(cohort):
        """Mean r of the scores, and the gain in accuracy over the majority class."""
        results = []
        for fold in list(nested_folds(cohort, 3, 2).values())[1:]:
            fitted, test = fit_tuned(Study(cohort), fold, Search(design(4))), cohort.take(fold.test)
            outputs = fitted.predictor.outputs(fitted.preprocessing.apply(test))
            r = np.mean([np.corrcoef(outputs[:, t], test.scores.values[:, t])[0, 1] for t in range(3)])
            results.append(
                (r, np.mean(outputs[:, 3:].argmax(axis=1) == test.diagnosis) - np.mean(test.diagnosis == 1))
            )
        return np.mean(results, axis=0)

    r, gain = held_out(shuffled)
    assert abs(r) < 2.5 / np.sqrt(600)
    assert gain < 0.02
    assert held_out(cohort)[0] > 0.45


@pytest.mark.parametrize("count", [2, 3, 22, 30])
def test_merged_partitions_nominate_what_one_scan_does(count):
    training = Training.of(simulate(replace(SMALL, snps=3000), 4).study)
    problem, genome = Problem(training.design, training.unlabelled, Settings()), range(3000)
    parts = [partition(problem, number, count) for number in range(count)]
    assert [snp for part in parts for snp in part] == list(genome)
    pairs = strongest_pairs(problem, genome)
    assert {term: min(strongest_pairs(problem, part)[term] for part in parts) for term in pairs} == pairs
    fits = solver.begin(problem, design(3), pairs)
    for fit, whole in zip(fits, scan_genome(problem, fits, genome), strict=True):
        for view, nominees in whole.items():
            merged = Nominees.merge([scan_genome(problem, [fit], part)[0][view] for part in parts])
            assert len(nominees.features)
            np.testing.assert_array_equal(merged.features, nominees.features)


def test_the_pathway_term_finds_what_was_planted_and_not_the_decoys():
    simulated = simulate(Recipe(subjects=1000, snps=2000), 5)
    fold = nested_folds(simulated.study.cohort, inner=2)["all"]
    found = recovery(simulated, fit_tuned(simulated.study, fold, Search(design(5))).weights)
    assert found == {"snp": 1, "protein": 1, "gxe": 1, "decoy_leads": False}


def test_grids():
    assert len(set(candidates({"grid": "default", "points": 20}, 1))) == 20
    listed = candidates({"grid": {"snp": [0.5, 1], "imaging": [0.1, 0.2, 0.3]}, "points": 20}, 1)
    assert {(p.snp, p.imaging) for p in listed} == {(a, b) for a in (0.5, 1) for b in (0.1, 0.2, 0.3)}
    for penalties in candidates({"grid": "paper", "points": 200}, 1):
        for value in (penalties.gxe, penalties.pqtl, penalties.snp * penalties.snp_fused_share / 2):
            assert np.log10(value) == pytest.approx(round(np.log10(value)))


@pytest.mark.parametrize("objective", ["anchored", "paper"])
def test_the_papers_extreme_penalties_neither_stall_nor_overflow(objective):
    study = simulate(SMALL, 7).study
    inner = InnerFold(study, nested_folds(study.cohort)["all"].inner[0], Settings(objective))
    fits = solver.solve(inner.problem, candidates({"grid": "paper", "points": 20}, 1))
    assert np.isfinite(inner.judge(fits)).all()
    assert max(fit.rounds for fit in fits) < solver.MAX_ROUNDS


def test_ablation_rows_differ_as_table_1_says():
    study = simulate(SMALL, 6).study
    fold = nested_folds(study.cohort, 3, 2)["1-1"]
    names = ("ridge", "sparse", "separate", "joint", "no_gxe")
    fits = {name: fit_variant(f"ablation_{name}", study, fold, Search(design(3))) for name in names}
    imaging = {name: fitted.predictor.coefficients["imaging"] for name, fitted in fits.items()}
    assert all(fitted.diagnostics["converged"] for fitted in fits.values())
    assert imaging["ridge"].all()
    assert not imaging["sparse"].all()
    assert len({coefficients.tobytes() for coefficients in imaging.values()}) == len(names)
    assert "pqtl_unlabelled" not in {weights.term for weights in fits["joint"].weights}
    assert "gxe" not in {weights.view for weights in fits["no_gxe"].weights}
