"""Genotype matrices in genome order, as views on a subset of the stored subjects."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from pamacro.data import packed
from pamacro.errors import InputError
from pamacro.features import Array

T = TypeVar("T")
TILE = 4096  # SNPs that a scan holds at once
Multiplier = Callable[[slice, Array, Array], Array]


def tiles(snps: range) -> list[slice]:
    return [slice(start, min(start + TILE, snps.stop)) for start in range(snps.start, snps.stop, TILE)]


@dataclass(frozen=True)
class Genotypes:
    """Hard calls at two bits each. `stored` may be memory-mapped; `rows` are distinct subjects."""

    stored: Array  # SNPs × bytes
    rows: Array

    @staticmethod
    def from_dosages(dosages: Array) -> "Genotypes":
        """From subjects × SNPs. Anything but 0, 1, 2 and NaN, such as imputed dosages, stays dense."""
        if dosages.dtype not in (np.int8, np.float32, np.float64):
            dosages = dosages.astype(np.float64)
        stored = np.zeros(((len(dosages) + 3) // 4, dosages.shape[1]), np.uint8)
        rows = np.arange(len(dosages))
        for number, byte in enumerate(stored):
            if not packed.pack(np.ascontiguousarray(dosages[4 * number : 4 * number + 4]), byte):
                # Whole numbers that do not pack hold a code such as -9 or 3, which is no dosage.
                if np.isinf(dosages).any() or np.array_equal(dosages, np.rint(dosages), equal_nan=True):
                    raise InputError("genotypes must count 0, 1 or 2 copies, with NaN for a missing call")
                return DenseGenotypes(np.array(dosages.T, np.float64, order="C"), rows)
        return Genotypes(stored.T, rows)

    def __post_init__(self) -> None:
        # One array type for the kernels, whether the data are mapped or in memory: each type compiles anew.
        stored = np.ascontiguousarray(self.stored).view()
        stored.flags.writeable = False
        object.__setattr__(self, "stored", stored)
        object.__setattr__(self, "rows", np.array(self.rows, np.int64))

    @property
    def n_snps(self) -> int:
        return len(self.stored)

    def take(self, rows: Array) -> Self:
        return replace(self, rows=self.rows[rows])

    def dosages(self, snps: Array) -> Array:
        """Subjects × the given SNPs, NaN where missing."""
        return packed.decode(self.stored, np.array(snps, np.int64), self.rows).T

    def counts(self, threads: int = 1) -> Array:
        """SNPs × 4: the subjects with 0, 1 and 2 copies of the counted allele, and with no call."""
        parts = over_tiles(
            lambda tile: packed.count(self.stored[tile], self.rows), range(self.n_snps), threads
        )
        return np.concatenate(parts) if parts else np.zeros((0, 4), np.int32)

    def moments(self, counts: Array) -> tuple[Array, Array]:
        """Each SNP's mean, and its variance once missing calls are set to that mean."""
        total = counts[:, 1] + 2.0 * counts[:, 2]
        mean = total / np.maximum(len(self.rows) - counts[:, 3], 1)
        return mean, (counts[:, 1] + 4.0 * counts[:, 2] - mean * total) / len(self.rows)

    def multiplier(self, sides: Array) -> Multiplier:
        """A function from a tile of SNPs, their means and their scales to Xᵀ·sides on that tile."""
        width = sides.shape[1]
        subjects = -(-self.stored.shape[1] // packed.BLOCK) * packed.BLOCK * 4
        padded = np.zeros((subjects, packed.padded_width(width)), np.float32)
        padded[self.rows, :width] = sides
        sums = padded.sum(axis=0, dtype=np.float64).astype(np.float32)

        def multiply(tile: slice, mean: Array, scale: Array) -> Array:
            return packed.product(self.stored[tile], self.rows, padded, sums, mean, scale)[:, :width]

        return multiply


class DenseGenotypes(Genotypes):
    """Fractional dosages from the library, SNPs × subjects in double precision."""

    def dosages(self, snps: Array) -> Array:
        return self.stored[snps][:, self.rows].T

    def counts(self, threads: int = 1) -> Array:
        values = self.stored[:, self.rows]
        classes = (values < 0.5, (values >= 0.5) & (values < 1.5), values >= 1.5, np.isnan(values))
        return np.stack([members.sum(axis=1) for members in classes], axis=1).astype(np.int32)

    def moments(self, counts: Array) -> tuple[Array, Array]:
        values = self.stored[:, self.rows]
        mean = np.nansum(values, axis=1) / np.maximum(len(self.rows) - counts[:, 3], 1)
        return mean, np.nansum((values - mean[:, None]) ** 2, axis=1) / len(self.rows)

    def multiplier(self, sides: Array) -> Multiplier:
        def multiply(tile: slice, mean: Array, scale: Array) -> Array:
            centred = np.nan_to_num(self.stored[tile][:, self.rows] - mean[:, None])
            return (centred @ sides * scale[:, None]).astype(np.float32)

        return multiply


@dataclass(frozen=True)
class StandardSnps:
    """X as the models see it: centred and scaled on the fly, a missing call at zero, never held whole."""

    genotypes: Genotypes
    mean: Array
    scale: Array  # 1 / standard deviation; 0 for a SNP that is constant or filtered out
    chromosome: Array  # a non-decreasing integer code

    def __len__(self) -> int:
        return len(self.mean)

    def spaced(self, count: int) -> Array:
        """At most `count` usable SNPs, evenly spaced."""
        usable = np.flatnonzero(self.scale)
        return usable[:: max(-(-len(usable) // count), 1)]

    def columns(self, snps: Array) -> Array:
        """Subjects × the given SNPs, in double precision."""
        values = (self.genotypes.dosages(snps) - self.mean[snps]) * self.scale[snps]
        values[np.isnan(values)] = 0
        return values

    def multiplier(self, sides: Array, n: int | None = None) -> Callable[[slice], Array]:
        """A function from a tile of SNPs to Xᵀ·sides / n in single precision; n defaults to the rows."""
        multiply = self.genotypes.multiplier(sides)
        return lambda tile: multiply(tile, self.mean[tile], self.scale[tile] / (n or len(sides)))

    def covariances(self, sides: Array, threads: int = 1) -> Array:
        """SNPs × sides. For many sides, reduce each tile instead: see `multiplier` and `over_tiles`."""
        parts = over_tiles(self.multiplier(sides), range(len(self)), threads)
        return np.concatenate(parts) if parts else np.zeros((0, sides.shape[1]), np.float32)


def over_tiles(work: Callable[[slice], T], snps: range, threads: int = 1) -> list[T]:
    """`work` on each tile of `snps`, in genome order."""
    if threads == 1:
        return [work(tile) for tile in tiles(snps)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tiles(snps)))
