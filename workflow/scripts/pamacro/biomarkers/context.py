"""What all the tests of a cohort share: who can be tested, the fixed effects and the random ones."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pamacro.association.axes import Axes
from pamacro.association.kinship import Kinship
from pamacro.association.mixed import RandomEffects
from pamacro.association.scan import spread_given
from pamacro.biomarkers.linkage import Linkage
from pamacro.data.cohort import Cohort, Study
from pamacro.data.genotypes import StandardSnps
from pamacro.data.preprocessing import Design, Training, inverse_sd, residualise, whitener
from pamacro.data.views import EXPOSURES
from pamacro.features import Array


def _complete(values: Array) -> Array:
    """Subjects with a value in every column that anyone has."""
    missing = np.isnan(values)
    return missing[:, ~missing.all(axis=0)].sum(axis=1) == 0


@dataclass(frozen=True)
class Context:
    """`design` has filled-in covariates and exposures, so a test takes only those who have them all."""

    cohort: Cohort
    design: Design
    locus_kb: float
    threads: int
    eligible: Array | bool = True  # which SNPs may be tested

    @staticmethod
    def of(cohort: Cohort, locus_kb: float = 5000, threads: int = 1) -> "Context":
        return Context(cohort, Training.of(Study(cohort)).design, locus_kb, threads)

    @cached_property
    def with_covariates(self) -> Array:
        return _complete(self.cohort.covariates.values)

    @cached_property
    def with_exposures(self) -> Array:
        """And the covariates."""
        tables = [self.cohort.covariates, *self.cohort.of_role(EXPOSURES).values()]
        return _complete(np.hstack([table.values for table in tables]))

    @cached_property
    def genotyped(self) -> Array:
        """Who has a call at any of some evenly spaced SNPs."""
        count = self.cohort.genotypes.n_snps
        return (
            np.isfinite(self.cohort.genotypes.dosages(np.arange(0, count, count // 200 + 1))).sum(axis=1) > 0
        )

    @cached_property
    def snps(self) -> StandardSnps:
        """Filtered and scaled on the genotyped subjects."""
        snps = self.design.snps
        if self.genotyped.any() and not self.genotyped.all():
            called = self.cohort.genotypes.take(np.flatnonzero(self.genotyped))
            mean, variance = called.moments(counts := called.counts(self.threads))
            snps = replace(
                snps, mean=mean, scale=inverse_sd(variance) * self.cohort.snp_filters.passes(counts)
            )
        return replace(snps, scale=snps.scale * self.eligible)

    @cached_property
    def effects(self) -> RandomEffects:
        return RandomEffects(Kinship.of(self.snps, self.genotyped, self.threads), self.cohort.groups)

    @cached_property
    def axes(self) -> Axes | None:
        return Axes.of(self.effects.kinship) if self.effects.kinship else None

    @cached_property
    def basis(self) -> Array:
        """The fixed effects of every test: the intercept, the covariates and ancestry."""
        return self._with_ancestry(self.design.basis)

    @cached_property
    def exposure_basis(self) -> Array:
        return self._with_ancestry(self.design.exposure_basis)

    @cached_property
    def linkage(self) -> Linkage:
        return self.linkage_given(self.basis)

    def linkage_given(self, basis: Array) -> Linkage:
        return Linkage(self.snps, self.cohort.variants.position, basis, self.genotyped.sum(), self.locus_kb)

    def _with_ancestry(self, basis: Array) -> Array:
        if not (self.axes and self.axes.ancestral.any()):
            return basis
        rest = residualise(self.axes.vectors[self.axes.ancestral].T * np.sqrt(len(basis)), basis)
        return np.hstack([basis, rest @ whitener(rest)])

    def screen(self, basis: Array, rows: Array) -> StandardSnps:
        """The SNPs at unit variance past `basis` among some subjects, for a scan that only nominates."""
        axes, sizes, _ = np.linalg.svd(basis * rows[:, None], full_matrices=False)
        own = self.snps.genotypes.take(np.flatnonzero(rows))
        mean, variance = own.moments(own.counts(self.threads))
        snps = replace(self.snps, mean=mean, scale=1.0 * (self.snps.scale > 0))
        left = spread_given(snps, axes[:, sizes > 1e-6], variance * rows.sum() * snps.scale, self.threads)
        return replace(snps, scale=inverse_sd(left / rows.sum()))
