"""Small studies on files like a user's, for the tests that run the workflow."""

import hashlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml

from pamacro.data.outcomes import Diagnosis, Score
from pamacro.io import store
from pamacro.pipeline.steps import simulate
from pamacro.results import read_table
from pamacro.simulation.files import FILES

COHORT = {"subjects": 80, "unlabelled": 40, "snps": 400, "proteins": 30, "regions": 20, "exposures": 3}
WHOLE = {  # every rule that a user's study has
    "data": {
        "genotypes": "data/genotypes",
        "imaging": {"vbm": "data/vbm.tsv"},
        **{table: f"data/{table}.tsv" for table in ("proteins", "environment", "clinical")},
    },
    "diagnosis": "diagnosis",
    "scores": ["ADAS", "MMSE"],
    "cv": {"outer": 2, "inner": 2},
    "tuning": {"points": 3},
    "biomarkers": {"resamples": 4},
    "followup": {"mediation": {"resamples": 100}},
    "jobs": {"folds": 1},
}
LEAST = WHOLE | {  # one job a rule
    "methods": ["pamacro"],
    "ablation": False,
    "jobs": {"folds": 1, "grid_chunks": 1, "partitions": 1},
}


def write_cohort(folder, simulation):
    folder.mkdir(parents=True)
    for name, content in simulate.cohort(simulation, 1).items():
        store.save(content, folder / Path(FILES[name]).name)


def saved(results, folder):
    """A step's results, written as its job would write them and read again."""
    for name, result in results.items():
        store.save(result, folder / name)
    return {name: read_table(folder / name) for name in results}


def write_study(folder, config):
    write_cohort(folder / "data", COHORT)
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return folder


def command(folder, *arguments, python=sys.executable):
    where = ["--configfile", folder / "study.yaml", "--directory", folder]
    return [python, "-m", "pamacro", "run", *arguments, *where]


def call(words, succeeds=True, **options):
    """Returns all that the command printed."""
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def digests(folder, pattern="results/**/*.tsv"):
    found = sorted(folder.glob(pattern))
    assert found
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest() for file in found}


def assert_tables_match(folder, other):
    assert digests(folder).keys() == digests(other).keys()
    for name in digests(folder):
        tables = read_table(folder / name), read_table(other / name)
        pd.testing.assert_frame_equal(*tables, rtol=0, atol=1e-4, obj=name)


def predicted(model, cohort):
    """The scores side by side, and the class probabilities."""
    kinds = {Score: [np.zeros((len(cohort), 0))], Diagnosis: [np.zeros((len(cohort), 0))]}
    for outcome, values in model.predict(cohort).items():
        kinds[type(outcome)].append(values)
    return SimpleNamespace(scores=np.column_stack(kinds[Score]), probabilities=np.hstack(kinds[Diagnosis]))
