"""Lists of gene coordinates, and gene sets in GMT format."""

import re
from pathlib import Path

import pandas as pd

from pamacro.data.genes import Genes, GeneSets
from pamacro.errors import InputError
from pamacro.features import chromosome_name
from pamacro.io.references.text import lines

POSITION = re.compile(r"\d+(\.0+)?|\d(\.\d+)?[eE]\+?\d\d?")  # R writes 100000 as 1e+05


def read_genes(path: Path) -> Genes:
    """Rows of chromosome, start, end and name, as in PLINK's glist and BED. Headers are skipped."""
    rows = []
    for number, line in lines(path):
        fields = [field.strip(' "') for field in line.split("\t" if "\t" in line.strip() else None)]
        places = [int(float(field)) for field in fields[1:3] if POSITION.fullmatch(field)]
        if len(fields) >= 4 and len(places) == 2:
            name = fields[3].partition(".")[0] if fields[3].startswith("ENS") else fields[3]
            if name:  # BioMart lists genes that have no symbol
                rows.append((chromosome_name(fields[0]), min(places), max(places), name))
        elif not line.startswith("#") and (rows or any(field[:1].isdigit() for field in fields[1:3])):
            raise InputError(
                f"{path}, line {number}: expected a chromosome, start, end and gene name separated by "
                f"spaces or tabs, as in PLINK's glist-hg19, but found {line[:80]!r}"
            )
    if not rows:
        raise InputError(f"{path} lists no genes; expected rows of chromosome, start, end and gene name")
    return Genes(pd.DataFrame(rows, columns=["chromosome", "start", "end", "gene"]))


def read_gene_sets(path: Path) -> GeneSets:
    """Symbols are put in upper case, as Enrichr has them, and lose a weight such as `,1.0`."""
    sets: GeneSets = {}
    for number, line in lines(path):
        if line.count("\t") < 1:
            raise InputError(
                f"{path}, line {number}: expected a name, a description and genes separated by tabs (GMT), "
                f"but found {line[:80]!r}"
            )
        name, description, *members = (field.strip().strip('"') for field in line.split("\t"))
        sets.setdefault((name, description), set()).update(m.partition(",")[0].upper() for m in members if m)
    if not any(sets.values()):
        raise InputError(f"{path} holds no gene set; expected rows of a name, a description and genes (GMT)")
    return sets
