"""Imputation, scaling, SNP filters and covariate adjustment, all learnt from training subjects alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pamacro.data.cohort import Cohort, Study
from pamacro.data.genotypes import StandardSnps
from pamacro.features import Array

ANCESTRY_SNPS = 5000  # evenly spaced SNPs from which the genotype components are computed
MIN_UNLABELLED = 10  # fewer subjects cannot be scaled on their own, and are left out of term 3


def inverse_sd(variance: Array, floor: Array | float = 1e-12) -> Array:
    """1 / standard deviation, and 0 for a constant column, which then stays zero in every subject."""
    return np.where(variance > floor, 1 / np.sqrt(np.maximum(variance, 1e-300)), 0.0)


def whitener(columns: Array) -> Array:
    """The map from centred columns to uncorrelated ones of unit variance; redundant ones drop out."""
    variances, axes = np.linalg.eigh(columns.T @ columns / len(columns))
    kept = variances > 1e-9
    return axes[:, kept] / np.sqrt(variances[kept])


def residualise(values: Array, basis: Array) -> Array:
    """Project out a basis whose columns are uncorrelated with unit mean square on these subjects."""
    return values - basis @ (basis.T @ values / len(basis))


def principal_axes(columns: Array, count: int) -> Array:
    """Features × `count` leading axes of centred columns, by seeded subspace iteration."""
    axes = np.random.default_rng(0).standard_normal((columns.shape[1], count + 10))
    for _ in range(8):
        axes = columns.T @ np.linalg.qr(columns @ axes)[0]
    return np.linalg.svd(axes, full_matrices=False)[0][:, :count]


@dataclass(frozen=True)
class Scaler:
    """Centres, removes the part that a basis explains, and scales. A missing value becomes zero."""

    mean: Array
    adjustment: Array  # basis columns × features
    scale: Array

    @staticmethod
    def fit(values: Array, basis: Array | None = None) -> "Scaler":
        basis = np.zeros((len(values), 0)) if basis is None else basis
        missing = np.isnan(values)
        seen = np.maximum(len(values) - missing.sum(axis=0), 1)
        centred = np.where(missing, 0.0, values)  # worked on in place: a proteome can take half a gigabyte
        mean = centred.sum(axis=0) / seen
        np.subtract(centred, mean, out=centred, where=~missing)
        floor = 1e-12 * np.einsum("ij,ij->j", centred, centred) / seen + 1e-24 * mean**2
        adjustment = basis.T @ centred / len(values)
        if basis.shape[1] > 1:  # more than the intercept
            for j in np.flatnonzero(missing.any(axis=0)):
                known = ~missing[:, j]  # filling in first would leave some of the covariates' effect behind
                adjustment[:, j] = np.linalg.lstsq(basis[known], centred[known, j], rcond=1e-6)[0]
            np.subtract(centred, basis @ adjustment, out=centred, where=~missing)
        return Scaler(mean, adjustment, inverse_sd(np.einsum("ij,ij->j", centred, centred) / seen, floor))

    def apply(self, values: Array, basis: Array | None = None, missing: float = 0.0) -> Array:
        scaled = values - self.mean
        if basis is not None and basis.shape[1] > 1:
            scaled -= basis @ self.adjustment
        scaled *= self.scale
        scaled[np.isnan(scaled)] = missing
        return scaled

    def restore(self, standardised: Array) -> Array:
        """Back to the columns' own units, for a scaler without adjustment."""
        return self.mean + standardised / np.where(self.scale > 0, self.scale, np.inf)


@dataclass(frozen=True)
class Design:
    """A cohort as the models see it. An absent view has no columns."""

    basis: Array  # ones, then the covariates and genotype components, whitened on the training subjects
    snps: StandardSnps  # not adjusted: models project `basis` out of the other side of each product
    proteins: Array  # adjusted for `basis`
    imaging: Array  # adjusted for `basis`
    environment: Array
    scores: Array  # standardised, NaN where missing
    diagnosis: Array  # class index, -1 where missing
    n_classes: int
    severity: Array

    def __len__(self) -> int:
        return len(self.basis)

    def interactions(self, pairs: Array) -> Array:
        """Subjects × the products of the given (SNP, exposure) pairs."""
        return self.snps.columns(pairs[:, 0]) * self.environment[:, pairs[:, 1]]

    @cached_property
    def exposure_basis(self) -> Array:
        """`basis` extended by the exposures' main effects. Meaningful on the training subjects only."""
        rest = residualise(self.environment, self.basis)
        return np.hstack([self.basis, rest @ whitener(rest)])


@dataclass(frozen=True)
class Severity:
    """One standardised severity per subject: the scores' shared factor, else a scoring of the classes."""

    loadings: Array
    class_levels: Array

    @staticmethod
    def fit(scores: Array, cohort: Cohort, imaging: Array) -> "Severity":
        members = (cohort.diagnosis[:, None] == np.arange(len(cohort.classes))).astype(float)
        ranks = np.arange(len(cohort.classes), dtype=float)
        loadings, levels = np.zeros(scores.shape[1]), ranks
        if (filled := np.nan_to_num(scores)).any():
            loadings = np.linalg.eigh(filled.T @ filled)[1][:, -1]
            factor = Severity(loadings, 0 * ranks).apply(scores, cohort.diagnosis)
            scored = members * np.isfinite(scores).any(axis=1, keepdims=True)
            levels = scored.T @ factor / np.maximum(scored.sum(axis=0), 1)
            trend = factor @ scored @ (ranks - ranks.mean()) if cohort.ordered and len(ranks) else 0
            if (trend or loadings[np.flatnonzero(loadings)[0]]) < 0:
                loadings, levels = -loadings, -levels
        elif members.any():
            sizes = np.maximum(members.sum(axis=0), 1)
            if len(ranks) > 2 and not cohort.ordered:  # the contrast of the classes that imaging shows best
                means = members.T @ imaging / np.sqrt(sizes)[:, None]
                levels = np.linalg.eigh(means @ means.T)[1][:, -1] / np.sqrt(sizes)
                levels = levels if levels[-1] >= levels[0] else -levels
            levels = levels - (members @ levels).sum() / members.sum()
        scale = inverse_sd(Severity(loadings, levels).apply(scores, cohort.diagnosis).var())
        return Severity(loadings / (scale or 1), levels * scale)

    def apply(self, scores: Array, diagnosis: Array) -> Array:
        """Least squares on the scores that a subject has; with none, the level of their class."""
        weight = np.isfinite(scores) @ self.loadings**2
        by_class = np.append(self.class_levels, 0.0)[diagnosis]
        return np.where(
            weight > 0, np.nan_to_num(scores) @ self.loadings / np.maximum(weight, 1e-300), by_class
        )


@dataclass(frozen=True)
class Preprocessing:
    snp_mean: Array
    snp_scale: Array
    ancestry_snps: Array
    ancestry_axes: Array  # those SNPs × genotype components
    covariates: Scaler  # of the covariates, then the components
    whitening: Array
    proteins: Scaler
    imaging: Scaler
    environment: Scaler
    scores: Scaler
    severity: Severity

    @staticmethod
    def fit(cohort: Cohort) -> "Preprocessing":
        counts = cohort.genotypes.counts()
        mean, variance = cohort.genotypes.moments(counts)
        scale = inverse_sd(variance) * cohort.snp_filters.passes(counts)
        markers, axes, columns = np.zeros(0, np.int64), np.zeros((0, 0)), np.zeros((len(cohort), 0))
        if cohort.ancestry_components and scale.any():
            snps = StandardSnps(cohort.genotypes, mean, scale, np.zeros(0))
            columns = snps.columns(markers := snps.spaced(ANCESTRY_SNPS))
            axes = principal_axes(columns, cohort.ancestry_components)
        adjusters = np.hstack([cohort.covariates.values, columns @ axes])
        covariates = Scaler.fit(adjusters)
        whitening = whitener(scaled := covariates.apply(adjusters))
        basis = np.hstack([np.ones((len(cohort), 1)), scaled @ whitening])
        imaging, scores = Scaler.fit(cohort.imaging.values, basis), Scaler.fit(cohort.scores.values)
        severity = Severity.fit(
            scores.apply(cohort.scores.values, missing=np.nan),
            cohort,
            imaging.apply(cohort.imaging.values, basis),
        )
        proteins, environment = (
            Scaler.fit(cohort.proteins.values, basis),
            Scaler.fit(cohort.environment.values),
        )
        return Preprocessing(
            mean,
            scale,
            markers,
            axes,
            covariates,
            whitening,
            proteins,
            imaging,
            environment,
            scores,
            severity,
        )

    def apply(self, cohort: Cohort) -> Design:
        """Any subjects who have the training cohort's columns, in its order."""
        snps = StandardSnps(
            cohort.genotypes, self.snp_mean, self.snp_scale, cohort.variants.chromosome_codes()
        )
        adjusters = np.hstack(
            [cohort.covariates.values, snps.columns(self.ancestry_snps) @ self.ancestry_axes]
        )
        basis = np.hstack([np.ones((len(cohort), 1)), self.covariates.apply(adjusters) @ self.whitening])
        scores = self.scores.apply(cohort.scores.values, missing=np.nan)
        return Design(
            basis=basis,
            snps=snps,
            proteins=self.proteins.apply(cohort.proteins.values, basis),
            imaging=self.imaging.apply(cohort.imaging.values, basis),
            environment=self.environment.apply(cohort.environment.values),
            scores=scores,
            diagnosis=cohort.diagnosis,
            n_classes=len(cohort.classes),
            severity=self.severity.apply(scores, cohort.diagnosis),
        )


@dataclass(frozen=True)
class Training:
    """Everything that a method may learn from. Each unlabelled cohort has its own scaling."""

    preprocessing: Preprocessing
    design: Design
    unlabelled: tuple[Design, ...]
    outcome_terms: list[str]  # the names of a predictor's outputs: `score:<name>`, then `class:<name>`

    @staticmethod
    def of(study: Study) -> "Training":
        preprocessing = Preprocessing.fit(study.cohort)
        others = [other for other in study.unlabelled if len(other) >= MIN_UNLABELLED]
        return Training(
            preprocessing,
            preprocessing.apply(study.cohort),
            tuple(Preprocessing.fit(other).apply(other) for other in others),
            [f"score:{name}" for name in study.cohort.scores.names]
            + [f"class:{c}" for c in study.cohort.classes],
        )
