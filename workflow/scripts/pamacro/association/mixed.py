"""The linear mixed model of many traits at once, each on its own subjects.

    y = Bα + g + c + ε,    V ∝ s₁K + s₂ZZᵀ + (1 − s₁ − s₂)I

K is the kinship, Z marks the groups, and the shares s belong to the trait. All that a test needs is
P = V⁻¹ − V⁻¹B(BᵀV⁻¹B)⁻¹BᵀV⁻¹ times a few vectors. That is found by conjugate gradients among the vectors that
are free of B, as in BOLT-LMM (Loh et al. 2015). With no random effect, P is the projection of least squares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from pamacro.association.kinship import WHOLE, DenseKinship, Kinship
from pamacro.features import Array

TOLERANCE = 1e-3  # on the relative residual of a solve
LOOSE = 2e-2  # suffices for xᵀPx, whose error is the square of the residual's
MAX_STEPS = 2000
CACHED = 800  # subjects, past which one chromosome's matrix at a time keeps in the cache
CELLS = 1 << 17  # of the vectors that are worked on together


def dot(a: Array, b: Array) -> Array:
    return np.einsum("...i,...i->...", a, b)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def squares(vectors: Array) -> Array:
    """Each row's sum of squares, without the NaNs."""
    totals = np.zeros(len(vectors))
    for row in range(len(vectors)):
        total = 0.0
        for value in vectors[row]:
            total += 0.0 if np.isnan(value) else value * value
        totals[row] = total
    return totals


def batches(count: int, subjects: int) -> list[slice]:
    size = 64 * max(CELLS // subjects // 64, 4)
    return [slice(first, first + size) for first in range(0, count, size)]


class RandomEffects:
    """The kinship, if there is one, and the groups, if some but not all subjects share one."""

    def __init__(self, kinship: Kinship | None, groups: Array) -> None:
        codes = np.unique(groups, return_inverse=True)[1]
        self.kinship, self.codes = kinship, codes
        self.members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        grouped = 1 < self.members.shape[0] < len(codes)
        self.names = ["kinship"] * (kinship is not None) + ["groups"] * grouped

    def times(self, vectors: Array, left_out: Array) -> list[Array]:
        """Each effect's covariance times each row."""
        products = [self.kinship.times(vectors, left_out)] if self.kinship else []
        if "groups" in self.names:
            products.append((self.members @ vectors.T).T[:, self.codes])
        return products


class Samples:
    """Sets of subjects, each with its own least-squares projection off the basis. Equal sets share one."""

    def __init__(self, basis: Array, masks: Array) -> None:
        bits = np.ascontiguousarray(np.packbits(masks, axis=1))
        _, first, self.pattern = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], True, True)
        self.basis, self.masks = basis, np.ascontiguousarray(masks)
        absent = [basis[~mask] for mask in masks[first]]
        grams = basis.T @ basis - np.array([rows.T @ rows for rows in absent])
        sizes, axes = np.linalg.eigh(grams)
        kept = sizes > 1e-9 * len(basis)
        self.roots = axes * (kept / np.sqrt(np.where(kept, sizes, 1)))[:, None, :]
        self.inverses = self.roots @ self.roots.transpose(0, 2, 1)
        self.size = masks.sum(axis=1)
        self.df = self.size - kept.sum(axis=1)[self.pattern]

    def project(self, vectors: Array, sample: Array) -> Array:
        """Each row's residuals within its sample, and zero outside."""
        rest = _within(np.ascontiguousarray(vectors, np.float64), self.masks, sample)
        sums = rest @ self.basis
        if len(self.inverses) == 1:
            slopes = sums @ self.inverses[0]
        else:
            slopes = np.einsum("ij,ijk->ik", sums, self.inverses[self.pattern[sample]])
        _subtract_within(rest, slopes @ self.basis.T, self.masks, sample)
        return rest


@njit(cache=True, nogil=True)
def _within(vectors: Array, masks: Array, sample: Array) -> Array:
    out = np.empty_like(vectors)
    for row in range(len(vectors)):
        mask = masks[sample[row]]
        for i in range(len(mask)):
            out[row, i] = vectors[row, i] if mask[i] else 0.0
    return out


@njit(cache=True, nogil=True)
def _subtract_within(vectors: Array, fitted: Array, masks: Array, sample: Array) -> None:
    for row in range(len(vectors)):
        mask = masks[sample[row]]
        for i in range(len(mask)):
            vectors[row, i] -= fitted[row, i] * mask[i]


@dataclass(frozen=True)
class Model:
    effects: RandomEffects
    basis: Array  # subjects × fixed effects, the intercept included, at about unit scale
    values: Array  # traits × subjects, NaN for a subject who is left out
    shares: Array  # traits × random effects
    converged: Array  # each trait's shares

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def samples(self) -> Samples:
        return Samples(self.basis, np.isfinite(self.values))

    @cached_property
    def residuals(self) -> Array:
        """The traits freed of the basis by least squares; zero if the basis explains one entirely."""
        rest = self.samples.project(self.values, np.arange(len(self)))
        return rest * (dot(rest, rest) > 1e-18 * squares(self.values))[:, None]

    @cached_property
    def sides(self) -> Array:
        """P·y of each trait, with the whole genome in the kinship."""
        return self.solve(self.residuals, np.arange(len(self)))

    def restricted(self, traits: Array, masks: Array) -> "Model":
        """These traits on fewer subjects, at the same shares."""
        values = np.where(masks, self.values[traits], np.nan)
        return Model(self.effects, self.basis, values, self.shares[traits], self.converged[traits])

    def solve(
        self,
        vectors: Array,
        traits: Array,
        left_out: Array | int = WHOLE,
        tolerance: float = TOLERANCE,
        start: Array | None = None,
    ) -> Array:
        """P·v for each row v, which must be free of the basis, under the model of that row's trait."""
        solved, parts = vectors.copy(), np.broadcast_to(left_out, len(vectors))
        mixed = np.flatnonzero(self.shares[traits].any(axis=1))
        mixed = mixed[np.argsort(parts[mixed], kind="stable")]
        apart = isinstance(self.effects.kinship, DenseKinship) and len(self.basis) > CACHED
        alike = np.split(mixed, np.flatnonzero(np.diff(parts[mixed]) * apart) + 1)
        for rows in (some[batch] for some in alike for batch in batches(len(some), len(self.basis))):
            guess = None if start is None else start[rows]
            solved[rows] = self._descend(vectors[rows], traits[rows], parts[rows], tolerance, guess)
        return solved

    def _covariance_times(self, vectors: Array, traits: Array, left_out: Array) -> Array:
        shares = self.shares[traits]
        total = (1 - shares.sum(axis=1, keepdims=True)) * vectors
        for share, product in zip(shares.T, self.effects.times(vectors, left_out), strict=True):
            product *= share[:, None]
            total += product
        return self.samples.project(total, traits)

    def _descend(
        self, targets: Array, traits: Array, left_out: Array, tolerance: float, start: Array | None
    ) -> Array:
        """Conjugate gradients. Each row stops on its own."""
        solved = np.zeros_like(targets) if start is None else start * targets.any(axis=1, keepdims=True)
        residual = targets if start is None else targets - self._covariance_times(solved, traits, left_out)
        goal, size = tolerance**2 * dot(targets, targets), dot(residual, residual)
        direction, rows = residual.copy(), np.arange(len(targets))
        for _ in range(MAX_STEPS):
            if not (going := size > goal[rows]).all():
                rows, residual, direction, size = rows[going], residual[going], direction[going], size[going]
            if not len(rows):
                return solved
            bent = self._covariance_times(direction, traits[rows], left_out[rows])
            step = (size / dot(direction, bent))[:, None]
            solved[rows] += step * direction
            residual -= step * bent
            size, before = dot(residual, residual), size
            direction *= (size / before)[:, None]
            direction += residual
        raise ArithmeticError(f"the mixed model's equations did not converge in {MAX_STEPS} steps")
