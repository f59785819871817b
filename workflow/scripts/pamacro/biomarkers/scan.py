"""The pass over the whole genome, which nominates (SNP, column) pairs for exact tests."""

from dataclasses import dataclass

import numpy as np

from pamacro.biomarkers.tails import p_values, z_of_correlation
from pamacro.data.genotypes import StandardSnps
from pamacro.data.preprocessing import inverse_sd
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Array

LISTED = 500  # pairs nominated however weak they are
MOST = 20_000
NO_PAIRS = np.zeros((0, 2), np.int64)
BATCH = 32  # sides in one pass
GENOME_WIDE = (2000, 10)  # the SNPs and chromosomes it takes to tell structure from signal
CHI_SQUARE_MEDIAN = 0.45493642


@dataclass(frozen=True)
class Scan:
    snps: StandardSnps
    df: int
    scale: Array  # from a covariance to a correlation given the basis; 0 for a SNP that cannot be tested
    threads: int

    @staticmethod
    def given(snps: StandardSnps, basis: Array, threads: int = 1) -> "Scan":
        left = 1 - (snps.covariances(basis, threads) ** 2).sum(axis=1)
        scale = inverse_sd(left, 1e-3) * (snps.scale > 0)
        return Scan(snps, len(basis) - basis.shape[1] - 1, scale.astype(np.float32), threads)

    @property
    def tested(self) -> int:
        return int(np.count_nonzero(self.scale))

    @property
    def genome_wide(self) -> bool:
        return self.tested >= GENOME_WIDE[0] and len(np.unique(self.snps.chromosome)) >= GENOME_WIDE[1]

    def strongest(self, sides: Array, also: Array = NO_PAIRS, most: int = MOST) -> tuple[Array, Array]:
        """The (SNP, column) pairs that could pass, with `also`; and each side's genomic inflation λ.

        `sides` is subjects × columns × versions, free of the basis and at unit mean square. A pair is as
        strong as its best version. λ is 1 where the SNPs are too few to estimate it.
        """
        n, columns, versions = sides.shape
        markers = self.snps.spaced(MOST) if self.genome_wide else None
        inflation, step = np.ones((columns, versions)), max(BATCH // versions, 1)
        pairs, strength, floor = NO_PAIRS, np.zeros(0), 0.0
        for first in range(0, columns, step):
            r = self.snps.covariances(sides[:, first : first + step].reshape(n, -1), self.threads)
            r = np.abs(r.T, order="C").reshape(r.shape[1] // versions, versions, -1) * self.scale
            if markers is not None:
                middle = np.partition(r[..., markers], len(markers) // 2)[..., len(markers) // 2]
                inflation[first : first + step] = z_of_correlation(middle, self.df) ** 2 / CHI_SQUARE_MEDIAN
            best = r.max(axis=1)
            contenders = np.append(strength, best[best >= floor])
            if len(contenders) > most:
                floor = np.partition(contenders, -most)[-most]
            column, snp = np.nonzero((best >= floor) & (self.scale > 0))
            pairs = np.vstack([pairs[strength >= floor], np.column_stack([snp, first + column])])
            strength = np.append(strength[strength >= floor], best[column, snp])
        p = p_values(z_of_correlation(strength, self.df)) * versions
        hopeful = np.count_nonzero(q_values(p, self.tested * columns) < 0.5)
        pairs = pairs[np.argsort(-strength, kind="stable")[: max(LISTED, hopeful)]]
        return np.unique(np.vstack([pairs, also[self.scale[also[:, 0]] > 0]]), axis=0), inflation
