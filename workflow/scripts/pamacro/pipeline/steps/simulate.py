"""Writes the simulated cohort as the PLINK files and tables that a user would bring."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pamacro.features import Table
from pamacro.io.genotypes.plink import read_genotypes
from pamacro.results import write_table
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe


def run(
    simulation: dict[str, Any],
    seed: int,
    bed: Path,
    bim: Path,
    fam: Path,
    vbm: Path,
    freesurfer: Path,
    proteins: Path,
    environment: Path,
    clinical: Path,
    truth: Path,
) -> None:
    recipe = Recipe(**{key.name: simulation[key.name] for key in fields(Recipe) if key.name in simulation})
    given = None
    if recipe.genotypes:  # renamed, so that no planted effect is ever reported under a real SNP's name
        genotypes, real, _ = read_genotypes([recipe.genotypes])
        given = genotypes, replace(real, id=np.char.add("sim_", real.id))
        recipe = replace(recipe, loci=[f"sim_{name}" for name in recipe.loci])
    simulated = simulate(recipe, seed, given)
    cohort = simulated.study.cohort
    parts = (cohort, *simulated.study.unlabelled)
    everyone, variants = np.concatenate([part.subjects for part in parts]), cohort.variants

    with bed.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        file.write(cohort.genotypes.stored.data)
    snps = (variants.chromosome, variants.id, 0, variants.position, variants.counted, variants.other)
    for path, columns in ((bim, snps), (fam, (everyone, everyone, 0, 0, 0, -9))):
        pd.DataFrame(dict(enumerate(columns))).to_csv(path, sep="\t", header=False, index=False)

    def write(table: Table, path: Path, **more: Any) -> None:
        frame = pd.DataFrame(table.values, columns=list(table.names)).assign(**more)
        frame.insert(0, "subject", everyone[: len(frame)])
        write_table(frame, path)

    write(Table(np.vstack([part.proteins.values for part in parts]), cohort.proteins.names), proteins)
    write(simulated.imaging["vbm"], vbm)
    write(simulated.imaging["freesurfer"], freesurfer)
    write(cohort.environment, environment)
    write(cohort.scores, clinical, diagnosis=np.array(cohort.classes)[cohort.diagnosis])
    write_table(pd.DataFrame(simulated.truth), truth)
