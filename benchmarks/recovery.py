"""What the tuned `pathway` term recovers of ten simulated cohorts: python benchmarks/recovery.py"""

import numpy as np
from harness import print_header, print_row
from planted import recovery

from pamacro.data.folds import nested_folds
from pamacro.methods.nested import Search
from pamacro.methods.pamacro.grid import design
from pamacro.methods.pamacro.tuning import fit_tuned
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe


def recovered(subjects, objective, seed):
    simulated = simulate(Recipe(subjects=subjects), seed)
    fold = nested_folds(simulated.study.cohort)["all"]
    return recovery(
        simulated, fit_tuned(simulated.study, fold, Search(design(), objective=objective)).weights
    )


if __name__ == "__main__":
    print_header("Subjects", "Objective", "Loci", "Proteins", "Interactions", "Cohorts that a decoy leads")
    for subjects, objective in ((1000, "anchored"), (1000, "paper"), (244, "anchored")):
        runs = [recovered(subjects, objective, seed) for seed in range(9001, 9011)]
        shares = (f"{np.mean([run[view] for run in runs]):.0%}" for view in ("snp", "protein", "gxe"))
        print_row(f"{subjects:,}", objective, *shares, sum(run["decoy_leads"] for run in runs))
