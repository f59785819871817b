"""The kinship's leading axes, and those among them that stand for ancestry.

One variance serves all of the kinship's axes, so a mixed model corrects too little along the few on which
peoples differ widely in a trait. Those become fixed effects (Price et al. 2010).
"""

from dataclasses import dataclass

import numpy as np

from pamacro.association.kinship import WHOLE, Kinship
from pamacro.association.mixed import dot
from pamacro.features import Array

COMPONENTS = 10
BLOCK, PASSES = 16, 5  # of the block Krylov method
GAP = 2  # the ratio of successive eigenvalues that parts ancestry from the rest (Ahn and Horenstein 2013)
GENOME_WIDE = 0.7  # of its eigenvalue, which an axis must keep without any one chromosome


@dataclass(frozen=True)
class Axes:
    vectors: Array  # components × subjects, orthonormal
    ancestral: Array  # which lie above a gap, and are no inversion or other long stretch of LD

    @staticmethod
    def of(kinship: Kinship) -> "Axes":
        n = len(kinship.genotyped)
        count, width = min(COMPONENTS, kinship.genotyped.sum() // 10), min(BLOCK, n // PASSES)
        if not count:
            return Axes(np.zeros((0, n)), np.zeros(0, bool))
        span, images = np.zeros((2, 0, n))
        block = np.random.default_rng(0).standard_normal((width, n)) * kinship.genotyped
        for _ in range(PASSES):
            fresh = np.linalg.qr(np.vstack([span, block]).T)[0].T[len(span) :]
            block = kinship.times(fresh, np.full(width, WHOLE))
            span, images = np.vstack([span, fresh]), np.vstack([images, block])
        sizes, mixtures = np.linalg.eigh(span @ images.T)
        sizes, vectors = sizes[::-1][: count + 1], mixtures.T[::-1][:count] @ span
        above = np.logical_or.accumulate((sizes[:-1] > GAP * sizes[1:])[::-1])[::-1]
        for k in np.flatnonzero(above):
            copies = np.tile(vectors[k], (kinship.parts, 1))
            above[k] = (
                dot(copies, kinship.times(copies, np.arange(kinship.parts))).min() > GENOME_WIDE * sizes[k]
            )
        return Axes(vectors, above)
