"""The simulated cohort, as the PLINK files and tables that a user would bring."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from pamacro.features import Table
from pamacro.io.genotypes.plink import MAGIC, read_genotypes
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe


def cohort(simulation: dict[str, Any], seed: int) -> dict[str, Any]:
    recipe = Recipe(**{key.name: simulation[key.name] for key in fields(Recipe) if key.name in simulation})
    given = None
    if recipe.genotypes:  # renamed, so that no planted effect is ever reported under a real SNP's name
        genotypes, real, _ = read_genotypes([recipe.genotypes])
        given = genotypes, replace(real, id=np.char.add("sim_", real.id))
        recipe = replace(recipe, loci=[f"sim_{name}" for name in recipe.loci])
    simulated = simulate(recipe, seed, given)
    parts = (labelled := simulated.study.cohort, *simulated.study.unlabelled)
    everyone, snps = np.concatenate([part.subjects for part in parts]), labelled.variants

    def plink(*columns: Any) -> str:
        return pd.DataFrame(dict(enumerate(columns))).to_csv(sep="\t", header=False, index=False)

    def frame(*tables: Table) -> pd.DataFrame:
        values = np.vstack([table.values for table in tables])
        return pd.DataFrame(values, everyone[: len(values)], tables[0].names).reset_index(names="subject")

    return {
        "bed": b"".join([MAGIC, labelled.genotypes.stored.data]),
        "bim": plink(snps.chromosome, snps.id, 0, snps.position, snps.counted, snps.other),
        "fam": plink(everyone, everyone, 0, 0, 0, -9),
        **{entry: frame(table) for entry, table in simulated.imaging.items()},
        "proteins": frame(*(part.views["protein"] for part in parts)),
        "environment": frame(labelled.views["exposure"]),
        "clinical": frame(labelled.scores).assign(diagnosis=np.array(labelled.classes)[labelled.diagnosis]),
        "truth": pd.DataFrame(simulated.truth),
    }
