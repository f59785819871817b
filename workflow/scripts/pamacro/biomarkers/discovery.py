"""All the tests of one cohort. They need no fit, and every candidate counts in its view's error rate."""

from functools import cached_property

import numpy as np

from pamacro.association.mixed import Model
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.interactions import Interactions
from pamacro.biomarkers.main_effects import MainEffects, SnpEffects, TableEffects
from pamacro.biomarkers.outcomes import Outcomes
from pamacro.biomarkers.pairs import Pairs
from pamacro.biomarkers.rates import HOPEFUL
from pamacro.biomarkers.tables import LISTED_LOCI, Findings
from pamacro.data.views import EXPOSURES, IMAGING, OMICS


class Discovery:
    def __init__(self, context: Context) -> None:
        self.context, self.cohort, self.outcomes = context, context.cohort, Outcomes.of(context)
        self.genetic = bool(context.snps.scale.any() and (context.genotyped & context.with_covariates).any())

    @cached_property
    def adjusted(self) -> Model:
        """The outcomes, given the covariates and the exposures."""
        return self.outcomes.model(self.context, self.context.exposure_basis, self.context.with_exposures)

    @cached_property
    def pairs(self) -> dict[str, Pairs]:
        """By omics view."""
        omics = self.cohort.of_role(OMICS) if self.genetic else {}
        return {view: Pairs(self.context, table) for view, table in omics.items()}

    @cached_property
    def snps(self) -> SnpEffects:
        context, pqtls, listed = self.context, [np.zeros(0)], [np.zeros(0)]
        for rows in (pairs.tests.rows.query("lead") for pairs in self.pairs.values()):
            pqtls.append(rows["index"][rows["q_value"] <= HOPEFUL])
            listed.append(rows["index"][:LISTED_LOCI])
        model = self.outcomes.model(context, context.basis, context.genotyped & context.with_covariates)
        return SnpEffects(
            context, self.outcomes, model, np.concatenate(pqtls), np.concatenate(pqtls + listed)
        )

    @cached_property
    def views(self) -> dict[str, MainEffects | Interactions]:
        """The views that the cohort has, by their names in the results."""
        context, views = self.context, dict[str, MainEffects | Interactions]()
        if self.genetic:
            views["snp"] = self.snps
        for role in (OMICS, IMAGING):
            for view, table in self.cohort.of_role(role).items():
                views[view] = TableEffects(self.outcomes, self.adjusted, table, role == IMAGING)
        exposures = [table.values.T for table in self.cohort.of_role(EXPOSURES).values()]
        if self.genetic and exposures:
            model = self.adjusted.restricted(np.arange(len(self.adjusted)), context.genotyped)
            if model.samples.masks.any():
                views["gxe"] = Interactions(context, self.outcomes, model, np.vstack(exposures))
        return views

    def findings(self, fdr: float) -> Findings:
        views, pairs = (
            {view: found.tests for view, found in own.items()} for own in (self.views, self.pairs)
        )
        pattern = self.outcomes.pattern.values if self.outcomes.pattern else None
        return Findings(views, pairs, self.context.basis, pattern, self.context.locus_kb, fdr)
