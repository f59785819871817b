"""Summary statistics on disk, in the GWAS Catalog's GWAS-SSF."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pamacro.results import write_table

GZIP = {"method": "gzip", "compresslevel": 1, "mtime": 0}  # the same bytes on every run


def write_summary_statistics(tables: Iterable[tuple[str, pd.DataFrame]], folder: Path) -> None:
    """One file for each outcome. What a file name cannot hold becomes `_`, as does a clash of names."""
    folder.mkdir()
    taken = set()
    for outcome, table in tables:
        name = re.sub(r"[^\w.+-]|^[.+-]", "_", outcome)[:60]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        write_table(table, folder / f"{name}.tsv.gz", na_rep="#NA", compression=GZIP)
