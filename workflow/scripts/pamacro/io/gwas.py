"""Summary statistics on disk, in the GWAS Catalog's GWAS-SSF."""

import gzip
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from pamacro.results import without_formulas

OPTIONS = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")


def write_summary_statistics(tables: Iterable[tuple[str, pd.DataFrame]], folder: Path) -> None:
    """One file for each outcome. What a file name cannot hold becomes `_`, as does a clash of names."""
    folder.mkdir()
    taken = set()
    for outcome, table in tables:
        name = re.sub(r"[^\w.+-]|^[.+-]", "_", outcome)[:60]
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        _write(table, folder / f"{name}.tsv.gz")


def _write(table: pd.DataFrame, path: Path) -> None:
    """Through Arrow, which is many times quicker than pandas. The format has no quoting, so " becomes '."""
    text = {
        name: table[name].fillna("#NA").str.replace('"', "'")
        for name in table.select_dtypes(exclude="number")
    }
    short = dict.fromkeys(table.select_dtypes("float").columns.drop("p_value"), "float32")
    table = without_formulas(table.assign(**text).astype(short))
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:  # the same bytes on every run
        file.write("\t".join(table).encode() + b"\n")
        csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), file, OPTIONS)
