"""Who and what a study is made of, and each fault that must stop it before any fit."""

import hashlib

import numpy as np
import pandas as pd
import pytest
import yaml
from bed_reader import to_bed
from studies import saved

from pamacro import cli
from pamacro.config.resolve import resolve, study_settings
from pamacro.errors import InputError
from pamacro.evaluation.saved import Description
from pamacro.io.new_subjects import read_new_subjects
from pamacro.io.notes import Notes
from pamacro.io.store import load_study
from pamacro.io.study import read_study
from pamacro.pipeline.steps import inputs
from pamacro.results import read_table

SNPS = 300


class Files:
    """Sixty subjects in every file, to be spoilt by a test before they are written."""

    def __init__(self, folder):
        rng, self.folder = np.random.default_rng(0), folder
        ids = pd.Index([f"{number:04}" for number in range(1, 61)], name="subject")
        self.genotypes = pd.DataFrame(rng.binomial(2, 0.3, (60, SNPS)).astype(float), ids)
        self.proteins = pd.DataFrame(rng.normal(size=(60, 3)).round(4), ids, ["p1", "p2", "p3"])
        self.imaging = pd.DataFrame(rng.normal(5, size=(60, 2)).round(4), ids, ["left", "right"])
        sex, score = rng.choice(["Female", "Male"], 60), rng.normal(20, 3, 60).round(2)
        self.environment = pd.DataFrame({"sex": sex, "bmi": rng.normal(25, size=60).round(1)}, ids)
        self.clinical = pd.DataFrame({"DX": ["CN", "MCI", "AD"] * 20, "ADAS": score, "sex": sex}, ids)
        self.clinical["family"] = [f"f{number // 2}" for number in range(60)]
        data = {view: f"{view}.csv" for view in ("proteins", "environment", "clinical")}
        self.config = {
            "data": {"genotypes": "g", "imaging": {"vbm": "imaging.csv"}, **data},
            "diagnosis": "DX",
            "classes": ["CN", "MCI", "AD"],
            "scores": ["ADAS"],
        }

    def write_genotypes(self, prefix, frame, alleles="AG"):
        count = frame.shape[1]
        properties = {
            "iid": frame.index,
            "sid": [f"snp{j}" for j in frame],
            "chromosome": ["1"] * count,
            "bp_position": [100_000 * (j + 1) for j in frame],
            "allele_1": [alleles[0]] * count,
            "allele_2": [alleles[1]] * count,
        }
        to_bed(self.folder / f"{prefix}.bed", frame.to_numpy(float, copy=True), properties=properties)

    def write(self):
        self.write_genotypes("g", self.genotypes)
        for view in ("proteins", "imaging", "environment", "clinical"):
            getattr(self, view).to_csv(self.folder / f"{view}.csv")
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        return str(self.folder / "config.yaml")

    def read(self):
        self.write()
        self.notes = Notes()
        return read_study(resolve(self.config, [self.folder]), "vbm", self.notes)

    def count(self, status, reason):
        table = self.notes.table()
        return table["count"][(table["status"] == status) & table["reason"].str.startswith(reason)].sum()


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def contents(cohort):
    tables = {name: vars(table) for name, table in cohort.views.items()}
    tables |= {"covariates": vars(cohort.covariates), "scores": vars(cohort.scores)}
    others = {name: getattr(cohort, name) for name in ("subjects", "diagnosis", "classes", "groups")}
    return tables | others | {"dosages": cohort.genotypes.dosages(np.arange(len(cohort.variants)))}


def test_views_are_joined_by_id_whatever_the_order_and_letter_case(files):
    files.config |= {"covariates": ["sex"], "groups": "family"}
    clean = files.read().cohort
    np.testing.assert_array_equal(contents(clean)["dosages"], files.genotypes)
    np.testing.assert_array_equal(clean.views["protein"].values, files.proteins)
    assert [clean.classes[code] for code in clean.diagnosis] == list(files.clinical["DX"])
    assert (clean.diagnosis_name, clean.covariates.names) == ("DX", ("sex=male",))
    for seed, view in enumerate(["genotypes", "proteins", "imaging", "environment", "clinical"]):
        setattr(files, view, getattr(files, view).sample(frac=1, random_state=seed))
    files.clinical.iloc[::2, [0, 2, 3]] = files.clinical.iloc[::2, [0, 2, 3]].map(str.swapcase)
    files.clinical.columns = files.clinical.columns.str.swapcase()
    np.testing.assert_equal(contents(files.read().cohort), contents(clean))


def test_subjects_are_labelled_unlabelled_or_dropped_by_what_they_have(files):
    files.config |= {"covariates": ["sex", "bmi"], "groups": "family"}
    files.clinical.iloc[:10, :2] = None
    files.clinical.iloc[20, 0] = files.clinical.iloc[21, 1] = None  # one outcome is enough
    files.imaging, files.genotypes = (
        files.imaging.drop(["0011", "0012"]),
        files.genotypes.drop(["0001", "0014"]),
    )
    files.proteins.loc["0015"] = np.nan
    study = files.read()
    (unlabelled,) = study.unlabelled
    assert list(study.cohort.subjects) == ["0013", *files.clinical.index[15:]]
    assert list(unlabelled.subjects) == list(files.clinical.index[1:12])
    assert list(unlabelled.groups) == list(files.clinical["family"][1:12])
    np.testing.assert_array_equal(unlabelled.covariates.values[:, 1], files.environment["bmi"][1:12])
    np.testing.assert_array_equal(contents(unlabelled)["dosages"], files.genotypes.loc[unlabelled.subjects])
    assert [files.count("dropped", f"no {view}") for view in ("outcome", "genotypes", "proteins")] == [
        1,
        1,
        1,
    ]

    files.config["data"]["incomplete"] = "impute"
    cohort = files.read().cohort
    assert list(cohort.subjects[:3]) == ["0013", "0014", "0015"]
    assert np.isnan(contents(cohort)["dosages"]).all(axis=1).nonzero()[0].tolist() == [1]


def test_a_subject_without_a_group_is_alone_and_ancestry_is_passed_on(files):
    files.config |= {"groups": "family", "ancestry": {"components": 2}}
    files.clinical.iloc[:2, 3] = None
    cohort = files.read().cohort
    assert (len(set(cohort.groups)), cohort.ancestry_components) == (31, 2)


def test_imaging_and_one_outcome_are_enough(files):
    files.config = {"data": {"imaging": {"vbm": "imaging.csv"}, "clinical": "clinical.csv"}, "scores": "ADAS"}
    study = files.read()
    assert (len(study.cohort), study.cohort.classes, study.unlabelled) == (60, (), ())
    assert not {"snp", "protein"} & study.cohort.roles.keys()


def test_a_second_cohort_is_harmonised_and_its_repeats_are_caught(files):
    rng, ids = np.random.default_rng(1), pd.Index([f"x{number:02}" for number in range(20)], name="id")
    second = pd.DataFrame(rng.binomial(2, 0.3, (20, SNPS)).astype(float), ids).rename({"x00": "0005"})
    second.iloc[1, 3:] = files.genotypes.iloc[7, 3:]  # the same person under another id, with a few errors
    second.iloc[2, ::2] = files.genotypes.iloc[8, ::2]  # a relative
    files.write_genotypes("second", 2 - second.iloc[:, :0:-1], alleles="CT")
    proteins = pd.DataFrame(rng.normal(size=(20, 3)).round(3), second.index, ["P3", "other", "p1"])
    proteins.to_csv(files.folder / "second.csv")
    files.config["data"]["unlabelled"] = {"genotypes": "second", "proteins": "second.csv"}
    (other,) = files.read().unlabelled
    second[0] = np.nan
    assert list(other.subjects) == list(ids[2:])
    np.testing.assert_array_equal(contents(other)["dosages"], second[2:])
    np.testing.assert_array_equal(
        other.views["protein"].values, proteins[2:].reindex(columns=["p1", "p2", "P3"])
    )
    assert [files.count("warning", f"in both cohorts, by {how}") for how in ("id", "genotypes")] == [1, 1]


def spoil(view, **columns):
    return lambda files: setattr(
        files, view, getattr(files, view).assign(**{n: f(files) for n, f in columns.items()})
    )


def rename(view, change):
    return lambda files: setattr(files, view, getattr(files, view).rename(change))


FAULTS = {
    "proteins.csv have no subject id in common.\n  imaging.csv: 0001, .*\n  proteins.csv: P0001": rename(
        "proteins", "P{}".format
    ),
    "imaging.csv has the id '0007' where g.fam has '7'": rename("genotypes", {"0007": "7"}),
    "clinical.csv, lines 2, 3: duplicate id '0001'": rename("clinical", {"0002": "0001"}),
    "imaging.csv, line 2, column 'site': 'A' is not a finite": spoil("imaging", site=lambda f: "A"),
    "clinical.csv, line 2, column 'ADAS': 'inf'": spoil("clinical", ADAS=lambda f: np.inf),
    r"clinical.csv, line 61, column 'ADAS': '-4.0' looks like a code": spoil(
        "clinical", ADAS=lambda f: [*f.clinical["ADAS"][:-1], -4]
    ),
    r"column 'DX': 'Mci_' \(1 subjects\) is not among `classes`. Did you mean 'MCI'": spoil(
        "clinical", DX=lambda f: [*f.clinical["DX"][:-1], "Mci_"]
    ),
    "class 'AD' has 6 labelled subjects, too small for 5 outer and 5 inner folds, which need 7": spoil(
        "clinical", DX=lambda f: ["AD"] * 6 + ["CN", "MCI"] * 27
    ),
    "class 'CN' has 20 labelled subjects in 2 groups": lambda f: f.config.update(groups="sex"),
    "environment.csv: the predictor 'DX=cn' is the outcome 'DX'": spoil(
        "environment", DX=lambda f: f.clinical["DX"]
    ),
    "clinical.csv: the predictor 'ADAS' is the outcome": lambda f: f.config.update(covariates=["ADAS"]),
    "proteins.csv: the predictor 'x' is a copy of the outcome 'ADAS'": spoil(
        "proteins", x=lambda f: np.exp(-f.clinical["ADAS"] / 2).mask(f.proteins["p1"] > 1)
    ),
    "imaging.csv: the predictor 'x' is a copy of the outcome 'DX'": spoil(
        "imaging", x=lambda f: [2, 0, 1] * 20
    ),
    "clinical.csv has no column 'ADSA'. Did you mean 'ADAS'": lambda f: f.config.update(scores=["ADSA"]),
    "unknown key 'covariate'. Did you mean 'covariates'": lambda f: f.config.update(covariate=["sex"]),
    "none of the 300 SNPs passes": lambda f: setattr(f, "genotypes", 0 * f.genotypes),
}


@pytest.mark.parametrize("message", FAULTS)
def test_each_fault_stops_check_with_its_place(files, message):
    FAULTS[message](files)
    with pytest.raises(SystemExit, match=message):
        cli.main(["check", "--configfile", files.write()])


def test_a_missing_code_does_not_become_a_class(files):
    files.config["classes"] = None
    files.clinical["DX"] = [1, 2.0, -4] * 20
    with pytest.raises(InputError, match=r"'-4.0' looks like a code"):
        files.read()
    files.config["data"]["clinical"] = {"path": "clinical.csv", "missing": -4}
    files.config["classes"] = [2, 1]
    cohort = files.read().cohort
    assert (cohort.classes, list(cohort.diagnosis[:3])) == (("2", "1"), [1, 0, -1])


def test_a_predictor_like_an_outcome_can_be_allowed(files):
    files.environment["earlier"] = files.clinical["ADAS"] - 1
    files.config["data"]["allow_predictors"] = ["earlier"]
    assert "earlier" in files.read().cohort.views["exposure"].names
    assert files.count("warning", "like an outcome") == 1


def test_check_reports_classes_filters_and_the_plan(files, capsys):
    files.genotypes[[0, 1]], files.proteins["flat"] = 0.0, 1.0
    files.genotypes.iloc[:7, 2], files.genotypes[3] = np.nan, 1.0
    files.config["genotype_filters"] = {"min_hwe_p": "1e-6"}
    cli.main(["check", "--configfile", files.write()])
    printed = " ".join(capsys.readouterr().out.split())
    for line in (
        "20 subjects in class MCI",
        "2 SNPs minor allele",
        "1 SNPs a share of missing",
        "1 SNPs Hardy",
    ):
        assert line in printed
    assert "kept 296 SNPs" in printed
    assert "labelled subject: flat" in printed
    assert "jobs" in printed


def test_prepare_writes_the_study_and_its_tables_without_ids(files, tmp_path):
    files.config["data"]["proteins"] = {
        "path": "proteins.csv",
        "where": {"subject": list(files.proteins.index[1:])},
    }
    expected, config = files.read(), resolve(files.config, [tmp_path])
    outputs = {name: tmp_path / name for name in ("study", "check", "cohort", "inputs")}
    saved(inputs.prepare("vbm", study_settings(config, "vbm"), outputs["study"]), tmp_path)
    np.testing.assert_equal(contents(load_study(outputs["study"]).cohort), contents(expected.cohort))
    summary = read_table(outputs["cohort"]).query("variable == 'ADAS'").set_index("class")
    by_class = files.clinical[1:].groupby("DX")["ADAS"].agg(["count", "mean", "std"])
    np.testing.assert_allclose(summary.loc[by_class.index, ["n", "mean", "sd"]], by_class, rtol=1e-7)
    digests = read_table(outputs["inputs"]).set_index("file")["sha256"]
    assert (len(digests), digests["g.bed"]) == (
        7,
        hashlib.sha256((tmp_path / "g.bed").read_bytes()).hexdigest(),
    )
    assert not any(subject in outputs["check"].read_text() for subject in files.clinical.index)


@pytest.mark.parametrize("row", [0, 1, 2, 3])
def test_one_new_subject_is_read_as_in_training(files, row):
    files.config["covariates"] = ["sex"]
    trained = files.read().cohort
    for view in ("proteins", "environment", "clinical"):
        getattr(files, view).iloc[[row], ::-1].drop(columns="DX", errors="ignore").to_csv(
            files.folder / f"{view}.csv"
        )
    files.write_genotypes("g", 2 - files.genotypes.iloc[[row]], alleles="GA")
    config = resolve({"data": files.config["data"] | {"imaging": None}}, [files.folder], predicting=True)
    about = Description.of(trained, "vbm", False, {})
    new, old = (
        contents(read_new_subjects(config, about, trained.variants, Notes())),
        contents(trained.take([row])),
    )
    for name in ("protein", "exposure", "covariates", "dosages", "subjects"):
        np.testing.assert_equal(new[name], old[name])
    assert np.isnan(new["imaging"]["values"]).all()


@pytest.mark.parametrize(
    ("name", "proteins", "imaging", "outcomes", "labelled"),
    [
        ("csf_alzheimer", "proteins", "pathology", {"diagnosis": "diagnosis"}, 333),
        (
            "do_liver_proteome",
            "proteins",
            "body_imaging",
            {"diagnosis": "weight_class", "scores": "gtt_auc"},
            192,
        ),
        ("hs_mice", "biochemistry_without_hdl", "body", {"diagnosis": "HDL_class", "groups": "cage"}, 1594),
        (
            "do_svenson2012",
            "blood_without_chol",
            "body_imaging",
            {"scores": "CHOL2", "covariates": "male"},
            136,
        ),
    ],
)
def test_the_real_cohorts_read_with_the_defaults(shared, name, proteins, imaging, outcomes, labelled):
    data = {"genotypes": "genotypes", "proteins": f"{proteins}.tsv", "imaging": {"a": f"{imaging}.tsv"}}
    data |= {"environment": "environment.tsv", "clinical": "outcomes.tsv"}
    cohort = read_study(resolve({"data": data, **outcomes}, [shared / "data" / name]), "a").cohort
    expected = pd.read_csv(shared / "data" / name / data["proteins"], sep="\t", index_col=0)
    assert len(cohort) == labelled
    np.testing.assert_allclose(cohort.views["protein"].values, expected.loc[cohort.subjects], rtol=1e-14)
