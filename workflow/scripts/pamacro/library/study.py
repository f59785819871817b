"""A study from its config, and its biomarkers."""

from contextlib import chdir
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from pamacro.biomarkers.evidence import Evidence
from pamacro.biomarkers.ranking import Ranking
from pamacro.config.resolve import load
from pamacro.data.cohort import Cohort, Study
from pamacro.data.preprocessing import Preprocessing
from pamacro.errors import InputError, nearest
from pamacro.io import store
from pamacro.io import study as reading
from pamacro.library.matching import require_trainable
from pamacro.pipeline.steps import simulate
from pamacro.simulation.files import FILES, FOLDER

FIT_COLUMNS = ["weight", "loading", "stability", "locus_stability"]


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
    cohort: Cohort, fdr: float = 0.1, locus_kb: float = 5000, threads: int = 1
) -> pd.DataFrame:
    """The rows and the test columns of biomarkers.tsv. It fits no model; see docs/biomarkers.md."""
    if not 0 < fdr < 1:
        raise InputError(f"fdr must lie between 0 and 1, not {fdr!r}")
    design = Preprocessing.fit(require_trainable(cohort)).apply(cohort)
    ranking = Ranking(Evidence(cohort, design, locus_kb, threads), [], [], fdr)
    return ranking.biomarkers(ranking.tests()).drop(columns=FIT_COLUMNS)
