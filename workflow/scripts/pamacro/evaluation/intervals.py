"""Prediction intervals from held-out errors, measured again with each set of views withheld."""

from dataclasses import replace
from itertools import compress, product

import numpy as np

from pamacro.data.cohort import Cohort
from pamacro.data.outcomes import Score
from pamacro.data.preprocessing import side_by_side
from pamacro.data.views import EXPOSURES
from pamacro.features import Array, Table
from pamacro.methods.fitted import Fits, Model

LEVEL = 0.9


def _errors(model: Model, cohort: Cohort) -> Array:
    """2 × 2 × … × subjects × scores. Index 1 withholds in turn the SNPs, the covariates and each table."""
    errors = np.zeros((2,) * (2 + len(cohort.views)) + cohort.scores.values.shape)
    unknown = Table(np.full_like(cohort.covariates.values, np.nan), cohort.covariates.names)
    # SNPs (through the genotype components) and covariates also change how the other views are adjusted.
    for no_snps, no_covariates in product((0, 1), repeat=2):
        preprocessing = replace(model.preprocessing, snp_scale=model.preprocessing.snp_scale * (1 - no_snps))
        design = preprocessing.apply(cohort.replace(covariates=unknown) if no_covariates else cohort)
        parts = model.predictor.contributions(design)
        for absent in product((0, 1), repeat=len(cohort.views)):
            gone = set(compress(cohort.views, absent))
            gone |= {"gxe"} if gone & cohort.of_role(EXPOSURES).keys() else set()
            outputs = np.sum([part for view, part in parts.items() if view not in gone], axis=0)
            for outcome, predicted in design.prediction(outputs).items():
                if isinstance(outcome, Score):
                    error = np.abs(predicted - outcome.observed(cohort))
                    errors[no_snps, no_covariates, *absent][:, outcome.outputs.start] = error
    return errors


def half_widths(fits: Fits, cohort: Cohort) -> Array:
    """2 × 2 × … × scores: the conformal quantile of the absolute errors, NaN with too few subjects.

    Withholding a view never narrows an interval, though by chance it may lower the errors.
    """
    errors = np.concatenate([_errors(fitted, cohort.take(f.test)) for f, fitted in fits.tested], axis=-2)
    widths = np.full((*errors.shape[:-2], errors.shape[-1]), np.nan)
    for j in range(errors.shape[-1]):
        if (subjects := np.isfinite(cohort.scores.values[:, j]).sum()) >= LEVEL * (subjects + 1):
            widths[..., j] = np.nanquantile(errors[..., j], LEVEL * (subjects + 1) / subjects, axis=-1)
    for axis in range(widths.ndim - 1):
        widths = np.maximum.accumulate(widths, axis=axis)
    return widths


def missing_shares(model: Model, cohort: Cohort) -> dict[str, Array]:
    """By view, subjects × outputs: the share of the view's squared weights that falls on missing values."""
    predictor, outputs = model.predictor, model.predictor.coefficients["covariate"].shape[1]

    def share(*parts: tuple[str, Array]) -> Array:
        lost, total = np.zeros((len(cohort), outputs)), np.zeros(outputs)
        for view, values in parts:
            if view in predictor.coefficients:
                squares = predictor.coefficients[view] ** 2
                lost, total = lost + np.isnan(values) @ squares, total + squares.sum(axis=0)
        return np.minimum(lost / np.where(total > 0, total, 1), 1)

    def fraction(values: Array) -> Array:
        return np.tile(np.isnan(values).sum(axis=1, keepdims=True) / max(values.shape[1], 1), outputs)

    dosages, exposures = cohort.genotypes.dosages, cohort.of_role(EXPOSURES)
    snps = share(("snp", dosages(predictor.snps)), ("gxe", dosages(predictor.pairs[:, 0])))
    paired = side_by_side([view.values for view in exposures.values()], len(cohort))[:, predictor.pairs[:, 1]]
    shares = {"snp": np.maximum(snps, fraction(dosages(model.preprocessing.ancestry_snps)))}
    shares["covariate"] = fraction(cohort.covariates.values)
    for name, view in cohort.views.items():
        shares[name] = share((name, view.values), *[("gxe", paired)] * (name in exposures))
    return shares


def interpolate(widths: Array, shares: dict[str, Array]) -> Array:
    """Subjects × scores. A partly missing view lies between its two measured widths, linearly in variance."""
    variances = widths[..., None, :] ** 2
    for share in shares.values():
        share = share[:, : widths.shape[-1]]
        variances = (1 - share) * variances[0] + share * variances[1]
    return np.sqrt(variances)
