"""A study from its config, and its biomarkers."""

from contextlib import chdir
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from pamacro.biomarkers.context import Context
from pamacro.biomarkers.discovery import Discovery
from pamacro.biomarkers.tables import FIT_COLUMNS
from pamacro.config.resolve import load
from pamacro.data.cohort import Cohort, Study
from pamacro.errors import InputError, nearest
from pamacro.features import NOT_AUTOSOMES
from pamacro.io import store
from pamacro.io import study as reading
from pamacro.io.genotypes.plink import chromosome_names
from pamacro.library.matching import require_cohort
from pamacro.pipeline.steps import simulate
from pamacro.simulation.files import FILES, FOLDER


def read_study(configfile: str | PathLike[str], entry: str | None = None) -> Study:
    """The `cohort` and the `unlabelled` cohorts of the workflow, by default for the first entry.

    A config without `data` gives its simulated cohort.
    """
    config = load(Path(configfile))
    entries = list(config["data"]["imaging"])
    if (entry := entry or entries[0]) not in entries:
        raise InputError(f"config: data.imaging has no entry {entry!r}.{nearest(entry, entries)}")
    if not config["simulated"]:
        return reading.read_study(config, entry)
    with TemporaryDirectory() as folder, chdir(folder):  # where the config's relative paths lead
        Path(FOLDER).mkdir(parents=True)
        for name, content in simulate.cohort(config["simulation"], config["seed"]).items():
            store.save(content, Path(FILES[name]))
        return reading.read_study(config, entry)


def find_biomarkers(
    cohort: Cohort, fdr: float = 0.1, locus_kb: float = 5000, threads: int = 1, autosomes_only: bool = True
) -> pd.DataFrame:
    """The rows and the test columns of biomarkers.tsv. It fits no model; see docs/biomarkers.md."""
    if not 0 < fdr < 1:
        raise InputError(f"fdr must lie between 0 and 1, not {fdr!r}")
    if not (np.isfinite(require_cohort(cohort).scores.values).any() or len(cohort.classes) > 1):
        raise InputError("the cohort needs scores or a diagnosis with at least two classes")
    context = Context.of(cohort, locus_kb, threads)
    if autosomes_only:
        names = chromosome_names(np.unique(cohort.variants.chromosome).astype(str))
        sexed = [spelling for spelling, name in names.items() if name in NOT_AUTOSOMES]
        context = replace(context, eligible=~np.isin(cohort.variants.chromosome.astype(str), sexed))
    return Discovery(context).findings(fdr).biomarkers(cohort).drop(columns=FIT_COLUMNS)
