"""The ADNI preset on a simulated cohort, written in the layouts that ADNI documents. No value is real."""

import numpy as np
import pandas as pd
import pytest
import yaml
from bed_reader import to_bed

from pamacro.config.resolve import load, resolve
from pamacro.io.study import read_study
from pamacro.pipeline.commands import init
from pamacro.results import read_table
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

RECIPE = Recipe(
    unlabelled=40,
    snps=400,
    proteins=20,
    locus_effects=(0.6,),
    protein_effects=(0.5,),
    pqtl_correlations=(),
    interaction_effects=(0.6, 0.6),
    affected_regions=8,
)
# ADNI's column and the preset's name for each simulated exposure. The first two interact with a SNP.
EXPOSURES = {
    "NXTREMOR": "tremor", "BMI": "bmi", "MH16SMOK": "smoking", "HMSTROKE": "stroke", "AGE": "age",
    "HMHYPERT": "hypertension", "MH14ALCH": "alcohol_abuse", "PTEDUCAT": "education",
    "MH4CARD": "cardiovascular", "VSBPSYS": "systolic_pressure", "MH13ALLE": "drug_sensitivity",
    "NXGAIT": "abnormal_gait", "VSBPDIA": "diastolic_pressure", "NXVISUAL": "visual_impairment",
    "NXAUDITO": "auditory_impairment", "NXMOTOR": "motor_weakness",
}  # fmt: skip
CENTRES = {"BMI": 27, "AGE": 75, "PTEDUCAT": 16, "VSBPSYS": 135, "VSBPDIA": 75}


def analyte(name):
    return f"Invented {name} (ug/ml)"


class Download:
    """The preset's folder with downloads in it, and the values that they should yield."""

    def __init__(self, folder, decoded=False):
        init.main(folder, "adni")
        (folder / "downloads").mkdir()
        self.folder, self.decoded, self.rng = folder, decoded, np.random.default_rng(0)
        self.simulated = simulate(RECIPE, 1)
        self.cohorts = (self.simulated.study.cohort, *self.simulated.study.unlabelled)
        self.everyone = np.array([*range(3, 3 + 5 * 283, 5), 10530])
        self.rids = self.everyone[: RECIPE.subjects]
        self.exposures = pd.DataFrame(self.cohorts[0].views["exposure"].values, self.rids, list(EXPOSURES))
        for name, values in self.exposures.items():
            self.exposures[name] = CENTRES[name] + 3 * values if name in CENTRES else 1.0 * (values > 0.5)
        self.write_genotypes()
        self.write_proteins()
        self.write_imaging()
        self.write_clinical()

    def save(self, name, *visits):
        pd.concat(visits).sample(frac=1, random_state=0).to_csv(
            self.folder / "downloads" / name, index=False, quoting=1
        )

    def rows(self, visit, values, **more):
        return pd.DataFrame(
            {"ORIGPROT": "ADNI1", "ID": 7, "RID": self.rids, "VISCODE": visit, **more, **values}
        )

    def visits(self, visit, values, other="m12", **more):
        """The wanted visit, and another whose values belong to other subjects."""
        values = {name: np.asarray(column) for name, column in values.items()}
        return self.rows(visit, values, **more), self.rows(
            other, {n: v[::-1] for n, v in values.items()}, **more
        )

    def write_genotypes(self):
        variants = self.cohorts[0].variants
        self.dosages = np.vstack([c.genotypes.dosages(np.arange(RECIPE.snps)) for c in self.cohorts])
        properties = {
            "fid": np.arange(len(self.everyone)) + 1,
            "iid": [f"{rid % 140:03}_S_{rid:04}" for rid in self.everyone],
            "sid": variants.id,
            "chromosome": variants.chromosome,
            "bp_position": variants.position,
            "allele_1": variants.counted,
            "allele_2": variants.other,
        }
        to_bed(
            self.folder / "downloads/ADNI_cluster_01_forward_757LONI.bed", self.dosages, properties=properties
        )

    def write_proteins(self):
        names = list(map(analyte, self.cohorts[0].views["protein"].names))
        self.proteins = pd.DataFrame(
            np.vstack([c.views["protein"].values for c in self.cohorts]), self.everyone, names
        )
        self.proteins.iloc[3, 1] = np.nan
        keys = {
            "ID": 1,
            "RID": self.everyone,
            "Visit_Code": "bl",
            "RBM Sample ID": 5,
            "Sample_Received_Date": "x",
        }
        table = pd.DataFrame(keys, self.everyone).join(self.proteins.astype(object).fillna("."))
        later = table.assign(Visit_Code="m12", RID=self.everyone[::-1])
        self.save("adni_plasma_qc_multiplex_11Nov2010.csv", table, later)
        csf = table[:50].drop(columns="Visit_Code").rename(columns={"RID": "rid"})
        self.save("Biomarkers Consortium ADNI CSF QC Multiplex data.csv", csf)

    def write_imaging(self):
        coded = {}
        for entry, table in self.simulated.imaging.items():
            code = pd.read_csv(self.folder / f"{entry}_labels.tsv", sep="\t", index_col="name")["code"]
            coded[entry] = dict(zip(code[list(table.names)], table.values.T, strict=True))
        wanted, longitudinal = self.visits("sc", coded["vbm"], "sc", RECNO=1, IMAGEUID=31084, ETIV=1.6)
        self.save("UASPMVBM_01Jan2020.csv", wanted, longitudinal.assign(RECNO=2))
        others = {
            "IMAGEUID": 40000,
            "RUNDATE": "2010-05-01",
            "OVERALLQC": "Pass",
            "ST10CV": 1.5e6,
            "ST100SV": "",
        }
        wanted, wrong = self.visits("sc", coded["freesurfer"], "sc", ST24CV=1700, **others)
        wrongs = [{"VISCODE": "m06"}, {"OVERALLQC": "Fail"}, {"RUNDATE": "2009-11-30"}, {"IMAGEUID": 9999}]
        self.save(
            "UCSFFSX_11_02_15_01Jan2020.csv", wanted, *(wrong[:20].assign(**change) for change in wrongs)
        )

    def coded(self, name, numbers, words):
        return np.array(words if self.decoded else numbers)[self.exposures[name].astype(int)]

    def write_clinical(self):
        cohort, e = self.cohorts[0], self.exposures
        merged = dict(zip(["ADAS13", "MMSE", "RAVLT_immediate"], cohort.scores.values.T, strict=True))
        merged |= {"DX": np.array(["CN", "MCI", "Dementia"])[cohort.diagnosis], **e[["AGE", "PTEDUCAT"]]}
        self.save("ADNIMERGE_01Jan2020.csv", *self.visits("bl", merged, ABETA=">1700", PTGENDER="Male"))
        history = {name: self.coded(name, [0, 1], ["No", "Yes"]) for name in e if name.startswith("MH")}
        self.save("MEDHIST_01Jan2020.csv", *self.visits("sc", history, "f"))
        exam = {name: self.coded(name, [1, 2], ["Absent", "Present"]) for name in e if name.startswith("NX")}
        exam |= {name: self.coded(name, [1, 2], ["Normal", "Abnormal"]) for name in ("NXMOTOR", "NXGAIT")}
        self.save("NEUROEXM_01Jan2020.csv", *self.visits("sc", exam, "m36"))
        ischaemia = {
            "HMSTROKE": self.coded("HMSTROKE", [0, 2], ["Absent", "Present - 2 points"]),
            "HMHYPERT": self.coded("HMHYPERT", [0, 1], ["Absent", "Present - 1 point"]),
        }
        self.save("MODHACH_01Jan2020.csv", *self.visits("sc", ischaemia, "f"))
        metres, (metric_weight, metric_height) = (
            self.rng.uniform(1.5, 1.9, len(e)),
            self.rng.integers(2, size=(2, len(e))),
        )
        vitals = {
            "VSWEIGHT": e["BMI"] * metres**2 * np.where(metric_weight, 1, 1 / 0.45359237),
            "VSWTUNIT": np.array(["pounds", "kilograms"] if self.decoded else [1, 2])[metric_weight],
            "VSHEIGHT": metres * np.where(metric_height, 100, 100 / 2.54),
            "VSHTUNIT": np.array(["inches", "centimeters"] if self.decoded else [1, 2])[metric_height],
            **e[["VSBPSYS", "VSBPDIA"]],
        }
        screening, baseline = self.visits("sc", vitals, "bl")
        screening.loc[0, "VSHEIGHT"], screening.loc[1, "VSBPSYS"] = -1, -4
        e.loc[self.rids[0], "BMI"] = e.loc[self.rids[1], "VSBPSYS"] = np.nan
        self.save("VITALS_01Jan2020.csv", screening, baseline.assign(VSHEIGHT=-4, VSHTUNIT=-4))


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    return Download(tmp_path_factory.mktemp("adni"))


@pytest.mark.parametrize(("entry", "decoded"), [("vbm", False), ("freesurfer", True)])
def test_the_preset_reads_every_value_back(tmp_path, entry, decoded):
    download = Download(tmp_path, decoded)
    study = read_study(load(tmp_path / "config.yaml"), entry)
    cohort, original = study.cohort, download.cohorts[0]
    rows = np.searchsorted(download.rids, cohort.subjects.astype(int))
    assert sorted(cohort.subjects.astype(int)) == list(download.rids)
    assert sorted(study.unlabelled[0].subjects.astype(int)) == list(download.everyone[RECIPE.subjects :])
    np.testing.assert_array_equal(cohort.genotypes.dosages(np.arange(RECIPE.snps)), download.dosages[rows])
    np.testing.assert_array_equal(cohort.diagnosis, original.diagnosis[rows])
    np.testing.assert_array_equal(cohort.scores.values, original.scores.values[rows])
    regions = download.simulated.imaging[entry]
    expected = {
        "imaging": pd.DataFrame(regions.values, columns=regions.names),
        "protein": download.proteins,
        "exposure": download.exposures.rename(columns=EXPOSURES),
    }
    for view, frame in expected.items():
        table = cohort.views[view]
        assert sorted(table.names) == sorted(frame)
        np.testing.assert_allclose(table.values, frame[list(table.names)].iloc[rows], rtol=1e-12)


def test_the_commented_csf_table_joins_the_plasma_one(download):
    text = (download.folder / "config.yaml").read_text()
    config = yaml.safe_load(text.replace("    # - path", "    - path").replace("    #   ", "      "))
    proteins = read_study(resolve(config, [download.folder]), "vbm").cohort.views["protein"]
    assert proteins.names[RECIPE.proteins :] == tuple(f"CSF {name}" for name in download.proteins)
    assert np.isfinite(proteins.values[:, -1]).sum() == 50


def test_the_labels_agree_with_adnis_dictionary(shared, download):
    def ours(entry):
        return pd.read_csv(download.folder / f"{entry}_labels.tsv", sep="\t", index_col="code")["name"]

    folder = shared / "reference/atlas_names"
    vbm = pd.read_csv(folder / "aal116_names.tsv", sep="\t", index_col="adni_uaspmvbm_column")["aal116"]
    assert ours("vbm").to_dict() == vbm.to_dict()
    regions = pd.read_csv(folder / "adni_ucsffsx_st_codes.tsv", sep="\t", index_col="column")["region"]
    plain = ours("freesurfer").replace({"^lh_": "left", "^rh_": "right", "_thickness|-": ""}, regex=True)
    assert list(plain.str.lower()) == list(regions[plain.index].str.lower())


def test_the_workflow_recovers_what_was_planted(download, run_workflow):
    config = yaml.safe_load((download.folder / "config.yaml").read_text())
    config |= {"methods": ["pamacro"], "cv": {"outer": 2, "inner": 2}, "tuning": {"points": 1}}
    config["jobs"] = {"folds": 1, "grid_chunks": 1, "partitions": 1}
    run_workflow(download.folder, config, "results/vbm/weights.tsv", cores=1)
    weights = read_table(download.folder / "results/vbm/weights.tsv")
    ranked = weights.loc[weights["weight"].abs().sort_values(ascending=False).index]
    planted = download.simulated.planted

    def top(view, count, columns="feature"):
        rows = ranked[(ranked["view"] == view) & (ranked["term"] == "pathway")]
        return rows[columns][:count].to_numpy().tolist()

    assert top("snp", 1) == [planted("snp")[0]["feature"]]
    assert top("protein", 1) == [analyte(planted("protein")[0]["feature"])]
    pairs = [[row["feature"], name] for row, name in zip(planted("gxe"), ["tremor", "bmi"], strict=True)]
    assert sorted(top("gxe", 2, ["feature", "exposure"])) == sorted(pairs)
    # Planted regions shrink. Positive weights go to healthy ones, which cancel the brain's overall size.
    regions = weights.query("view == 'imaging' and term == 'pathway'").nsmallest(4, "weight")
    assert set(regions["feature"]) <= {row["feature"] for row in planted("imaging")}
