"""Every SNP against a model's traits, each chromosome with the kinship of the others.

xᵀPy is one product with the packed genotypes. xᵀPx is first taken as a constant multiple of xᵀx, measured on
a few SNPs (GRAMMAR-Gamma; Svishcheva et al. 2012). The strongest SNPs of each trait are then tested exactly.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pamacro.association.exact import Associations, exact_tests, free_of_basis
from pamacro.association.kinship import WHOLE, DenseKinship
from pamacro.association.mixed import LOOSE, Model, batches, dot
from pamacro.association.saddlepoint import FAR
from pamacro.data.genotypes import StandardSnps, over_tiles
from pamacro.features import Array

CALIBRATION = 40  # SNPs
EXACT_Z, EXACT_AT_LEAST = 3.0, 100  # which SNPs are tested exactly: all past this score, and the strongest
UNIFORM = 0.01  # if xᵀPx / xᵀx varies by less, a large cohort is spared the exact solves
EXPLAINED = 1e-3  # the share of a SNP's variance below which the basis has left nothing to test


@dataclass(frozen=True)
class GenomeScan:
    """Traits × SNPs, per copy of the counted allele."""

    associations: Associations
    frequency: Array  # among each trait's subjects


def parts_of(model: Model, snps: Array) -> Array:
    """What the tests of these SNPs leave out of the kinship."""
    kinship = model.effects.kinship
    return kinship.part[snps] if kinship else np.full(len(snps), WHOLE)


def dosage_rows(snps: StandardSnps, chosen: Array) -> Array:
    return snps.genotypes.dosages(chosen).T


def spread_given(snps: StandardSnps, axes: Array, squares: Array, threads: int) -> Array:
    """xᵀx of each SNP past some orthonormal axes, from xᵀx round its mean. Zero if it cannot be tested."""
    multiply = snps.multiplier(axes, 1)
    explained = over_tiles(lambda tile: (multiply(tile) ** 2).sum(axis=1), range(len(snps)), threads)
    left = squares - np.concatenate([np.zeros(0), *explained])
    return left * (left > EXPLAINED * squares)


def scan_genome(model: Model, snps: StandardSnps, threads: int = 1) -> GenomeScan:
    """Only SNPs with a scale are tested. A missing call adds nothing to a test, and is not counted in n."""
    count, samples, part = len(model), model.samples, parts_of(model, np.arange(len(snps)))
    found, frequency = Associations.untested(count, len(snps)), np.full((count, len(snps)), np.nan)
    if not snps.scale.any():
        return GenomeScan(found, frequency)
    parts = np.unique(part)  # from 0, or WHOLE alone: either way a part indexes its own sides
    owners = np.tile(np.arange(count), len(parts))
    sides = model.solve(model.residuals[owners], owners, np.repeat(parts, count)).reshape(
        len(parts), count, -1
    )
    ratio, uniform = _calibrate(model, snps)
    runs = np.flatnonzero(np.diff(part, prepend=np.inf, append=np.inf))
    for pattern, root in enumerate(samples.roots):
        traits = np.flatnonzero(samples.pattern == pattern)
        if not len(rows := np.flatnonzero(samples.masks[traits[0]])):
            continue
        genotypes = snps.genotypes.take(rows)
        counts = genotypes.counts(threads)
        mean, variance = genotypes.moments(counts)
        own = StandardSnps(genotypes, mean, 1.0 * (snps.scale > 0), snps.chromosome)
        xx = spread_given(own, model.basis[rows] @ root, variance * len(rows) * own.scale, threads)
        for first, last in pairwise(runs):
            side, n = sides[part[first], traits], len(rows) - counts[first:last, 3]
            xy = np.concatenate(over_tiles(own.multiplier(side[:, rows].T, 1), range(first, last), threads)).T
            yy, df = dot(side, model.residuals[traits])[:, None], samples.df[traits, None] - 1
            found[traits, first:last] = Associations.of(xy, ratio[traits, None] * xx[first:last], yy, n, df)
        frequency[traits] = mean / 2
    _refine(model, snps, found, sides, uniform)
    return GenomeScan(found, frequency)


def _filled(model: Model, snps: StandardSnps, chosen: Array, traits: Array) -> tuple[Model, Array]:
    """One model for each (SNP, trait), and the SNPs as the scan sees them."""
    own = model.restricted(traits, model.samples.masks[traits])
    return own, free_of_basis(own, snps.columns(chosen).T)


def _calibrate(model: Model, snps: StandardSnps) -> tuple[Array, Array]:
    """Each trait's xᵀPx / xᵀx, and whether that may stand in for exact solves."""
    sample = snps.spaced(CALIBRATION)
    chosen, traits = np.tile(sample, len(model)), np.repeat(np.arange(len(model)), len(sample))
    own, x = _filled(model, snps, chosen, traits)
    weighted = own.solve(x, np.arange(len(x)), parts_of(model, chosen), LOOSE)
    xpx, xx = dot(x, weighted).reshape(len(model), -1), dot(x, x).reshape(len(model), -1)
    ratio = (xpx.sum(axis=1) + 1e-9) / (xx.sum(axis=1) + 1e-9)
    even = ((xpx - ratio[:, None] * xx) ** 2).sum(axis=1) < UNIFORM**2 * (xpx**2).sum(axis=1)
    kinship = model.effects.kinship
    return ratio, even & (kinship is not None and not isinstance(kinship, DenseKinship))


def _refine(model: Model, snps: StandardSnps, found: Associations, sides: Array, uniform: Array) -> None:
    size = np.nan_to_num(np.abs(found.z))
    weakest = np.sort(size, axis=1)[:, -min(EXACT_AT_LEAST, size.shape[1]), None]
    traits, chosen = np.nonzero(size >= np.clip(weakest, FAR, EXACT_Z))
    exact = traits[~uniform[traits]], chosen[~uniform[traits]]
    found[exact] = exact_tests(
        model, lambda j: dosage_rows(snps, j), exact[1], exact[0], parts_of(model, exact[1]), sides
    )
    traits, chosen = traits[uniform[traits]], chosen[uniform[traits]]
    for batch in batches(len(traits), len(model.basis)):
        own, x = _filled(model, snps, chosen[batch], traits[batch])
        tests = found[traits[batch], chosen[batch]]
        tests.temper(x, sides[parts_of(model, chosen[batch]), traits[batch]], own.samples.masks)
        found[traits[batch], chosen[batch]] = tests
