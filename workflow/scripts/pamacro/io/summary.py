"""The description of a prepared study: its subjects by class, and the files that it came from."""

import hashlib
from pathlib import Path

import pandas as pd

from pamacro.data.cohort import Cohort


def describe_cohort(cohort: Cohort) -> pd.DataFrame:
    rows = []
    members = [(name, cohort.diagnosis == code) for code, name in enumerate(cohort.classes)]
    for name, chosen in [*members, ("all", slice(None))]:
        rows.append((name, "subjects", "subjects", len(cohort.subjects[chosen]), None, None))
        for role, table in {"score": cohort.scores, "covariate": cohort.covariates}.items():
            for variable, values in zip(table.names, map(pd.Series, table.values[chosen].T), strict=True):
                rows.append((name, variable, role, values.count(), values.mean(), values.std()))
    return pd.DataFrame(rows, columns=["class", "variable", "role", "n", "mean", "sd"])


def describe_files(files: list[tuple[str, str]]) -> pd.DataFrame:
    """From each file's role and path. Folders are left out, since results get shared."""
    rows = []
    for role, file in ((role, Path(path)) for role, path in files):
        with file.open("rb") as stream:
            rows.append(
                (role, file.name, file.stat().st_size, hashlib.file_digest(stream, "sha256").hexdigest())
            )
    return pd.DataFrame(rows, columns=["role", "file", "bytes", "sha256"])


def describe_views(cohort: Cohort) -> pd.DataFrame:
    return pd.DataFrame(cohort.roles.items(), columns=["view", "role"])
