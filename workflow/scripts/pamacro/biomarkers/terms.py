"""Is each term associated at all? Its two sides, on subjects whom the fit has not seen."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pamacro.biomarkers.selections import component
from pamacro.data.cohort import Cohort
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Design, inverse_sd, standard_residuals, whitener
from pamacro.data.views import IMAGING, OMICS
from pamacro.features import Array
from pamacro.methods.fitted import Fits, Weights

LEVEL = 0.05
# Each fold trains on the others' test subjects, so a chance association counts twice in the pooled statistic.
REUSE = 2


def _sides(fit: list[Weights], design: Design) -> Iterator[tuple[str, str, Array, Array]]:
    """Term, part, and the two scores that the fit expects to correlate positively."""
    imaging, omics, snps = design.of_role(IMAGING), design.of_role(OMICS), ["snp"] * bool(len(design.snps))
    atrophy = component(design, fit, "pathway", *imaging)
    if views := [*snps, *omics, *["gxe"] * bool(snps and design.exposures.size)]:
        yield "pathway", "all", component(design, fit, "pathway", *views), atrophy
        for view in views:
            yield "pathway", view, component(design, fit, "pathway", view), atrophy
        yield "pathway", "severity", atrophy, design.severity
    for term in ("pqtl", "pqtl_unlabelled") if snps and omics else ():
        yield term, "all", component(design, fit, term, "snp"), component(design, fit, term, *omics)
    for term, target in zip(design.terms, design.targets.T, strict=True):
        yield term, "all", component(design, fit, term, *imaging), target


def _pooled(folds: list[tuple[Fold, Array, Array]], basis: Array, groups: Array) -> dict[str, float]:
    """The partial correlation over one repeat's folds, and its score with a variance summed by group."""
    parts = []
    for fold, left, right in folds:
        known = ~np.isnan(right)
        sides = np.column_stack([left, right])[known]
        if len(sides) > 2 and (scale := inverse_sd(sides.var(axis=0))).all():
            parts.append((fold.test[known], (sides - sides.mean(axis=0)) * scale))
    if not parts:
        return {"subjects": 0, "folds": 0, "correlation": np.nan, "z": 0.0}
    rows, sides = map(np.concatenate, zip(*parts, strict=True))
    products = standard_residuals(sides, basis[rows] @ whitener(basis[rows])).prod(axis=1)
    sums = np.bincount(np.unique(groups[rows], return_inverse=True)[1], products)
    z = float(sums.sum() * inverse_sd(REUSE * (sums**2).sum()))
    return {"subjects": len(rows), "folds": len(parts), "correlation": products.mean(), "z": z}


def term_table(cohort: Cohort, fits: Fits, unlabelled: bool) -> pd.DataFrame:
    """One-sided tests given the covariates, and for the pathway the exposures. Repeats are averaged."""
    everyone = fits.refit.preprocessing.apply(cohort, trained=True)
    held_out: dict[tuple[str, str, int], list[tuple[Fold, Array, Array]]] = defaultdict(list)
    for fold, fitted in fits.tested:
        design = fitted.preprocessing.apply(cohort.take(fold.test))
        for term, part, left, right in _sides(fitted.weights, design):
            if unlabelled or term != "pqtl_unlabelled":
                held_out[term, part, fold.repeat].append((fold, left, right))
    rows = [
        {"term": term, "part": part}
        | _pooled(sides, everyone.exposure_basis if term == "pathway" else everyone.basis, cohort.groups)
        for (term, part, _), sides in held_out.items()
    ]
    summary = {"subjects": "max", "folds": "sum", "correlation": "mean", "z": "mean"}
    table = pd.DataFrame(rows).groupby(["term", "part"], sort=False, as_index=False).agg(summary)
    table["p_value"] = ndtr(-table.pop("z")).where(table["folds"] > 0)
    table["verdict"] = np.select(
        [table["folds"] == 0, table["p_value"] <= LEVEL],
        ["Empty in every fold: there is nothing to test.", "Associated in held-out subjects."],
        "No evidence of association in held-out subjects.",
    )
    return table
