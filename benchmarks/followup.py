"""Mediation's coverage and speed, the Nnt locus, and a pass over a Catalog of full size.

The last two need PAMACRO_TEST_DATA. Run with OPENBLAS_NUM_THREADS=1.
"""

import os
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_header, print_row
from scipy.special import ndtr

from pamacro.config.resolve import resolve
from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Preprocessing
from pamacro.followup.mediation import mediation_table
from pamacro.followup.selection import find
from pamacro.io.references.phewas import read_catalog
from pamacro.io.study import read_study

A, B, DIRECT, CUTS = 0.5, 0.6, 0.3, (-0.5, 1.2)
COHORTS = 400


def mediate(cohort: Cohort, snp: str, mediator: str, outcome: str) -> pd.Series:
    views = ("protein", "imaging", "diagnosis")
    path = find(cohort, snp, "snp"), find(cohort, mediator, *views), find(cohort, outcome, *views)
    return mediation_table(cohort, Preprocessing.fit(cohort).apply(cohort).basis, [path], 1000, 1).iloc[-1]


def planted_path(subjects: int, seed: int, covariates: int = 0) -> pd.Series:
    rng = np.random.default_rng(seed)
    dosage = rng.binomial(2, 0.3, subjects).astype(float)
    region = A * dosage + rng.standard_normal(subjects)
    classes = np.searchsorted(CUTS, DIRECT * dosage + B * region + rng.standard_normal(subjects))
    others = rng.standard_normal((subjects, covariates)) if covariates else None
    cohort = Cohort(dosage[:, None], imaging=region, diagnosis=classes, classes=[0, 1, 2], covariates=others)
    return mediate(cohort, "snp_1", "imaging_1", "diagnosis")


def coverage() -> None:
    shifts = np.array([0, A * B, DIRECT, A * B + DIRECT])
    truth = ndtr((shifts - CUTS[1]) / np.sqrt(1 + B**2)) @ [-0.5, 0.5, -0.5, 0.5]
    rows = pd.DataFrame([planted_path(244, seed) for seed in range(COHORTS)])
    covered = ((rows["indirect_low"] <= truth) & (truth <= rows["indirect_high"])).mean()
    print_row(
        f"95% intervals that cover the indirect effect on a class ({COHORTS} cohorts)", f"{covered:.1%}"
    )


def speed() -> None:
    for subjects, covariates in ((244, 2), (2000, 12)):
        start = time.process_time()
        planted_path(subjects, 0, covariates)
        seconds = time.process_time() - start
        print_row(
            f"One ordered-probit path, {subjects} subjects, {covariates} covariates", f"{seconds:.2f} s"
        )


def nnt(shared: Path) -> None:
    data = {"genotypes": "genotypes", "proteins": "proteins.tsv", "imaging": {"body": "body_imaging.tsv"}}
    config = {"scores": ["gtt_auc"], "covariates": ["male", "high_fat_diet"]}
    config["data"] = data | {"clinical": ["outcomes.tsv", "environment.tsv"]}
    cohort = read_study(resolve(config, [shared / "data" / "do_liver_proteome"]), "body").cohort
    row = mediate(cohort, "chr13_Nnt_locus_B", "Nnt", "Tmem68")
    for effect in ("indirect", "direct"):
        interval = f"{row[effect]:.2f} [{row[f'{effect}_low']:.2f}, {row[f'{effect}_high']:.2f}]"
        print_row(f"Nnt locus → Nnt → Tmem68, {row['n']} mice: {effect} effect", interval)
    print_row("Its proportion mediated", f"{row['proportion']:.0%}")


def catalog(shared: Path) -> None:
    """The real excerpt once, then copies of it under other ids, up to 600 MB."""
    excerpt = next((shared / "reference" / "gwas_catalog").glob("*.tsv")).read_bytes()
    filler = excerpt.partition(b"\n")[2].replace(b"\trs", b"\tid")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "catalog.tsv")
        with path.open("wb") as file:
            file.writelines([excerpt, *[filler] * (600_000_000 // len(filler))])
        start = time.process_time()
        read_catalog(path, ["rs4420638"])
        seconds = time.process_time() - start
        tracemalloc.start()
        read_catalog(path, ["rs4420638"])
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        print_row("One pass over a 600 MB Catalog", f"{seconds:.1f} s, {peak:.1f} MB allocated")


if __name__ == "__main__":
    print_header("Measure", "Result")
    coverage()
    speed()
    if "PAMACRO_TEST_DATA" in os.environ:
        nnt(Path(os.environ["PAMACRO_TEST_DATA"]))
        catalog(Path(os.environ["PAMACRO_TEST_DATA"]))
