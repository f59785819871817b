"""SNPs, omics and regions against the outcomes."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
import pandas as pd

from pamacro.association.exact import Associations, exact_tests, solve_tests
from pamacro.association.kinship import WHOLE
from pamacro.association.mixed import Model, Samples
from pamacro.association.odds import mixed_log_odds
from pamacro.association.scan import dosage_rows, parts_of, scan_genome
from pamacro.association.tails import normal_scores
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.outcomes import Outcomes
from pamacro.biomarkers.rates import Tests, candidates, priority, total_support, with_q_values
from pamacro.features import Array, Table


class MainEffects(ABC):
    """`found` holds traits × features."""

    found: Associations
    tests: Tests

    def __init__(self, outcomes: Outcomes, model: Model) -> None:
        self.outcomes, self.model = outcomes, model

    @abstractmethod
    def values(self, features: Array) -> Array:
        """Features × subjects, NaN where missing."""

    def left_out(self, features: Array) -> Array | int:
        return WHOLE

    def effects(self, pairs: Array, outcome: int) -> Associations:
        """For a diagnosis, log odds ratios."""
        features = pairs[:, 0]
        found = self.found[outcome, features]
        if self.outcomes.reported[outcome].odds:
            traits = np.full(len(features), outcome)
            for at, solved in solve_tests(self.model, self.values, features, traits, self.left_out(features)):
                found.effect[at], found.standard_error[at] = mixed_log_odds(solved).T
        return found

    def _rows(self, imaging_z: Array, guide: Array, favoured: Array | None = None) -> pd.DataFrame:
        """Every feature that could be tested."""
        rows = self.outcomes.disease(self.found.z, self.found.df)
        tested, n = rows["log_p"].notna().to_numpy(), self.found.n[self.outcomes.tested].max(axis=0)
        mean_support = total_support(guide[tested]) / tested.sum() if tested.any() else 1
        weights = priority(guide, rows["z"].to_numpy(), mean_support, favoured)
        return rows.assign(index=rows.index, column=0, n=n, priority=weights, imaging_z=imaging_z)[tested]


class TableEffects(MainEffects):
    """Features enter as normal scores of their ranks. Regions make the pattern, so it does not judge them."""

    def __init__(self, outcomes: Outcomes, model: Model, table: Table, is_imaging: bool) -> None:
        super().__init__(replace(outcomes, pattern=None) if is_imaging else outcomes, model)
        self.scores, pattern = normal_scores(table.values), self.outcomes.pattern
        traits, features = np.indices((outcomes.clinical + bool(pattern), len(table.names)))
        self.found = Associations.untested(*traits.shape)
        tests = traits.ravel(), features.ravel()
        self.found[tests] = exact_tests(model, self.values, tests[1], tests[0])
        z, imaging_z = self.found.z.copy(), np.full(len(table.names), np.nan)
        if pattern:
            samples = Samples(model.basis, np.isfinite(self.scores) & model.samples.masks[-1])
            lean = pattern.lean(samples.project(self.scores, features[0]), samples.size)
            imaging_z = z[-1] / np.sqrt(1 + lean)
            own = np.sqrt(pattern.share) * outcomes.signs[0] * np.nan_to_num(z[0])
            z[-1] -= lean * own  # the guide must not repeat the feature's own test
        rows = self._rows(imaging_z, self.outcomes.guide(z, model.sides))
        self.tests = with_q_values(rows, len(rows))

    def values(self, features: Array) -> Array:
        return self.scores[features]


class SnpEffects(MainEffects):
    """`pqtls` get more of the error rate, and `also` a row, however weak they are."""

    def __init__(self, context: Context, outcomes: Outcomes, model: Model, pqtls: Array, also: Array) -> None:
        super().__init__(outcomes, model)
        self.context, scan = context, scan_genome(model, context.snps, context.threads)
        self.found, self.frequency, z = scan.associations, scan.frequency, scan.associations.z
        imaging_z = z[-1] if outcomes.pattern else np.full(z.shape[1], np.nan)
        rows = self._rows(imaging_z, outcomes.guide(z, model.sides), np.isin(np.arange(z.shape[1]), pqtls))
        listed = np.union1d(candidates(rows, len(rows)), np.flatnonzero(rows["index"].isin(also)))
        self.tests = with_q_values(rows.iloc[listed], len(rows), context.linkage)

    def values(self, features: Array) -> Array:
        return dosage_rows(self.context.snps, features)

    def left_out(self, features: Array) -> Array:
        return parts_of(self.model, features)
