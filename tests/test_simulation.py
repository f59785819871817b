"""The simulated cohort has the stated shape and effects, and its files read back whole."""

from dataclasses import fields

import numpy as np
import pytest
from studies import write_cohort

from pamacro.config.resolve import resolve
from pamacro.io.study import read_study
from pamacro.results import read_table
from pamacro.simulation import files
from pamacro.simulation.cohort import simulate, standardise
from pamacro.simulation.recipe import Recipe


def written(folder, **simulation):
    config = resolve({"simulation": simulation}, [folder])
    write_cohort(home := folder / files.FOLDER, config["simulation"])
    return read_study(config, "vbm"), read_table(home / "truth.tsv")


def test_the_default_files_hold_a_cohort_of_the_papers_shape(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study, truth = written(tmp_path)
    cohort, direct = study.cohort, simulate(Recipe(), 1).study.cohort
    assert np.bincount(cohort.diagnosis).tolist() == [42, 137, 65]
    assert [
        len(t.names) for t in (cohort.views["protein"], cohort.views["imaging"], cohort.views["exposure"])
    ] == [146, 116, 16]
    assert (len(cohort.variants), len(set(cohort.variants.chromosome))) == (10_000, 22)
    assert [len(other) for other in study.unlabelled] == [300]
    everything = np.arange(10_000)
    np.testing.assert_array_equal(cohort.genotypes.dosages(everything), direct.genotypes.dosages(everything))
    np.testing.assert_allclose(cohort.views["imaging"].values, direct.views["imaging"].values, rtol=1e-7)
    planted = truth.query("role == 'disease' and entry != 'freesurfer'")["view"].value_counts()
    assert planted.to_dict() == {"snp": 4, "protein": 6, "gxe": 2, "imaging": 12}


def test_the_config_and_the_library_share_their_defaults():
    config = resolve({}, [])["simulation"]
    for key in fields(Recipe):
        assert np.array_equal(config.get(key.name), key.default), key.name


def test_effects_have_their_stated_sizes_and_decoys_spare_severity():
    simulated = simulate(Recipe(subjects=20_000, unlabelled=0, snps=500), 2)
    cohort = simulated.study.cohort

    def columns(view, role):
        index = np.array([row["index"] for row in simulated.planted(view, role)])
        return standardise(
            cohort.genotypes.dosages(index) if view == "snp" else cohort.views["protein"].values[:, index]
        )

    def r(a, b):
        return a.T @ b / len(cohort)

    severity = standardise(standardise(cohort.scores.values) @ [1, -1, -1])
    assert np.diag(r(columns("snp", "disease"), columns("protein", "disease")))[:2] == pytest.approx(
        [-0.55, 0.35], abs=0.02
    )
    assert r(columns("snp", "decoy_pqtl"), columns("protein", "decoy_pqtl")) == pytest.approx(0.65, abs=0.02)
    assert (r(columns("snp", "disease"), severity) > 0.08).all()
    for view, role in (("snp", "decoy_pqtl"), ("protein", "decoy_pqtl"), ("protein", "decoy_factor")):
        assert np.abs(r(columns(view, role), severity)).max() < 0.03
    assert r(columns("protein", "decoy_factor"), standardise(cohort.views["imaging"].values)).mean() > 0.15


def test_planting_on_given_genotypes_never_uses_a_real_name(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prefix = shared / "data/kg_genomewide/genotypes"
    name = prefix.with_suffix(".bim").read_text().split()[1]
    study, truth = written(tmp_path, genotypes=str(prefix), loci=[name], subjects=1000)
    assert (len(study.cohort), len(study.unlabelled[0])) == (1000, 92)
    assert truth["feature"][0] == f"sim_{name}"
    assert np.char.startswith(study.cohort.variants.id, "sim_").all()
