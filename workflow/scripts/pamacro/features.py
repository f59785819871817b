"""Named columns: a numeric table, and the description of the SNPs."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
NOT_AUTOSOMES = ("X", "Y", "XY", "MT")
HUMAN_CODES = {"23": "X", "24": "Y", "25": "XY", "26": "MT"}
SPELLINGS = {"M": "MT", "PAR1": "XY", "PAR2": "XY", "": "0"}


@dataclass(frozen=True)
class Table:
    values: Array  # subjects × features, float64, NaN where missing
    names: tuple[str, ...]

    @staticmethod
    def absent(subjects: int) -> "Table":
        return Table(np.zeros((subjects, 0)), ())

    def take(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Variants:
    """One entry per SNP, in genome order. All but `position` are arrays of text."""

    id: Array
    chromosome: Array
    position: Array
    counted: Array  # the allele whose copies the dosage counts; empty if unknown
    other: Array

    @staticmethod
    def unnamed(count: int) -> "Variants":
        """SNPs on one chromosome, named by their column number from 1."""
        numbers, blank = np.arange(1, count + 1), np.full(count, "")
        names = np.char.add("snp_", numbers.astype(f"U{len(str(count))}"))
        return Variants(names, np.full(count, "0"), numbers, blank, blank)

    def __len__(self) -> int:
        return len(self.id)

    def take(self, snps: Array) -> "Variants":
        return Variants(*(getattr(self, column.name)[snps] for column in fields(self)))

    def chromosome_codes(self) -> Array:
        """0 for the first chromosome's SNPs, 1 for the next's, and so on."""
        codes = np.zeros(len(self), np.int32)
        np.cumsum(self.chromosome[1:] != self.chromosome[:-1], out=codes[1:])
        return codes

    def genome_order(self) -> Array:
        """The permutation that sorts by chromosome (numbers first) and position, keeping ties in order."""
        names, codes = np.unique(self.chromosome, return_inverse=True)
        rank = np.argsort(np.argsort([name.zfill(9) if name.isdigit() else name for name in names]))
        return np.lexsort((self.position, rank[codes]))


def chromosome_name(spelling: str, human: bool = True) -> str:
    """`chr01` is 1, and `chrx` is X, as is 23 in humans."""
    name = re.sub(r"^(CHR(OM(OSOME)?)?_?)?0*", "", spelling.upper())
    return (SPELLINGS | HUMAN_CODES if human else SPELLINGS).get(name, name)
