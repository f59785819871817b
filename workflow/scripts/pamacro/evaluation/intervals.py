"""Prediction intervals from held-out errors, measured again with each set of views withheld."""

from dataclasses import replace
from itertools import product

import numpy as np

from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Preprocessing
from pamacro.features import Array, Table
from pamacro.methods.fitted import Fitted
from pamacro.methods.predictor import LinearPredictor

LEVEL = 0.9
VIEWS = ("snp", "covariate", "protein", "imaging", "exposure")  # the axes of the half-widths


def _errors(fitted: Fitted, cohort: Cohort) -> Array:
    """2 × 2 × 2 × 2 × 2 × subjects × scores, where index 1 on an axis withholds that view."""
    errors = np.zeros((2,) * len(VIEWS) + cohort.scores.values.shape)
    unknown = Table(np.full_like(cohort.covariates.values, np.nan), cohort.covariates.names)
    # SNPs (through the genotype components) and covariates also change how the other views are adjusted.
    for no_snps, no_covariates in product((0, 1), repeat=2):
        preprocessing = replace(
            fitted.preprocessing, snp_scale=fitted.preprocessing.snp_scale * (1 - no_snps)
        )
        design = preprocessing.apply(cohort.replace(covariates=unknown) if no_covariates else cohort)
        parts = fitted.predictor.contributions(design)
        for absent in product((0, 1), repeat=3):
            gone = {view for view, flag in zip(VIEWS[2:], absent, strict=True) if flag}
            gone |= {"gxe"} if "exposure" in gone else set()
            outputs = np.sum([part for view, part in parts.items() if view not in gone], axis=0)
            scores = preprocessing.scores.restore(outputs[:, : len(cohort.scores.names)])
            errors[no_snps, no_covariates, *absent] = np.abs(scores - cohort.scores.values)
    return errors


def half_widths(tested: list[tuple[Fitted, Cohort]], repeats: int = 1) -> Array:
    """2 × 2 × 2 × 2 × 2 × scores: the conformal quantile of the absolute errors, NaN with too few subjects.

    Withholding a view never narrows an interval, though by chance it may lower the errors.
    """
    errors = np.concatenate([_errors(fitted, cohort) for fitted, cohort in tested], axis=-2)
    widths = np.full((*errors.shape[:-2], errors.shape[-1]), np.nan)
    for j in range(errors.shape[-1]):
        known = errors[..., ~np.isnan(errors[(0,) * len(VIEWS)][:, j]), j]
        if (subjects := known.shape[-1] / repeats) >= LEVEL * (subjects + 1):
            widths[..., j] = np.quantile(known, LEVEL * (subjects + 1) / subjects, axis=-1)
    for axis in range(len(VIEWS)):
        widths = np.maximum.accumulate(widths, axis=axis)
    return widths


def missing_shares(
    predictor: LinearPredictor, preprocessing: Preprocessing, cohort: Cohort
) -> dict[str, Array]:
    """By view, subjects × outputs: the share of the view's squared weights that falls on missing values."""
    outputs = predictor.coefficients["covariate"].shape[1]

    def share(*parts: tuple[str, Array]) -> Array:
        lost, total = np.zeros((len(cohort), outputs)), np.zeros(outputs)
        for view, values in parts:
            if view in predictor.coefficients:
                squares = predictor.coefficients[view] ** 2
                lost, total = lost + np.isnan(values) @ squares, total + squares.sum(axis=0)
        return np.minimum(lost / np.where(total > 0, total, 1), 1)

    def fraction(values: Array) -> Array:
        return np.tile(np.isnan(values).sum(axis=1, keepdims=True) / max(values.shape[1], 1), outputs)

    dosages, exposures = cohort.genotypes.dosages, cohort.environment.values
    snps = share(("snp", dosages(predictor.snps)), ("gxe", dosages(predictor.pairs[:, 0])))
    return {
        "snp": np.maximum(snps, fraction(dosages(preprocessing.ancestry_snps))),
        "covariate": fraction(cohort.covariates.values),
        "protein": share(("protein", cohort.proteins.values)),
        "imaging": share(("imaging", cohort.imaging.values)),
        "exposure": share(("exposure", exposures), ("gxe", exposures[:, predictor.pairs[:, 1]])),
    }


def interpolate(widths: Array, shares: dict[str, Array]) -> Array:
    """Subjects × scores. A partly missing view lies between its two measured widths, linearly in variance."""
    variances = widths[..., None, :] ** 2
    for view in VIEWS:
        share = shares[view][:, : widths.shape[-1]]
        variances = (1 - share) * variances[0] + share * variances[1]
    return np.sqrt(variances)
