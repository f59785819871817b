"""The credible sets of each passing locus and pQTL."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pamacro.association.exact import free_of_basis
from pamacro.association.kinship import DenseKinship
from pamacro.association.mixed import Model, dot
from pamacro.association.scan import CALIBRATION, UNIFORM, parts_of
from pamacro.association.susie import FineMap, fine_map
from pamacro.biomarkers.context import Context
from pamacro.biomarkers.discovery import Discovery
from pamacro.biomarkers.tables import PLACE
from pamacro.features import Array

COLUMNS = ["view", "outcome", "locus", "set", "feature", "pip", *PLACE, "note"]
MOST = 2000  # SNPs round a lead


def map_region(context: Context, model: Model, trait: int, snps: Array) -> tuple[Array, FineMap]:
    """Those of one chromosome's `snps` that vary among the trait's subjects, and their fine-mapping.

    P·x is taken as a multiple of x where that is as good as exact, and in a cohort too large to do better.
    """
    own = model.restricted(np.array([trait]), model.samples.masks[[trait]])
    x = free_of_basis(own, context.snps.columns(snps).T, np.zeros(len(snps), int))
    snps, x = snps[x.any(axis=1)], x[x.any(axis=1)]
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    part, sample = int(parts_of(model, snps)[0]), x[:: -(-len(x) // CALIBRATION)]

    def solve(rows: Array) -> Array:
        return own.solve(rows, np.zeros(len(rows), int), part)

    ratios, [side] = dot(sample, solve(sample)), solve(own.residuals)
    kinship = model.effects.kinship
    exact = ratios.std() > UNIFORM * ratios.mean() and (not kinship or isinstance(kinship, DenseKinship))
    weighted = solve(x) if exact else ratios.mean() * x
    return snps, fine_map(x, weighted, x @ side, side @ own.residuals[0], own.samples.df[0])


def _sets(context: Context, model: Model, trait: int, leads: Array) -> Iterator[pd.DataFrame]:
    """A set within reach of several leads belongs to the one that its best SNP is most linked to."""
    linkage, ids = context.linkage, context.cohort.variants.id
    genotypes = linkage.unit(leads)
    for lead in leads:
        snps, found = map_region(context, model, trait, linkage.around(lead, MOST))
        sets = [
            s for s in found.sets if leads[np.abs(genotypes @ linkage.unit(snps[s[:1]])[0]).argmax()] == lead
        ]
        notes = ["the fine-mapping did not converge"] * (not found.converged)
        notes += ["no credible set: the signal is too weak, or is that of another locus"] * (not sets)
        for number, members in enumerate(sets or [np.flatnonzero(snps == lead)], 1):
            named = context.cohort.describe("snp", snps[members]) | {"pip": found.pip[members]}
            yield pd.DataFrame(named).assign(
                locus=ids[lead], set=number if sets else None, note="; ".join(notes)
            )


def credible_sets(discovery: Discovery, fdr: float) -> pd.DataFrame:
    """A locus is mapped on the outcome, or the contrast of unordered classes, that it shows most clearly."""
    context, passing, parts = discovery.context, f"lead and q_value <= {fdr}", []
    if discovery.genetic:
        scan, outcomes = discovery.snps, discovery.outcomes
        names = [trait.name for trait in outcomes.reported] + [outcomes.diagnosis_name] * len(
            outcomes.unordered
        )
        leads = scan.tests.rows.query(passing)["index"].to_numpy()
        best = np.nan_to_num(np.abs(scan.found.z[: len(names), leads])).argmax(axis=0)
        for trait in np.unique(best):
            sets = _sets(context, scan.model, trait, leads[best == trait])
            parts += [part.assign(view="snp", outcome=names[trait]) for part in sets]
    for view, pairs in discovery.pairs.items():
        for feature, rows in pairs.tests.rows.query(passing).groupby("column", sort=False):
            sets = _sets(context, pairs.model, feature, rows["index"].to_numpy())
            parts += [
                part.assign(view=view, outcome=context.cohort.views[view].names[feature]) for part in sets
            ]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return table.reindex(columns=COLUMNS).astype({"set": "Int64", "position": "Int64"})
