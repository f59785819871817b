"""The expression of a few genes, from GTEx's medians and from BrainSpan. Both files are streamed."""

import csv
import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from pamacro.errors import InputError
from pamacro.features import Array
from pamacro.io.references.text import lines

AGE = re.compile(r"(\d+(?:\.\d+)?) *(pcw|mos|yrs)")
WEEKS = {"pcw": (0, 1), "mos": (38, 365.25 / 84), "yrs": (38, 365.25 / 7)}  # since conception: start, step


def _match(wanted: dict[str, str], gene_id: str, symbol: str) -> str | None:
    """The wanted gene that a row is about, by its symbol or its unversioned id."""
    return wanted.get(symbol.upper()) or wanted.get(gene_id.partition(".")[0].upper())


def _levels(cells: list[str], count: int, place: str) -> Array:
    if len(cells) != count:
        raise InputError(f"{place} has {len(cells)} values for {count} samples")
    try:
        return np.array(cells, float)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def _most_expressed(found: list[tuple[str, str, Array]], samples: list[str]) -> pd.DataFrame:
    """Long rows of gene, gene_id, sample and value. Of several rows for one symbol, the highest stands."""
    best = {gene: (gene_id, levels) for gene, gene_id, levels in sorted(found, key=lambda row: row[2].sum())}
    rows = [
        (gene, gene_id, *pair)
        for gene, (gene_id, levels) in best.items()
        for pair in zip(samples, levels, strict=True)
    ]
    return pd.DataFrame(rows, columns=["gene", "gene_id", "sample", "value"])


def read_gtex(path: Path, genes: Collection[str]) -> pd.DataFrame:
    """Median TPM by gene and tissue, from a GCT 1.2 file."""
    wanted, stream = {gene.upper(): gene for gene in genes}, lines(path)
    version, size, header = (next(stream, (0, ""))[1].strip().split("\t") for _ in range(3))
    if version != ["#1.2"] or not size[0].isdecimal() or len(header) < 3:
        raise InputError(
            f"{path} is not a GCT file: expected '#1.2', the size, then Name, Description, tissues"
        )
    found, rows = [], 0
    for number, line in stream:
        rows += 1
        gene_id, symbol, *cells = line.rstrip().split("\t") if "\t" in line.strip() else (line, "")
        if gene := _match(wanted, gene_id, symbol):
            found.append((gene, gene_id, _levels(cells, len(header) - 2, f"{path}, line {number}")))
    if rows != int(size[0]):
        raise InputError(f"{path} has {rows} genes, but its second line says {size[0]}. Download it again")
    return _most_expressed(found, header[2:]).assign(unit="TPM")


def _metadata(path: Path, member: str, column: str) -> list[dict[str, str]]:
    rows = list(csv.DictReader((line for _, line in lines(path, member)), restval=""))
    if not rows or column not in rows[0]:
        raise InputError(f"{path}: {member} needs rows with a column {column!r}, as in BrainSpan's download")
    return rows


def _weeks(age: str, path: Path) -> float:
    if not (parts := AGE.fullmatch(age)):
        raise InputError(f"{path}: columns_metadata.csv has the age {age!r}; expected 8 pcw, 4 mos or 40 yrs")
    start, step = WEEKS[parts[2]]
    return start + step * float(parts[1])


def read_brainspan(path: Path, genes: Collection[str]) -> pd.DataFrame:
    """Median RPKM by gene and age, over donors and structures, from the zip archive or its folder."""
    wanted = {gene.upper(): gene for gene in genes}
    ages = [row["age"] for row in _metadata(path, "columns_metadata.csv", "age")]
    weeks = {age: _weeks(age, path) for age in ages}
    described = _metadata(path, "rows_metadata.csv", "gene_symbol")
    matrix = lines(path, "expression_matrix.csv")
    found = []
    for row in described:
        number, line = next(matrix, (0, ""))
        if line.partition(",")[0] != row.get("row_num"):
            raise InputError(f"{path}: expression_matrix.csv does not follow rows_metadata.csv at {row}")
        if gene := _match(wanted, gene_id := row.get("ensembl_gene_id", ""), row["gene_symbol"]):
            place = f"{path}: expression_matrix.csv, line {number}"
            found.append((gene, gene_id, _levels(line.split(",")[1:], len(ages), place)))
    by_age = _most_expressed(found, ages).groupby(["gene", "gene_id", "sample"], as_index=False)["value"]
    medians = by_age.agg(value="median", samples="size")
    return medians.assign(weeks=medians["sample"].map(weeks), unit="RPKM").sort_values(["gene", "weeks"])
