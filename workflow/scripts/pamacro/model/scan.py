"""The search for features outside the working sets, the solver's only pass over the whole genome.

Single precision only nominates: a nominee is checked and solved in double. What a SNP scores depends on its
own chromosome alone, and ties go by genome order, so no result depends on how the genome is partitioned.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from pamacro.data.genotypes import over_tiles
from pamacro.features import Array
from pamacro.model import kernels
from pamacro.model.blocks import Coefficients, Fit, WorkingSets
from pamacro.model.problem import PATHWAY, UNLABELLED, Problem

SLACK = 1e-5  # added to every gradient: a hundred times the error of single precision
NEAR = 0.8  # share of the entry threshold from which a feature is worth keeping at hand
FITS_PER_PASS = 16
NO_FEATURES = np.zeros(0, np.int64)

# Minus the absolute correlation, the SNP and the protein: the least is the strongest.
Pair = tuple[float, int, int]


@dataclass(frozen=True)
class Nominees:
    """Inactive features, best first. Above 1, the priority is 1 + the feature's violation of optimality."""

    features: Array
    priority: Array
    limit: int

    @staticmethod
    def best(features: Array, priority: Array, limit: int) -> "Nominees":
        order = np.lexsort((features, -priority))[:limit]
        return Nominees(features[order], priority[order], limit)

    @staticmethod
    def merge(parts: Sequence["Nominees"]) -> "Nominees":
        features = np.concatenate([p.features for p in parts])
        priority = np.concatenate([p.priority for p in parts])
        return Nominees.best(features, priority, parts[0].limit)

    @property
    def violators(self) -> Array:
        return self.features[self.priority > 1]

    def complete(self, tolerance: float) -> bool:
        """Whether no feature that was cut from the list can violate optimality by more than `tolerance`."""
        return len(self.violators) < self.limit or self.priority[-1] <= 1 + tolerance


def nominate(
    problem: Problem, fit: Fit, view: str, held: Coefficients, features: Array, descent: Array
) -> Nominees:
    """Rank ascending `features` by a proximal step along `descent` (columns × features).

    They must include the active ones around them, and every one that could pass ℓ₁ and ℓ₂,₁ alone.
    """
    norms, active = problem.norms(view, features, fit.penalties), np.zeros(len(features), bool)
    places = np.searchsorted(features, held.features)
    present = np.append(features, -1)[places] == held.features
    active[places[present]] = True
    moved = np.array(descent, np.float64, order="C")
    moved[:, active] += held.values[:, present]
    moved = np.abs(moved) + SLACK
    excess = np.sqrt((np.maximum(moved - norms.l1, 0) ** 2).sum(axis=0))
    closeness = (excess + np.minimum(moved.max(axis=0), norms.l1)) / (
        norms.l1 + norms.group + 2 * norms.fused + SLACK
    )
    kernels.prox(moved, norms, 1.0)
    violation = moved.max(axis=0)
    kept = ~active & ((violation > 0) | (closeness > NEAR))
    priority = np.where(violation > 0, 1 + violation, closeness / (1 + closeness))
    return Nominees.best(features[kept], priority[kept], (64 + len(held.features)) * max(1, fit.rounds - 2))


def scan_table(sets: WorkingSets, fit: Fit, view: str) -> Nominees:
    """Proteins or imaging, in double precision."""
    problem, sides = sets.problem, sets.sides(view)
    if view == "imaging":
        descent = np.array(sides) @ problem.predictors / len(problem.design)
        descent[: PATHWAY in sets.terms, : problem.free] = 0
    else:
        descent = np.zeros((len(sides), problem.sizes[view]))
        for row, side, column in zip(descent, sides, problem.columns[view], strict=True):
            for cohort, part in _by_cohort(problem, column.term, side):
                row += part @ cohort.omics / len(side)
    return nominate(
        problem, fit, view, sets.blocks[view].coefficients(), np.arange(descent.shape[1]), descent
    )


def scan_genome(
    problem: Problem, fits: Sequence[Fit], snps: range, threads: int = 1
) -> list[dict[str, Nominees]]:
    """Each fit's nominees for U and Q among `snps`, which are whole chromosomes."""
    if "snp" not in problem.columns:
        return [{} for _ in fits]
    batches = (fits[start : start + FITS_PER_PASS] for start in range(0, len(fits), FITS_PER_PASS))
    return [nominees for batch in batches for nominees in _one_pass(problem, batch, snps, threads)]


def _one_pass(problem: Problem, fits: Sequence[Fit], snps: range, threads: int) -> list[dict[str, Nominees]]:
    """One product Xᵀ[r₁∘E, r₁, r₂] and X′ᵀr₃ for all fits, of which only the rows that matter are kept."""
    exposures, has_unlabelled = problem.exposures, UNLABELLED in problem.pqtl_terms
    labelled_sides, unlabelled_sides, floors = [], [], np.full((len(fits), 3), np.inf)
    for fit, floor in zip(fits, floors, strict=True):
        sets = WorkingSets(problem, fit)
        sides, norms = sets.sides("snp"), sets.blocks["snp"].norms
        floor[:2] = norms.l1 - SLACK, norms.group
        if exposures:
            labelled_sides.append(sets.sides("gxe")[0][:, None] * problem.design.exposures)
            floor[2] = NEAR * sets.blocks["gxe"].norms.l1 - SLACK
        labelled_sides += sides[: len(sides) - has_unlabelled]
        unlabelled_sides.append(sides[-1])
    multiply = problem.design.snps.multiplier(np.column_stack(labelled_sides))
    multiply_others = [
        cohort.snps.multiplier(part, len(unlabelled_sides[0]))
        for cohort, part in (
            _by_cohort(problem, UNLABELLED, np.column_stack(unlabelled_sides)) if has_unlabelled else []
        )
    ]
    active = np.zeros((len(problem.design.snps), len(fits)), bool)
    for number, fit in enumerate(fits):
        active[fit.blocks["snp"].features, number] = True

    def keep(tile: slice) -> tuple[Array, Array, Array]:
        products = multiply(tile)
        others = sum(
            (other(tile) for other in multiply_others), np.zeros((len(products), len(fits)), np.float32)
        )
        rows, owners, descents = _notable(
            np.ascontiguousarray(products), others, exposures, floors, active[tile]
        )
        return rows + tile.start, owners, descents

    parts = over_tiles(keep, snps, threads) or [keep(slice(0, 0))]
    rows, owners, descents = (np.concatenate(part) for part in zip(*parts, strict=True))
    found = []
    for number, fit in enumerate(fits):
        mine = owners == number
        features, descent, held = rows[mine], descents[mine], fit.blocks["snp"]
        main = descent[:, exposures : exposures + len(held.values)].T
        found.append({"snp": nominate(problem, fit, "snp", held, features, main)})
        if exposures:
            snp, exposure = np.nonzero(np.abs(descent[:, :exposures]) > floors[number, 2])
            pairs = features[snp] * exposures + exposure
            found[-1]["gxe"] = nominate(
                problem, fit, "gxe", fit.blocks["gxe"], pairs, descent[None, snp, exposure]
            )
    return found


@njit(cache=True, nogil=True, fastmath=True)
def _notable(
    products: Array, others: Array, exposures: int, floors: Array, active: Array
) -> tuple[Array, Array, Array]:
    """The SNPs of a tile that are active in a fit or pass its floors, that fit, and their descents."""
    width, notable = products.shape[1] // len(floors), active.copy()
    for j in range(len(products)):
        for fit in range(len(floors)):
            own, largest = products[j, fit * width : (fit + 1) * width], np.float32(0)
            for k in range(exposures):
                largest = max(largest, abs(own[k]))
            square = max(abs(others[j, fit]) - floors[fit, 0], 0) ** 2
            for k in range(exposures, width):
                square += max(abs(own[k]) - floors[fit, 0], 0) ** 2
            notable[j, fit] |= (square > floors[fit, 1] ** 2) | (largest > floors[fit, 2])
    rows, owners = np.nonzero(notable)
    descents = np.empty((len(rows), width + 1), np.float32)
    for at in range(len(rows)):
        for k in range(width):
            descents[at, k] = products[rows[at], owners[at] * width + k]
        descents[at, width] = others[rows[at], owners[at]]
    return rows, owners, descents


def strongest_pairs(problem: Problem, snps: range, threads: int = 1) -> dict[str, Pair]:
    """Round zero: the most correlated SNP and protein among `snps`, for each of terms 2 and 3."""

    def strongest(term: str) -> Pair:
        cohorts = problem.cohorts[term]
        total = sum(map(len, cohorts))
        multipliers = [cohort.snps.multiplier(cohort.omics, total) for cohort in cohorts]

        def in_tile(tile: slice) -> Pair:
            sizes = np.abs(sum((multiply(tile) for multiply in multipliers[1:]), multipliers[0](tile)))
            snp, protein = np.unravel_index(sizes.argmax(), sizes.shape)
            return -float(sizes[snp, protein]), tile.start + int(snp), int(protein)

        return min(over_tiles(in_tile, snps, threads), default=(np.inf, 0, 0))

    return {term: strongest(term) for term in problem.pqtl_terms}


def partition(problem: Problem, number: int, count: int) -> range:
    """The SNPs of partition `number` (from 0) of `count`: whole chromosomes, balanced by size."""
    chromosome = problem.design.snps.chromosome
    starts = np.append(np.flatnonzero(np.diff(chromosome, prepend=-1)), len(chromosome))
    if count < len(starts) - 1:
        starts = starts[np.searchsorted(starts, np.arange(count + 1) * len(chromosome) // count)]
    return range(*starts[np.minimum([number, number + 1], len(starts) - 1)])


def _by_cohort(problem: Problem, term: str, stacked: Array) -> list[tuple]:
    cohorts = problem.cohorts[term]
    return list(
        zip(cohorts, np.split(stacked, np.cumsum([len(c) for c in cohorts[:-1]], dtype=int)), strict=True)
    )
