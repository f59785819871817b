"""SNPs against the features of an omics view, whatever their bearing on disease.

One scan with the whole genome in the kinship nominates pairs, which are then tested exactly, with the SNP's
chromosome left out. The others count as p = 1.
"""

import numpy as np
import pandas as pd

from pamacro.association.exact import exact_tests
from pamacro.association.kinship import WHOLE
from pamacro.association.mixed import dot
from pamacro.association.reml import fit_model
from pamacro.association.scan import dosage_rows, parts_of
from pamacro.association.tails import log_p, normal_scores, z_of_log_p
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.rates import with_q_values
from pamacro.data.genotypes import StandardSnps, over_tiles
from pamacro.data.preprocessing import inverse_sd
from pamacro.features import Array, Table

PROBES = 3  # of each feature's variance shares
SIDES = 256  # in one pass over the genome
NULL_NOMINEES = 400  # that chance alone would give; or two for each feature, if that is more
WINDOW_BP, WINDOW_SNPS = 250_000, 50  # within both of which only a feature's best SNP is nominated


class Pairs:
    def __init__(self, context: Context, table: Table) -> None:
        self.context, subjects = context, context.genotyped & context.with_covariates
        scores = normal_scores(np.where(subjects[:, None], table.values, np.nan))
        self.model = fit_model(context.effects, context.basis, scores, PROBES)
        screen = context.screen(self.model.basis, subjects)
        tested = int(np.count_nonzero(screen.scale) * self.model.residuals.any(axis=1).sum())
        snps, features = self._nominate(screen, tested).T
        found = exact_tests(
            self.model, lambda j: dosage_rows(context.snps, j), snps, features, parts_of(self.model, snps)
        )
        rows = {"index": snps, "column": features, "z": found.z, "log_p": log_p(found.z), "priority": 1.0}
        rows |= {"effect": found.effect, "standard_error": found.standard_error, "n": found.n}
        self.tests = with_q_values(
            pd.DataFrame(rows | {"correlation": found.correlation()}), tested, context.linkage
        )

    def _nominate(self, snps: StandardSnps, tested: int) -> Array:
        sides, kinship = self.model.sides, self.context.effects.kinship
        spread = dot(sides, kinship.times(sides, np.full(len(sides), WHOLE)) if kinship else sides)
        sides = sides * inverse_sd(spread)[:, None]
        floor = z_of_log_p(np.log(max(NULL_NOMINEES, 2 * len(sides)) / max(tested, 1)))
        floor = np.sqrt(-np.expm1(-(floor**2) / (df := np.maximum(self.model.samples.df, 1))) * df)
        places = [snps.chromosome, self.context.cohort.variants.position // WINDOW_BP]
        window = np.cumsum(np.diff([*places, np.arange(len(snps)) // WINDOW_SNPS], prepend=-1).any(axis=0))
        found = [np.zeros((0, 2), np.int64)]
        for first in range(0, len(sides), SIDES):
            batch = slice(first, first + SIDES)
            found += [
                pairs + np.array([0, first]) for pairs in self._best(snps, sides[batch], floor[batch], window)
            ]
        return np.concatenate(found)

    def _best(self, snps: StandardSnps, sides: Array, floor: Array, window: Array) -> list[Array]:
        multiply, floor = snps.multiplier(sides.T, 1), floor.astype(np.float32)

        def in_tile(tile: slice) -> Array:
            sizes = np.abs(multiply(tile))
            snp, feature = np.divmod(np.flatnonzero(sizes > floor), len(sides))
            order = np.argsort(-sizes[snp, feature], kind="stable")
            snp, feature = tile.start + snp[order], feature[order]
            best = np.unique(window[snp] * len(sides) + feature, return_index=True)[1]
            return np.column_stack([snp[best], feature[best]])

        return over_tiles(in_tile, range(len(snps)), self.context.threads)
