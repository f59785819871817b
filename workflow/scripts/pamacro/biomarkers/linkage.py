"""Linked SNPs as one locus."""

from dataclasses import dataclass

import numpy as np

from pamacro.data.genotypes import StandardSnps
from pamacro.data.preprocessing import residualise
from pamacro.features import Array

LINKED_R2 = 0.1
CHANCE = 11  # the n·r² that unlinked SNPs exceed once in 1,000


@dataclass(frozen=True)
class Linkage:
    snps: StandardSnps
    positions: Array
    basis: Array
    subjects: int  # who have genotypes
    locus_kb: float

    def unit(self, snps: Array) -> Array:
        """SNPs × subjects, free of the basis, so that the product of two rows is their correlation."""
        rest = residualise(self.snps.columns(snps), self.basis).T
        return rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-9)

    def around(self, snp: int, most: int) -> Array:
        """The usable SNPs within a locus's reach, or the nearest of them, in genome order."""
        chromosome = self.snps.chromosome
        near = np.arange(*np.searchsorted(chromosome, [chromosome[snp], chromosome[snp] + 1]))
        distance = np.abs(self.positions[near] - self.positions[snp])
        kept = (distance <= 1000 * self.locus_kb) & (self.snps.scale[near] > 0)
        return np.sort(near[kept][np.lexsort((np.abs(near[kept] - snp), distance[kept]))[:most]])

    def leads(self, pairs: Array, strength: Array) -> Array:
        """For each (SNP, column) test, the row of its locus's lead. `strength` is a test's |z|.

        Strongest first, a SNP takes the free ones within reach that it is linked to. Below `LINKED_R2` it
        still takes those on which it casts a shadow of z = 1: they would otherwise pass as loci of their own.
        """
        (snps, columns), lead, reach = pairs.T, np.arange(len(pairs)), 1000 * self.locus_kb
        bar = np.maximum(
            np.minimum(LINKED_R2, 1 / np.maximum(strength, 1) ** 2), CHANCE / max(self.subjects, 1)
        )
        order = np.lexsort((snps, columns))
        steps = np.diff([columns[order], self.snps.chromosome[snps[order]], self.positions[snps[order]]])
        for rows in np.split(order, np.flatnonzero(steps[:2].any(axis=0) | (steps[2] > reach)) + 1):
            if len(rows) < 2:
                continue
            genotypes, places, free = (
                self.unit(snps[rows]),
                self.positions[snps[rows]],
                np.ones(len(rows), bool),
            )
            first, last = (
                np.searchsorted(places, places - reach),
                np.searchsorted(places, places + reach, "right"),
            )
            for at in np.argsort(-strength[rows].round(6), kind="stable"):
                if free[at]:
                    free[at], near = False, slice(first[at], last[at])
                    linked = free[near] & ((genotypes[near] @ genotypes[at]) ** 2 >= bar[rows[at]])
                    lead[rows[near][linked]] = rows[at]
                    free[near] &= ~linked
        return lead
