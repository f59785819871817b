"""Quality filters on SNPs, applied to the genotype counts of the training subjects."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from pamacro.features import Array

SLACK = 1e-12  # a frequency that equals its threshold passes, whatever the rounding


@dataclass(frozen=True)
class SnpFilters:
    """PLINK's --maf, --geno and --hwe. The defaults here pass every SNP."""

    min_maf: float = 0.0
    max_missing: float = 1.0
    min_hwe_p: float = 0.0

    def passes(self, counts: Array) -> Array:
        """Which SNPs to keep, from their counts of 0, 1 and 2 copies and of missing calls."""
        called = counts[:, 0] + counts[:, 1] + counts[:, 2]
        minor = 2 * np.minimum(counts[:, 0], counts[:, 2]) + counts[:, 1]
        kept = (minor >= (self.min_maf - SLACK) * 2 * called) & (
            counts[:, 3] <= (self.max_missing + SLACK) * (called + counts[:, 3])
        )
        if self.min_hwe_p:
            kept[kept] = hardy_weinberg(counts[kept]) >= self.min_hwe_p
        return kept


def hardy_weinberg(counts: Array) -> Array:
    """The exact test's two-sided P (Wigginton, Cutler and Abecasis 2005), once per distinct set of counts."""
    none, one, two = counts[:, :3].T.astype(np.int64)
    base = int(counts.max(initial=0)) + 1
    codes = (np.maximum(none, two) * base + np.minimum(none, two)) * base + one
    distinct, inverse = np.unique(codes, return_inverse=True)
    return _exact(distinct // base**2, distinct // base % base, distinct % base)[inverse]


@njit(cache=True, nogil=True)
def _exact(common: Array, rare: Array, mixed: Array) -> Array:
    """The chance of a count of heterozygotes that is no likelier than the observed, given the alleles.

    Chances are relative to the observed one, and are summed outwards from it until they no longer count.
    """
    p = np.empty(len(mixed))
    for j in range(len(mixed)):
        tail = total = 1.0
        for upwards in (True, False):
            a, b, h, chance = float(common[j]), float(rare[j]), float(mixed[j]), 1.0
            while 1e-17 < chance < 1e290:
                if upwards:
                    chance *= 4 * a * b / ((h + 2) * (h + 1))
                    a, b, h = a - 1, b - 1, h + 2
                else:
                    chance *= h * (h - 1) / (4 * (a + 1) * (b + 1))
                    a, b, h = a + 1, b + 1, h - 2
                total += chance
                if chance <= 1 + 1e-9:
                    tail += chance
        p[j] = tail / total
    return p
