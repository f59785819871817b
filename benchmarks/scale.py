"""One untuned fit as the cohort grows: python benchmarks/scale.py [growth] [genome] [biobank]"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import measured, print_header, print_row

from pamacro import PaMACRO
from pamacro.data.cohort import Study
from pamacro.data.genotypes import Genotypes
from pamacro.data.packed import repack
from pamacro.io import store
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

BASE = Recipe(subjects=1000, snps=50_000, proteins=300)
CASES = {
    "growth": [
        BASE,
        *(
            replace(BASE, **{axis: 10 * getattr(BASE, axis)})
            for axis in ("snps", "subjects", "proteins", "regions")
        ),
    ],
    "genome": [Recipe(subjects=2000, snps=500_000)],
    "biobank": [Recipe(subjects=20_000, snps=500_000, proteins=3000)],
}


def apart(cohort):
    """With a packed matrix of its own, as `prepare` stores it. Simulated cohorts share one."""
    snps, (stored, rows) = np.arange(len(cohort.variants)), vars(cohort.genotypes).values()
    own = repack(stored, snps, rows, np.zeros(len(snps), bool))
    return cohort.replace(genotypes=Genotypes(own, np.arange(len(rows))))


def write(folder, recipe):
    study = simulate(Recipe(**json.loads(recipe)), 9001).study
    store.save_study(Study(apart(study.cohort), tuple(map(apart, study.unlabelled))), Path(folder))


def fit(folder):
    """Preprocessing, the start, every scan and the optimality check, on two threads."""
    PaMACRO().fit(simulate(Recipe(snps=500), 1).study.cohort)  # loads the kernels
    start, study = time.perf_counter(), store.load_study(Path(folder))
    model = PaMACRO(threads=2).fit(study.cohort, *study.unlabelled)
    print(time.perf_counter() - start, model.diagnostics_["status"])


def main(names):
    print_header("Subjects", "SNPs", "Proteins", "Regions", "Seconds", "Peak GB", "Status")
    for recipe in (recipe for name in names for recipe in CASES[name]):
        with tempfile.TemporaryDirectory() as folder:
            measured(sys.executable, __file__, "write", folder, json.dumps(vars(recipe)))
            output, _, peak = measured(sys.executable, __file__, "fit", folder)
        seconds, status = output.split()
        sizes = (f"{size:,}" for size in (recipe.subjects, recipe.snps, recipe.proteins, recipe.regions))
        print_row(*sizes, f"{float(seconds):.2f}", f"{peak:.2f}", status)


if __name__ == "__main__":
    if worker := {"write": write, "fit": fit}.get("".join(sys.argv[1:2])):
        worker(*sys.argv[2:])
    else:
        main(sys.argv[1:] or CASES)
