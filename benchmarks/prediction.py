"""Held-out prediction by every method, as Markdown tables.

    python benchmarks/prediction.py [results] [ablation] [time]

`results` needs PAMACRO_TEST_DATA for the real cohorts. Set OPENBLAS_NUM_THREADS=1, as the workflow does.
"""

import os
import resource
import runpy
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import print_header, print_row

from pamacro.config.resolve import resolve
from pamacro.data.cohort import Study
from pamacro.data.folds import Fold, nested_folds, split
from pamacro.evaluation.heldout import metric_rows
from pamacro.features import Array
from pamacro.io.study import read_study
from pamacro.methods import registry
from pamacro.methods.elastic_net import fit as elastic_net
from pamacro.methods.fitted import Fitted
from pamacro.methods.nested import Search, fit_method
from pamacro.methods.pamacro.ablation import fit_variant
from pamacro.methods.pamacro.grid import design
from pamacro.methods.plus import guide
from pamacro.simulation.cohort import simulate
from pamacro.simulation.recipe import Recipe

SEEDS = range(1, 11)  # the methods were developed on seeds from 101, for cohorts and for folds
TRAINING, NEW = 195, 1000  # an outer training set of the paper's 244 subjects, and subjects to test on
REAL = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "real_cohorts.py"))
SEARCH = Search(design())
Case = tuple[Study, Fold]
Fitter = Callable[[Study, Fold], Fitted]


def fitter(method: str) -> Fitter:
    return partial(fit_method, registry.METHODS[method].fit, search=SEARCH)


def fit_net_with_snps(study: Study, fold: Fold) -> Fitted:
    """The usual all-views elastic net, which tuning cannot relieve of the SNPs."""
    with patch.object(elastic_net, "PATHS", ((0.9, True), (0.2, True))):
        return fitter("elastic_net")(study, fold)


METHODS: dict[str, Fitter] = {}
for method in registry.METHODS:
    METHODS[method] = fitter(method)
    if method == "elastic_net":
        METHODS["elastic_net, SNPs always in"] = fit_net_with_snps
variant = partial(partial, fit_variant, search=SEARCH)
ABLATION: dict[str, Fitter] = {
    "(a) separate tasks, ridge": variant("ablation_ridge"),
    "(b) separate tasks, sparse": variant("ablation_sparse"),
    "(c) with terms 1 and 2": variant("ablation_separate"),
    "(d) one joint fit": variant("ablation_joint"),
    "(e) with term 3": METHODS["pamacro"],
    "(e) without interactions": variant("ablation_no_gxe"),
}


def simulated(**changes: float) -> list[Case]:
    cases, train = [], np.arange(TRAINING)
    for seed in SEEDS:
        study = simulate(Recipe(subjects=TRAINING + NEW, **changes), seed).study
        inner = split(study.cohort, train, 5, [seed])
        cases.append((study, Fold(1, 1, train, TRAINING + np.arange(NEW), inner)))
    return cases


def real(name: str) -> list[Case]:
    config = resolve(REAL["config"](name, Path(os.environ["PAMACRO_TEST_DATA"]).resolve()), [])
    study = read_study(config, next(iter(config["data"]["imaging"])))
    return [(study, fold) for fold in nested_folds(study.cohort, repeats=3, seed=1).values() if fold.repeat]


COHORTS: dict[str, Callable[[], list[Case]]] = {
    "simulated": simulated,
    "simulated, no shared nuisance": partial(simulated, decoy_factor=0),
    **{name: partial(real, name) for name in REAL["ROLES"]},
}


def measure(method: Fitter, case: Case) -> Array:
    """Mean r over the scores (0 for constant predictions), AUC, log loss, and whether the fit converged."""
    fitted, test = method(*case), case[0].cohort.take(case[1].test)
    means = pd.DataFrame(metric_rows(fitted.predict(test), test)).groupby("metric")["value"].mean()
    return np.append(means.reindex(["r", "auc", "log_loss"]), fitted.diagnostics["converged"])


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print_header(*header)
    for row in rows:
        print_row(*row)
    print(flush=True)


def results() -> None:
    rows, stopped = [], []
    for name, load in COHORTS.items():
        cases = load()
        found = np.array([[measure(method, case) for case in cases] for method in METHODS.values()])
        for k, (metric, sign) in enumerate({"r": 1, "AUC": 1, "log loss": -1}.items()):
            means = found[:, :, k].mean(axis=1).round(3)
            if np.isfinite(means).all():
                cells = [f"**{m:.3f}**" if sign * m == max(sign * means) else f"{m:.3f}" for m in means]
                rows.append([name, metric, *cells])
        counts = (found[:, :, 3] == 0).sum(axis=1)
        stopped += [f"{n} of {method} on {name}" for method, n in zip(METHODS, counts, strict=True) if n]
    print_table(["Cohort", "Metric", *METHODS], rows)
    print("Unconverged fits:", "; ".join(stopped) or "none", end="\n\n")


def ablation() -> None:
    """Each row's means, and its change from the row above ± the standard error."""
    cases, rows = simulated(), []
    found = {row: np.array([measure(fit, case)[:3] for case in cases]) for row, fit in ABLATION.items()}
    names = list(found)
    for name, before in zip(names, [names[0], *names[:-1]], strict=True):
        change = found[name] - found[before]
        errors = change.std(axis=0, ddof=1) / np.sqrt(len(cases))
        columns = zip(found[name].mean(axis=0), change.mean(axis=0), errors, strict=True)
        rows.append(
            [name, *(f"{m:.3f}" + f" ({d:+.3f} ± {e:.3f})" * (name != before) for m, d, e in columns)]
        )
    with patch.object(guide, "GUIDED_SHARE", 0):
        unguided = np.mean([measure(METHODS["pamacro_plus"], case)[:3] for case in cases], axis=0)
    rows.append(["pamacro_plus without its guide", *(f"{mean:.3f}" for mean in unguided)])
    print_table(["Row", "r", "AUC", "Log loss"], rows)


def seconds(method: Fitter, study: Study, folds: list[Fold]) -> str:
    start = time.process_time()
    for fold in folds:
        method(study, fold)
    return f"{time.process_time() - start:.1f}"


def timing() -> None:
    """CPU seconds of a whole nested study at the paper's size, and of one outer fold of a large cohort."""
    small, large = (
        simulate(r, 1).study for r in (Recipe(), Recipe(subjects=2000, unlabelled=0, snps=500_000))
    )
    folds, one, rows = list(nested_folds(small.cohort).values()), nested_folds(large.cohort)["1-1"], []
    for name in (name for name in registry.METHODS if name != "pamacro"):
        METHODS[name](small, folds[0])  # loads the compiled kernels
        rows.append([name, seconds(METHODS[name], small, folds), seconds(METHODS[name], large, [one])])
    print_table(["Method", "244 × 10,000, all six fits", "2,000 × 500,000, one fit"], rows)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


if __name__ == "__main__":
    sections = {"results": results, "ablation": ablation, "time": timing}
    for section in sys.argv[1:] or sections:
        sections[section]()
