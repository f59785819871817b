"""SNP × exposure interactions: the SNP against the exposure times the mixed model's residuals.

The variance of the test is that of the products themselves, so noise that differs with the exposure is no
interaction. Where relatives share those products, it is the larger one that the kinship gives (as in MASTOR;
Jakobsdottir and McPeek 2013).
"""

import numpy as np
import pandas as pd

from pamacro.association.exact import Associations, free_of_basis
from pamacro.association.kinship import WHOLE
from pamacro.association.mixed import Model, batches, dot
from pamacro.association.odds import log_odds
from pamacro.association.scan import dosage_rows
from pamacro.association.tails import log_p, z_of_correlation
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.outcomes import Outcomes
from pamacro.biomarkers.rates import priority, strongest, total_support, with_q_values
from pamacro.data.genotypes import over_tiles
from pamacro.data.preprocessing import inverse_sd
from pamacro.features import Array

SCREEN_Z = 2.5  # on any trait, from which a pair of a large view is looked at
NOMINEES = 300  # for each claim, and more if more could pass


class Interactions:
    def __init__(self, context: Context, outcomes: Outcomes, model: Model, exposures: Array) -> None:
        """`exposures` are rows in their own units, and among the model's fixed effects."""
        self.context, self.outcomes, self.model = context, outcomes, model
        subjects, count = model.samples.masks.sum(axis=0) > 0, len(model)
        self.exposures = np.zeros_like(exposures)
        for row, values in zip(self.exposures, exposures[:, subjects], strict=True):
            step = np.ptp(values) if len(np.unique(values)) == 2 else values.std()
            row[subjects] = (values - values.mean()) / step if step > 0 else 0
        traits = np.tile(np.arange(count), len(exposures))
        sides = model.samples.project(
            (self.exposures[:, None] * model.sides).reshape(len(traits), -1), traits
        )
        sides *= inverse_sd(dot(sides, sides), 1e-20)[:, None]
        kinship, inflation = context.effects.kinship, np.ones(len(sides))
        if kinship:
            inflation = np.maximum(dot(sides, kinship.times(sides, np.full(len(sides), WHOLE))), 1)
        self.sides, self.inflation = sides.reshape(len(exposures), count, -1), inflation.reshape(-1, count)

        pairs, tested, mean_support = self._nominate(subjects)
        found = [self._test(pairs, trait) for trait in range(count)]
        rows = self._rows(pairs, np.array([each.z for each in found]), mean_support)
        rows["n"] = np.max([found[trait].n for trait in outcomes.tested], axis=0)
        self.tests = with_q_values(rows, tested, context.linkage)

    def effects(self, pairs: Array, outcome: int) -> Associations:
        """For a diagnosis, those of a logistic regression without random effects."""
        found = self._test(pairs, outcome)
        if self.outcomes.reported[outcome].odds:
            classes, basis = self.model.values[outcome], self.model.basis
            for at, (snp, exposure) in enumerate(pairs):
                dosages = dosage_rows(self.context.snps, np.array([snp]))[0]
                known = np.isfinite(dosages + classes)
                product, covariates = (
                    (dosages * self.exposures[exposure])[known],
                    np.c_[basis, dosages][known],
                )
                found.effect[at], found.standard_error[at] = log_odds(
                    classes[known], covariates, product, product
                )
        return found

    def _guide(self, pairs: Array, z: Array) -> Array:
        guide = np.empty(len(pairs))
        for exposure, sides in enumerate(self.sides):
            own = pairs[:, 1] == exposure
            guide[own] = self.outcomes.guide(z[:, own], sides)
        return guide

    def _rows(self, pairs: Array, z: Array, mean_support: float) -> pd.DataFrame:
        rows = self.outcomes.disease(z, None).assign(index=pairs[:, 0], column=pairs[:, 1])
        rows["priority"] = priority(self._guide(pairs, z), rows["z"].to_numpy(), mean_support)
        return rows.assign(imaging_z=z[-1] if self.outcomes.pattern else np.nan)

    def _nominate(self, subjects: Array) -> tuple[Array, int, float]:
        """One pass over the genome: the pairs that could pass, how many were tested, their mean support."""
        snps, df = self.context.screen(self.model.basis, subjects), self.model.samples.df[:, None] - 2
        exposures = np.flatnonzero(self.sides.any(axis=(1, 2)))
        tested = int(np.count_nonzero(snps.scale)) * len(exposures)
        if not tested:
            return np.zeros((0, 2), np.int64), 0, 1.0
        sides = (self.sides / np.sqrt(self.inflation)[:, :, None])[exposures]
        multiply = snps.multiplier(sides.reshape(-1, len(subjects)).T, 1)

        def in_tile(tile: slice) -> tuple[Array, Array, float]:
            usable = np.flatnonzero(snps.scale[tile])
            scores = multiply(tile)[usable].reshape(len(usable), *sides.shape[:2])
            guides = [self.outcomes.guide(scores[:, k].T, self.sides[e]) for k, e in enumerate(exposures)]
            snp, column = np.nonzero(np.abs(scores).max(axis=2) > SCREEN_Z * (tested > 60 * NOMINEES))
            pairs = np.column_stack([tile.start + usable[snp], exposures[column]])
            return pairs, scores[snp, column], total_support(np.array(guides))

        *parts, supports = zip(*over_tiles(in_tile, range(len(snps)), self.context.threads), strict=True)
        pairs, scores = map(np.concatenate, parts)
        z = z_of_correlation(scores.T / np.sqrt(np.maximum(df + 2, 1)), df)
        rows = self._rows(pairs, z, sum(supports) / tested)
        claims = (rows["log_p"] - np.log(rows["priority"]), log_p(rows["imaging_z"]))
        chosen = np.union1d(*(strongest(np.asarray(logs), tested, NOMINEES) for logs in claims))
        return pairs[chosen], tested, sum(supports) / tested

    def _test(self, pairs: Array, trait: int) -> Associations:
        """Per copy of the allele and SD of the exposure, or its step if it has two values.

        A main effect is removed first. A few carriers cannot show one reliably, and its error would pass for
        an interaction, so a pair is only as strong as the weaker of its tests with and without that step.
        """
        found, side = Associations.untested(len(pairs)), self.model.sides[trait]
        ratio = side @ side / max(side @ self.model.residuals[trait], 1e-300)  # of xᵀPx to xᵀx
        for batch in batches(len(pairs), len(side)):
            (snps, columns), each = pairs[batch].T, np.arange(len(pairs[batch]))
            dosages, exposures = dosage_rows(self.context.snps, snps), self.exposures[columns]
            own = self.model.restricted(np.full(len(snps), trait), np.isfinite(dosages))
            g, samples = free_of_basis(own, dosages), own.samples
            unit = g * inverse_sd(dot(g, g))[:, None]
            rest, x = samples.project(np.tile(side, (len(g), 1)), each), free_of_basis(own, g * exposures)
            x -= unit * dot(unit, x)[:, None]
            xx, gg, both = ratio * dot(x, x), dot(g, g), []
            for residuals in (rest - unit * dot(unit, rest)[:, None], rest):
                products = samples.project(residuals * exposures, each)
                spread = dot(products, products) * self.inflation[columns, trait]
                testable = gg * (xx > 1e-9 * gg)
                both.append(Associations.of(dot(g, products), testable, spread, samples.size, samples.df - 2))
                both[-1].temper(g, products, samples.masks)
            both[0].z[:] = np.sign(both[0].z) * np.minimum(np.abs(both[0].z), np.abs(both[1].z))
            found[batch] = both[0]
            for column in (found.effect, found.standard_error):
                column[batch] *= gg / np.maximum(xx, 1e-300)
        return found
