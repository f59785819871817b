"""`pamacro predict` on files, as a user runs it."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from bed_reader import to_bed
from studies import predicted

from pamacro.data.folds import nested_folds
from pamacro.data.views import PAPER_VIEWS
from pamacro.errors import InputError
from pamacro.io import store
from pamacro.methods.elastic_net.fit import fit_elastic_net
from pamacro.methods.fitted import Fits
from pamacro.methods.nested import Search
from pamacro.methods.pamacro.grid import design
from pamacro.pipeline.commands import predict
from pamacro.pipeline.steps import evaluation
from pamacro.results import read_table
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

CV = {"outer": 3, "inner": 2, "repeats": 1}
FILES = {"proteins": "proteins.csv", "imaging": {"vbm": "imaging.csv"}, "environment": "environment.csv"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model, its own predictions for 40 new subjects, and their files with everything rearranged."""
    folder, rng = tmp_path_factory.mktemp("predict"), np.random.default_rng(0)
    recipe = Recipe(
        subjects=340, unlabelled=0, snps=200, proteins=12, regions=14, exposures=2, direct_effect=1
    )
    everyone = simulate(recipe, 1).study
    study, new = everyone.training(np.arange(300)), everyone.cohort.take(np.arange(300, 340))
    folds = nested_folds(study.cohort, **CV).values()
    fits = Fits("elastic_net", [(fold, fit_elastic_net(study, fold, Search(design(6)))) for fold in folds])
    store.save(fits, folder / "fits")
    store.save_study(study, folder / "study")
    evaluation.save(folder / "study", [folder / "fits"], "vbm", True, folder / "model.npz")

    for view, (name, _) in PAPER_VIEWS.items():
        frame = pd.DataFrame(new.views[name].values, new.subjects, new.views[name].names)
        frame = frame.assign(unused=1.5).sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
        frame.to_csv(folder / f"{view}.csv", index_label="id")
    order = rng.permutation(len(new.variants))
    snps = new.variants.take(order)
    properties = {"iid": new.subjects, "sid": snps.id, "chromosome": snps.chromosome}
    properties |= {"bp_position": snps.position, "allele_1": snps.other, "allele_2": snps.counted}
    to_bed(folder / "swapped.bed", 2 - new.genotypes.dosages(order), properties)
    assert fits.refit.predictor.coefficients["snp"].any()
    return folder, predicted(fits.refit, new)


def configure(folder, data):
    (folder / "new.yaml").write_text(yaml.safe_dump({"data": data}))
    return folder / "new.yaml"


def run(folder, data, method=None):
    predict.main(folder / "model.npz", configure(folder, data), folder / "scored.tsv", method)
    return read_table(folder / "scored.tsv")


def test_a_new_process_reproduces_the_fit_with_columns_shuffled_and_alleles_swapped(trained):
    folder, expected = trained
    config = configure(folder, FILES | {"genotypes": "swapped"})
    command = ["predict", folder / "model.npz", "--configfile", config, "--output", folder / "out/new.tsv"]
    done = subprocess.run([sys.executable, "-m", "pamacro", *command], capture_output=True, text=True)
    assert done.returncode == 0 and "simulated data" in done.stderr, done.stderr
    table = read_table(folder / "out/new.tsv")
    scores = table.dropna(subset="lower")["predicted"].to_numpy(float)
    assert scores == pytest.approx(expected.scores.ravel(), abs=1e-9)
    assert table.filter(like="probability_").dropna().to_numpy() == pytest.approx(expected.probabilities)
    assert not table.filter(like="missing_").to_numpy().any()


def test_absent_views_are_reported_and_widen_the_intervals(trained, capsys):
    full = run(trained[0], FILES | {"genotypes": "swapped"}).dropna(subset="lower")
    assert "absent" not in capsys.readouterr().err
    part = run(trained[0], {"proteins": FILES["proteins"]}).dropna(subset="lower")
    assert "imaging data are absent for 40 of 40 subjects" in capsys.readouterr().err
    assert (part.contribution_imaging == 0).all() and (part.missing_imaging == 1).all()
    assert part.contribution_protein.tolist() == full.contribution_protein.tolist()
    assert (part.upper - part.lower > 1.02 * (full.upper - full.lower)).all()


def test_files_with_none_of_the_models_features_are_refused(trained):
    (trained[0] / "other.csv").write_text("id,stranger\na,1.5\nb,2.5\n")
    with pytest.raises(InputError, match="none of the features"):
        run(trained[0], {"imaging": {"vbm": "other.csv"}})


def test_an_unknown_method_lists_those_in_the_file(trained):
    with pytest.raises(InputError, match="choose from elastic_net"):
        run(trained[0], FILES, "smcca")
