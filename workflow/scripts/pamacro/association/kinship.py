"""K = XXᵀ/m over m standardised markers, whole or with one chromosome left out, as a linear map."""

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit
from scipy.linalg.blas import ssymm, ssymv, ssyrk

from pamacro.data.genotypes import Genotypes, StandardSnps, over_tiles
from pamacro.features import Array

MARKERS = 50_000  # at most, evenly spaced
MIN_MARKERS = 500  # that must be left without the largest chromosome
PARTS = 40  # of the genome. An assembly with more contigs leaves out several at a time
DENSE_BYTES = 600e6  # up to which the matrices are formed: about 2,500 people
CELLS = 1 << 21  # genotypes decoded at once
FEW = 10  # vectors, below which BLAS multiplies them faster one by one
WHOLE = -1  # the part to leave out, for none


class Kinship(ABC):
    """A subject who has no genotypes is related to nobody."""

    def __init__(self, snps: StandardSnps, markers: Array, genotyped: Array) -> None:
        self.part = np.unique(snps.chromosome, return_inverse=True)[1] % PARTS  # of every SNP
        self.markers, self.genotyped = markers, genotyped
        self.parts = int(self.part.max()) + 1
        sizes = np.append(np.bincount(self.part[markers], minlength=self.parts), 0)
        self.used = len(markers) - sizes  # the markers that remain, by the part left out

    @staticmethod
    def of(snps: StandardSnps, genotyped: Array, threads: int = 1) -> "Kinship | None":
        """None if the SNPs are too few to tell structure from signal."""
        markers = snps.spaced(MARKERS)
        sizes = np.unique(snps.chromosome[markers], return_counts=True)[1]
        if len(markers) - sizes.max(initial=0) < MIN_MARKERS:
            return None
        if 4 * (min(len(sizes), PARTS) + 1) * len(genotyped) ** 2 <= DENSE_BYTES:
            return DenseKinship(snps, markers, genotyped)
        return StreamedKinship(snps, markers, genotyped, threads)

    def times(self, vectors: Array, left_out: Array) -> Array:
        """K·v for each row v, without that row's part of the genome."""
        products = self._gram(vectors.astype(np.float32), left_out) / self.used[left_out, None]
        products[:, ~self.genotyped] = vectors[:, ~self.genotyped]
        return products

    @abstractmethod
    def _gram(self, vectors: Array, left_out: Array) -> Array:
        """XXᵀ·v."""


class DenseKinship(Kinship):
    """One matrix for each part left out, and the whole one last. Only their lower triangles are used."""

    def __init__(self, snps: StandardSnps, markers: Array, genotyped: Array) -> None:
        super().__init__(snps, markers, genotyped)
        self.grams = np.zeros((self.parts + 1, len(genotyped), len(genotyped)), np.float32)
        for part, gram in enumerate(self.grams[:WHOLE]):
            for piece in _pieces(markers[self.part[markers] == part], len(genotyped)):
                dosages = snps.genotypes.dosages(piece).T
                columns = _standardise(dosages, snps.mean[piece], snps.scale[piece]).T
                ssyrk(1.0, columns, beta=1.0, c=gram.T, overwrite_c=True)
        _leave_out(self.grams)

    def _gram(self, vectors: Array, left_out: Array) -> Array:
        products = np.empty_like(vectors)
        for part in np.unique(left_out):
            gram, rows = self.grams[part].T, np.flatnonzero(left_out == part)
            if len(rows) < FEW:
                products[rows] = [ssymv(1.0, gram, vector) for vector in vectors[rows]]
            else:
                products[rows] = ssymm(1.0, gram, vectors[rows].T).T
        return products


class StreamedKinship(Kinship):
    """Two passes over packed markers, one copy by SNP and one by subject, and no subjects × subjects matrix.

    Both copies hold the nearest whole call to each dosage, and to the mean where a call is missing.
    """

    def __init__(self, snps: StandardSnps, markers: Array, genotyped: Array, threads: int) -> None:
        super().__init__(snps, markers, genotyped)
        n, self.threads = len(genotyped), threads
        self.mean, self.scale = snps.mean[markers], snps.scale[markers]
        by_snp = np.zeros((len(markers), (n + 3) // 4), np.uint8)
        by_subject = np.zeros((n, (len(markers) + 3) // 4), np.uint8)

        def pack(piece: Array) -> None:
            dosages = snps.genotypes.dosages(markers[piece]).T
            _pack_both(dosages, self.mean[piece], piece[0], by_snp, by_subject)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(pack, _pieces(np.arange(len(markers)), n)))
        self.by_snp = Genotypes(by_snp, np.arange(n))
        self.by_subject = Genotypes(by_subject, np.arange(len(markers)))

    def _gram(self, vectors: Array, left_out: Array) -> Array:
        n, present = len(self.genotyped), self.genotyped.astype(np.float32)
        effects = self._product(self.by_snp, (vectors * present).T, self.mean, self.scale**2)
        effects *= self.part[self.markers, None] != left_out
        return (self._product(self.by_subject, effects, np.zeros(n), np.ones(n)) - self.mean @ effects).T

    def _product(self, packed: Genotypes, sides: Array, mean: Array, scale: Array) -> Array:
        multiply = packed.multiplier(sides)
        tiles = over_tiles(
            lambda tile: multiply(tile, mean[tile], scale[tile]), range(len(mean)), self.threads
        )
        return np.concatenate(tiles)


def _pieces(snps: Array, subjects: int) -> list[Array]:
    """Each holds whole bytes of a subject's packed row, so that threads never share one."""
    size = 4 * max(CELLS // subjects // 4, 1)
    return [snps[first : first + size] for first in range(0, len(snps), size)]


@njit(cache=True, nogil=True)
def _standardise(dosages: Array, mean: Array, scale: Array) -> Array:
    out = np.empty(dosages.shape, np.float32)
    for j in range(len(dosages)):
        for i in range(dosages.shape[1]):
            out[j, i] = 0.0 if np.isnan(dosages[j, i]) else (dosages[j, i] - mean[j]) * scale[j]
    return out


@njit(cache=True, nogil=True)
def _leave_out(grams: Array) -> None:
    """From each part's own lower triangle to their sum, last, and that sum without the part."""
    for i in range(grams.shape[1]):
        whole = grams[WHOLE, i, : i + 1]
        for part in range(len(grams) - 1):
            own = grams[part, i]
            for j in range(i + 1):
                whole[j] += own[j]
        for part in range(len(grams) - 1):
            own = grams[part, i]
            for j in range(i + 1):
                own[j] = whole[j] - own[j]


@njit(cache=True, nogil=True)
def _pack_both(dosages: Array, mean: Array, first: int, by_snp: Array, by_subject: Array) -> None:
    """Pack SNPs × subjects dosages, as the SNPs from `first` on, into two zeroed matrices."""
    n, byte = dosages.shape[1], np.zeros(dosages.shape[1], np.uint8)
    codes = np.zeros(4 * by_snp.shape[1], np.uint8)
    for j in range(len(dosages)):
        for i in range(n):
            dosage = mean[j] if np.isnan(dosages[j, i]) else dosages[j, i]
            codes[i] = 2 * (dosage < 1.5) + (dosage < 0.5)
            byte[i] |= codes[i] << 2 * (j % 4)
        for b in range(by_snp.shape[1]):
            pair = codes[4 * b + 2] | codes[4 * b + 3] << 2
            by_snp[first + j, b] = codes[4 * b] | codes[4 * b + 1] << 2 | pair << 4
        if j % 4 == 3 or j == len(dosages) - 1:
            by_subject[:, (first + j) // 4] = byte
            byte[:] = 0
