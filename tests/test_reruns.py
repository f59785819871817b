"""A change reruns what depends on it, and nothing else."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from studies import LEAST, call, command, digests, write_study

from pamacro.config.layout import WORKFLOW
from pamacro.pipeline import fingerprint
from pamacro.results import read_table

CONFIG = LEAST | {"methods": ["pamacro", "smcca"], "references": {"genes": "genes.txt", "build": "made up"}}
REPORT = {"write_report"}
FIGURES = REPORT | {"draw_figures"}
FOLLOWUP = FIGURES | {"associations", "lookups"}
EVALUATION = FIGURES | {"evaluation", "save_model"}
PAMACRO = EVALUATION | FOLLOWUP | {"scan_pairs", "scan", "solve", "refit", "resample"}
PAMACRO |= {"rank_biomarkers", "test_terms"}
TESTS = FOLLOWUP | {"test_biomarkers", "rank_biomarkers"}
EVERYTHING = PAMACRO | TESTS | {"prepare", "draw_folds", "fit_method"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("reruns"), CONFIG)
    (folder / "genes.txt").write_text("1 10 20 G1\n")
    call(command(folder))
    return folder


def configure(study, changes):
    (study / "study.yaml").write_text(yaml.safe_dump(CONFIG | changes, sort_keys=False))


def due(study, changes=None, **options):
    """The rules that a run would execute."""
    configure(study, changes or {})
    return set(re.findall(r"^rule (\w+):", call(command(study, "--dry-run"), **options), re.M)) - {"all"}


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, set()),
        ({"figures": {"score": "MMSE"}}, FIGURES),
        ({"methods": ["pamacro", "smcca", "elastic_net"]}, EVALUATION | {"fit_method"}),
        ({"followup": {"mediation": {"resamples": 101}}}, FOLLOWUP),
        ({"biomarkers": {"resamples": 4, "fdr": 0.2}}, TESTS),
        ({"objective": "paper"}, PAMACRO),
        ({"seed": 2}, EVERYTHING - {"prepare", "test_biomarkers"}),
        ({"scores": ["ADAS"]}, EVERYTHING),
    ],
    ids=lambda value: next(iter(value), "none") if isinstance(value, dict) else "",
)
def test_a_config_value(study, changes, rules):
    assert due(study, changes) == rules


def test_adding_a_method_fits_only_that_method(study):
    configure(study, {"methods": ["pamacro", "smcca", "elastic_net"]})
    fitted = re.findall(r"^ +output: work/vbm/fits/(\w+)", call(command(study, "--dry-run")), re.M)
    assert fitted == ["elastic_net"]


@pytest.mark.parametrize(
    ("name", "added", "days_later", "rules"),
    [
        ("data/clinical.tsv", b"", 1, set()),
        ("data/clinical.tsv", b"\n", 1, EVERYTHING),
        ("data/genotypes.bim", b"\n", -1, EVERYTHING),
        ("genes.txt", b"2 10 20 G2\n", -1, FOLLOWUP | {"rank_biomarkers"}),
    ],
    ids=["touched", "edited", "replaced by an older file", "reference"],
)
def test_an_input(study, tmp_path, name, added, days_later, rules):
    file, kept = study / name, shutil.copy2(study / name, tmp_path)
    moment = file.stat().st_mtime + 86400 * days_later
    file.write_bytes(file.read_bytes() + added)
    os.utime(file, (moment, moment))
    try:
        assert due(study) == rules
    finally:
        shutil.copy2(kept, file)


@pytest.mark.parametrize(("deleted", "rules"), [("work", PAMACRO), (".snakemake", EVERYTHING)])
def test_a_change_is_seen_after_a_clean_up(study, tmp_path, deleted, rules):
    (study / deleted).rename(tmp_path / "kept")
    try:
        assert due(study, {"objective": "paper"}) >= rules
    finally:
        shutil.rmtree(study / deleted, ignore_errors=True)
        (tmp_path / "kept").rename(study / deleted)


def test_a_large_input_is_known_by_its_size_and_date(tmp_path):
    (file := tmp_path / "large.bed").write_bytes(bytes(fingerprint.HASHED_BYTES + 1))
    before = fingerprint.stamps([str(file)])
    assert fingerprint.stamps([str(file)]) == before
    os.utime(file, (0, 0))
    assert fingerprint.stamps([str(file)]) != before


@pytest.mark.parametrize(
    ("source", "rules"),
    [
        ("model/blocks.py", PAMACRO),
        ("methods/cca/canonical.py", EVALUATION | {"fit_method"}),
        ("report/figures/mediation.py", FIGURES),
        ("report/page.html", REPORT),
    ],
    ids=["solver", "baseline", "figure", "template"],
)
def test_a_source_file(study, tmp_path, source, rules):
    copy = shutil.copytree(WORKFLOW, tmp_path / "workflow", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(WORKFLOW.parent / "envs", tmp_path / "envs")
    with (copy / "scripts" / "pamacro" / source).open("a") as file:
        file.write("\n")
    assert due(study, env=os.environ | {"PYTHONPATH": str(copy / "scripts")}) == rules


# Runs the imports at the top of a step's module and inside the step, and lists what Python has then loaded.
IMPORTS = """
import ast, importlib, inspect, json, sys
step = sys.argv[1].split(".")
function = getattr(importlib.import_module(f"pamacro.pipeline.steps.{step[0]}"), step[1])
for node in ast.walk(ast.parse(inspect.getsource(function))):
    if isinstance(node, ast.Import | ast.ImportFrom):
        exec(ast.unparse(node))
print(json.dumps({name: getattr(module, "__file__", None) for name, module in sys.modules.items()}))
"""
STEPS = sorted(
    {s for f in WORKFLOW.glob("rules/*.smk") for s in re.findall(r'step\("([\w.]+)"', f.read_text())}
)
SHORT = (
    "fit.scan",
    "fit.solve",
    "fit.refit",
    "fit.ablation",
    "methods.fit",
    "evaluation.save",
    "report.write",
)


@pytest.mark.parametrize("step", STEPS)
def test_a_fingerprint_covers_what_a_step_imports_and_short_steps_import_little(step):
    loaded = json.loads(call([sys.executable, "-c", IMPORTS, step]))
    own = {Path(file).resolve() for name, file in loaded.items() if name.startswith("pamacro.")}
    assert {file for file in own if file.name != "__init__.py"} <= set(fingerprint.sources(step))
    assert step not in SHORT or not loaded.keys() & {"sklearn", "statsmodels", "scipy.stats", "matplotlib"}


def test_the_target_biomarkers_fits_nothing_and_a_later_study_adds_the_weights(tmp_path):
    folder = write_study(tmp_path, LEAST)
    call(command(folder, "biomarkers"))
    results = folder / "results" / "vbm"
    table = read_table(results / "biomarkers.tsv")
    assert table["q_value"].notna().all() and table["weight"].isna().all()
    assert len(read_table(results / "effects.tsv")) and (results / "gwas" / "ADAS.tsv.gz").is_file()
    assert not (folder / "work" / "vbm" / "fits").exists()
    later = set(re.findall(r"^rule (\w+):", call(command(folder, "--dry-run")), re.M))
    assert "rank_biomarkers" in later and "test_biomarkers" not in later


def test_no_working_file_of_the_tuning_is_kept(study):
    assert list(study.glob("logs/vbm/solve_*")) and not list(study.glob("work/vbm/tuning/*"))


def test_what_an_earlier_config_left_behind_is_not_in_the_new_report(study):
    """Last in this file, since it runs the shared study again."""
    report, results = study / "results" / "report.html", study / "results" / "vbm"
    assert "smcca" in report.read_text().lower()
    fits = {file: file.stat().st_mtime_ns for file in study.glob("work/vbm/fits/*/*")}
    inputs = digests(study, "data/*")
    (results / "ablation.tsv").write_text("variant\nleft_behind\n")
    shutil.copy(results / "figures" / "fig2_performance.png", results / "figures" / "left_behind.png")
    configure(study, {"methods": ["pamacro"]})
    call(command(study))
    words = re.sub(r"base64,[^\"]*", "", report.read_text()).lower()
    assert "smcca" not in words and "left_behind" not in words
    assert not (results / "figures" / "left_behind.png").exists()
    assert fits == {file: file.stat().st_mtime_ns for file in fits}
    assert inputs == digests(study, "data/*")
