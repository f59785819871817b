import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pamacro.config.layout import WORKFLOW
from pamacro.config.resolve import genotype_prefixes, input_files, load, resolve, study_settings, table_paths
from pamacro.config.schema import expand, schema, validate
from pamacro.errors import InputError
from pamacro.pipeline.commands import init

DOCS = Path(__file__).parents[1] / "docs"


def touch(folder, names):
    folder.mkdir(exist_ok=True)
    for name in names.split():
        (folder / name).touch()


def study(**data):
    return {"data": {"imaging": {"vbm": "a.csv"}, "clinical": "c.csv", **data}, "scores": "ADAS"}


@pytest.fixture
def folder(tmp_path):
    touch(tmp_path, "a.csv b.csv c.csv chr1.bed chr1.bim chr1.fam chr2.bed chr2.bim chr2.fam lone.bed")
    return tmp_path


def test_without_data_the_simulated_files_are_read(folder):
    config = resolve({"cv": {"outer": 3}, "covariates": None}, [folder])
    assert config["simulated"]
    assert (config["cv"], config["covariates"]) == ({"outer": 3, "inner": 5, "repeats": 1}, [])
    assert all(file.startswith("results/simulated/") for file in input_files(config, "vbm"))


def test_exponents_that_yaml_reads_as_text_are_numbers(folder):
    config = resolve(yaml.safe_load("tuning: {grid: {snp: [1e-4, 1e2]}}"), [folder])
    assert config["tuning"]["grid"] == {"snp": [0.0001, 100]}


def test_nothing_of_the_simulation_reaches_a_users_study(folder):
    config = resolve(study(), [folder])
    assert not config["simulated"]
    assert (config["diagnosis"], config["classes"], config["scores"]) == (None, None, ["ADAS"])
    assert input_files(config, "vbm") == [str(folder / "a.csv"), str(folder / "c.csv")]


def test_every_way_to_write_a_table_has_one_form(folder):
    forms = ["b.csv", ["b.csv"], {"path": "b.csv"}, [{"path": "b*.csv", "keep": []}]]
    tables = [resolve(study(proteins=form), [folder])["data"]["proteins"] for form in forms]
    assert all(table == tables[0] for table in tables)
    assert table_paths(tables[0]) == [str(folder / "b.csv")]


@pytest.mark.parametrize("form", ["chr*", ["chr1", "chr2.bed"], {"path": "chr*.bim"}])
def test_every_way_to_write_genotypes_gives_prefixes(folder, form):
    assert genotype_prefixes(resolve(study(genotypes=form), [folder])) == [f"{folder}/chr1", f"{folder}/chr2"]


def test_paths_start_at_the_config_then_at_the_working_directory(folder, monkeypatch):
    touch(folder / "[study]", "a.csv genes.txt")
    user = study(genotypes="chr1") | {"references": {"genes": "genes.txt", "build": "hg19"}}
    (folder / "[study]/config.yaml").write_text(yaml.safe_dump(user))
    monkeypatch.chdir(folder)
    config = load(Path("[study]/config.yaml"))
    assert input_files(config, "vbm")[2:] == [
        f"{folder}/{name}" for name in ("chr1.fam", "[study]/a.csv", "c.csv")
    ]
    assert config["references"]["genes"] == f"{folder}/[study]/genes.txt"


def test_a_prepared_study_depends_on_its_own_settings_only(folder):
    other = study(imaging={"vbm": "a.csv", "more": "b.csv"}) | {"seed": 5, "cv": {"repeats": 2}}
    assert study_settings(resolve(other, [folder]), "vbm") == study_settings(
        resolve(study(), [folder]), "vbm"
    )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sed": 2}, "unknown key 'sed'. Did you mean 'seed'"),
        (study(proteins={"path": "b.csv", "were": {}}), "'data.proteins.were'. Did you mean 'where'"),
        ({"methods": ["pamacr"]}, "'methods'.*Did you mean 'pamacro'"),
        ({"tuning": {"grid": {"snps": [1]}}}, "'tuning.grid.snps'. Did you mean 'snp'"),
        ({"cv": {"outer": 1}}, "'cv.outer': 1 is less than the minimum of 2"),
        (study(proteins={"id": "RID"}), "'data.proteins': 'path' is a required"),
        (study(imaging="a.csv"), "'data.imaging'.*name -> table"),
        (study(imaging={}), "needs a named table"),
        (study(imaging={"path": "a.csv"}), "needs a name for each table"),
        (study(imaging={"../up": "a.csv"}), "names a folder"),
        (study(imaging={"simulated": "a.csv"}), "is taken"),
        (study(imaging={"vbm": "a.csv", "VBM": "b.csv"}), "is taken"),
        (study() | {"scores": []}, "`diagnosis` or `scores`"),
        (study(proteins="b.cvs"), "no file .*b.cvs. Did you mean 'b.csv'"),
        (study(proteins="*.csv"), "matches a.csv, b.csv, c.csv"),
        (study(genotypes="lone"), "no file .*lone.bim"),
        (study(unlabelled={"genotypes": "chr1", "proteins": "b.csv"}), "needs data.genotypes"),
    ],
)
def test_a_faulty_config_is_refused(folder, config, message):
    with pytest.raises(InputError, match=message):
        resolve(config, [folder])


@pytest.mark.parametrize(("text", "message"), [("seed: [1", "line 1"), ("- seed", "`key: value` lines")])
def test_a_file_that_is_no_config_is_refused(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "config.yaml")


def test_resolving_imports_nothing_heavy():
    code = "import sys, pamacro.config.resolve as c; c.resolve({}, [])\n"
    code += "print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_init_writes_a_valid_config_and_never_overwrites(tmp_path):
    init.main(tmp_path / "new", None)
    text = (tmp_path / "new/config.yaml").read_text()
    with_every_option = re.sub(r"(?m)^( *)# (?= *\w+: )", r"\1", text)
    assert "groups" in yaml.safe_load(with_every_option)
    for variant in (text, with_every_option):
        validate(expand(yaml.safe_load(variant), schema()))
    with pytest.raises(InputError, match="exists already"):
        init.main(tmp_path / "new", "adni")
    assert {file.name: file.read_text() for file in (tmp_path / "new").iterdir()} == {"config.yaml": text}


def described_keys(node):
    """Every key under any `properties`, however deep, found without the page's own walk."""
    if isinstance(node, dict):
        yield from node.get("properties", {}).items()
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from described_keys(child)


def test_the_reference_is_current_and_has_every_key():
    page = (DOCS / "config.md").read_text(encoding="utf-8")
    assert page == runpy.run_path(str(DOCS / "config_reference.py"))["page"](), "run docs/config_reference.py"
    for file in (WORKFLOW / "schemas").glob("*.schema.yaml"):
        for key, node in described_keys(yaml.safe_load(file.read_text(encoding="utf-8"))):
            assert re.search(rf"[`.]{key}` \||## {key}\n", page), f"{key} is not in docs/config.md"
            assert node.get("description", "") in page.replace("\\|", "|")
