"""Duplicates and close relatives, found in the genotypes by KING-robust kinship (Manichaikul et al. 2010).

Shared ancestry does not raise that coefficient, and no subjects × subjects matrix is held.
"""

# Callers do not pass an intrinsic its first argument.
# mypy: disable-error-code="call-arg"

from collections.abc import Sequence

import numpy as np
from numba import njit

from pamacro.data.cohort import Families, Study
from pamacro.data.genotypes import Genotypes
from pamacro.data.packed import popcount
from pamacro.features import NOT_AUTOSOMES, Array, Variants

SECOND_DEGREE, DUPLICATE = 2**-3.5, 2**-1.5  # lower bounds of the coefficient
MARKERS = range(110, 8193)  # with fewer, not even a duplicate stands out from chance
SPACING = 50_000  # base pairs between markers: within one LD block, strangers can be identical
CHANCE = 5  # over √markers: seven standard deviations of the coefficient between strangers
MIN_MAF = 0.05


def with_families(study: Study, folds: int) -> Study:
    """Join the groups of relatives, closest first, unless the study has its families or too few SNPs.

    No family grows past half of a fold, or to hold a duplicate past a whole one: in a pedigree or a breeding
    colony, everyone is some relative's relative.
    """
    cohorts = study.cohort, *study.unlabelled
    if study.cohort.families or not len(markers := markers_of(study.cohort.genotypes, study.cohort.variants)):
        return study
    pairs, kinship = related_pairs([cohort.genotypes for cohort in cohorts], markers)
    names, codes = np.unique(np.concatenate([cohort.groups for cohort in cohorts]), return_inverse=True)
    sizes, family = np.bincount(codes[: len(study.cohort)], minlength=len(names)), np.arange(len(names))
    for at in np.argsort(-kinship, kind="stable"):
        a, b = family[codes[pairs[at]]]
        most = len(study.cohort) / folds / (1 if kinship[at] > DUPLICATE else 2)
        if a != b and sizes[a] + sizes[b] <= max(most, sizes[a], sizes[b]):
            family[family == b], sizes[a] = a, sizes[a] + sizes[b]
    apart = int(np.count_nonzero(np.diff(family[codes[pairs]])))
    labels = np.split(names[family[codes]], np.cumsum([len(cohort) for cohort in cohorts[:-1]], dtype=int))
    cohort, *others = (
        c.replace(families=Families(own, apart)) for c, own in zip(cohorts, labels, strict=True)
    )
    return Study(cohort, tuple(others))


def markers_of(genotypes: Genotypes, variants: Variants, eligible: Array | bool = True) -> Array:
    """Common SNPs, spread over the genome; none if they are too few. Unplaced SNPs count as far apart."""
    frequency = genotypes.moments(genotypes.counts())[0] / 2
    common = np.flatnonzero(eligible & (np.abs(frequency - 0.5) <= 0.5 - MIN_MAF))
    common = common[~np.isin(variants.chromosome[common], NOT_AUTOSOMES)]
    place = np.where(variants.chromosome[common] == "0", common, variants.position[common] // SPACING)
    spaced = common[np.diff([variants.chromosome_codes()[common], place], prepend=-1).any(axis=0)]
    return spaced[:: -(-len(spaced) // MARKERS[-1])] if len(spaced) >= MARKERS[0] else spaced[:0]


def related_pairs(cohorts: Sequence[Genotypes], markers: Array) -> tuple[Array, Array]:
    """Pairs × 2 subjects, numbered through all the cohorts, related beyond chance; and how closely."""
    words = -(-len(markers) // 64)
    planes = np.zeros((sum(len(cohort.rows) for cohort in cohorts), 3, 8 * words), np.uint8)
    for first in range(0, len(markers), 256):
        copies = np.rint(np.vstack([cohort.dosages(markers[first : first + 256]) for cohort in cohorts]))
        bits = np.packbits(copies[:, None] == np.arange(3)[:, None], axis=2)
        planes[:, :, first // 8 : first // 8 + bits.shape[2]] = bits
    found = np.array(_king(planes.view(np.uint64), SECOND_DEGREE)).reshape(-1, 3)
    return found[:, :2].astype(np.int64), found[:, 2]


@njit(cache=True, nogil=True)
def _king(planes: Array, least: float) -> list[tuple[float, float, float]]:
    """`planes` marks, for each subject, the markers with 0, 1 and 2 copies."""
    found = []
    for i in range(len(planes)):
        a = planes[i]
        for j in range(i):
            b, opposite, mixed_a, mixed_b, mixed_both, shared = planes[j], 0, 0, 0, 0, 0
            for w in range(planes.shape[2]):
                called = (a[0, w] | a[1, w] | a[2, w]) & (b[0, w] | b[1, w] | b[2, w])
                opposite += popcount(a[0, w] & b[2, w] | a[2, w] & b[0, w])
                mixed_a += popcount(a[1, w] & called)
                mixed_b += popcount(b[1, w] & called)
                mixed_both += popcount(a[1, w] & b[1, w])
                shared += popcount(called)
            distance = 4 * opposite + mixed_a + mixed_b - 2 * mixed_both
            kinship = 0.5 - distance / (4 * max(min(mixed_a, mixed_b), 1))
            if kinship > max(least, CHANCE / np.sqrt(max(shared, 1))):
                found.append((float(j), float(i), kinship))
    return found
