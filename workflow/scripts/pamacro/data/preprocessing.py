"""Imputation, scaling, SNP filters and covariate adjustment, all learnt from training subjects alone."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pamacro.data.cohort import Cohort, Study
from pamacro.data.genotypes import StandardSnps
from pamacro.data.outcomes import Outcome, Prediction, outcomes_of
from pamacro.data.views import EXPOSURES, IMAGING, OMICS
from pamacro.features import Array

ANCESTRY_SNPS = 5000  # evenly spaced SNPs from which the genotype components are computed
LEAST_SHRINKAGE = 0.25  # a component that shrinks more is noise, which correcting would only amplify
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


def standard_residuals(values: Array, basis: Array) -> Array:
    """Columns freed of `basis`, at unit mean square; zero if nothing is left."""
    rest = residualise(values, basis)
    return rest * inverse_sd((rest**2).mean(axis=0))


def principal_axes(columns: Array, count: int) -> Array:
    """Features × `count` leading axes of centred columns."""
    from sklearn.utils.extmath import randomized_svd  # most jobs need no axes, and start faster without it

    return randomized_svd(columns, count, n_iter=7, random_state=0)[2].T


def shrinkage(columns: Array, scores: Array) -> Array:
    """For each principal component, a new subject's score as a share of a training subject's.

    The axes were fitted to the training subjects' noise too. This is the estimate of Dey and Lee (2019), with
    the other eigenvalues at their mean.
    """
    sizes, rest = (scores**2).sum(axis=0), max(min(columns.shape) - scores.shape[1], 1)
    bulk = max(np.einsum("ij,ij->", columns, columns) - sizes.sum(), 0) / rest
    factor = 1 / (1 + rest / len(columns) * bulk / np.maximum(sizes - bulk, 1e-9))
    return np.maximum(factor, LEAST_SHRINKAGE)


def noise_level(features: int, subjects: int) -> float:
    """√(2 log p / n): about the largest correlation that chance gives one of so many features."""
    return math.sqrt(2 * math.log(max(features, 2)) / subjects)


def factor_loadings(values: Array) -> Array:
    """The leading principal axis of standardised columns, a missing value at zero."""
    filled = np.nan_to_num(values)
    return np.linalg.eigh(filled.T @ filled)[1][:, -1]


def factor_scores(values: Array, loadings: Array) -> Array:
    """By least squares on the values that a subject has; NaN with none."""
    weight = np.isfinite(values) @ loadings**2
    return np.nan_to_num(values) @ loadings / np.where(weight > 1e-9 * loadings @ loadings, weight, np.nan)


def side_by_side(tables: list[Array], subjects: int) -> Array:
    return tables[0] if len(tables) == 1 else np.hstack([np.zeros((subjects, 0)), *tables])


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
        if basis is not None and len(self.adjustment) > 1:
            scaled -= basis @ self.adjustment
        scaled *= self.scale
        scaled[np.isnan(scaled)] = missing
        return scaled


@dataclass(frozen=True)
class Design:
    """A cohort as the models see it."""

    basis: Array  # ones, then the covariates and genotype components, whitened on the training subjects
    snps: StandardSnps  # not adjusted: models project `basis` out of the other side of each product
    views: dict[str, Array]  # standardised and, but for exposures, adjusted for `basis`
    roles: dict[str, str]
    outcomes: list[Outcome]
    scores: Array  # standardised, NaN where missing
    diagnosis: Array  # class index, -1 where missing
    n_classes: int
    severity: Array

    def __len__(self) -> int:
        return len(self.basis)

    def of_role(self, role: str) -> dict[str, Array]:
        return {name: values for name, values in self.views.items() if self.roles[name] == role}

    # The paper's C, Y and E: the views of one role side by side, with no columns if there is none.
    omics = cached_property(lambda self: side_by_side([*self.of_role(OMICS).values()], len(self)))
    imaging = cached_property(lambda self: side_by_side([*self.of_role(IMAGING).values()], len(self)))
    exposures = cached_property(lambda self: side_by_side([*self.of_role(EXPOSURES).values()], len(self)))

    def columns(self, view: str, features: Array) -> Array:
        """Subjects × some features of any view. Those of `gxe` are rows of (SNP, exposure)."""
        if view == "gxe":
            return self.snps.columns(features[:, 0]) * self.exposures[:, features[:, 1]]
        return self.snps.columns(features) if view == "snp" else self.views[view][:, features]

    @cached_property
    def targets(self) -> Array:
        """Subjects × outputs: what a predictor aims at, NaN where missing."""
        members = np.vstack([np.eye(self.n_classes), np.full(self.n_classes, np.nan)])[self.diagnosis]
        return np.hstack([self.scores, members])

    @property
    def terms(self) -> list[str]:
        """The names of the outputs."""
        return [term for outcome in self.outcomes for term in outcome.terms]

    def loss(self, outputs: Array) -> float:
        """Terms 4 and 5 of the objective, on these subjects."""
        return sum(o.loss(outputs[:, o.outputs], self.targets[:, o.outputs]) for o in self.outcomes) / len(
            self
        )

    def prediction(self, outputs: Array) -> Prediction:
        return {outcome: outcome.predict(outputs[:, outcome.outputs]) for outcome in self.outcomes}

    @cached_property
    def exposure_basis(self) -> Array:
        """`basis` extended by the exposures' main effects. Meaningful on the training subjects only."""
        rest = residualise(self.exposures, self.basis)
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
        if np.nan_to_num(scores).any():
            factor = np.nan_to_num(factor_scores(scores, loadings := factor_loadings(scores)))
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
        """The factor's score; for a subject with no score, the level of their class."""
        factor = factor_scores(scores, self.loadings)
        return np.where(np.isnan(factor), np.append(self.class_levels, 0.0)[diagnosis], factor)


@dataclass(frozen=True)
class Preprocessing:
    snp_mean: Array
    snp_scale: Array
    ancestry_snps: Array
    ancestry_axes: Array  # those SNPs × genotype components, scaled for new subjects
    covariates: Scaler  # of the covariates, then the components
    whitening: Array
    views: dict[str, Scaler]
    scores: Scaler
    severity: Severity
    shrinkage: Array | float = 1.0  # of each component; times this, the axes suit the training subjects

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
        adjusters = np.hstack([cohort.covariates.values, components := columns @ axes])
        shrunk = shrinkage(columns, components)
        covariates = Scaler.fit(adjusters)
        whitening = whitener(scaled := covariates.apply(adjusters))
        basis = np.hstack([np.ones((len(cohort), 1)), scaled @ whitening])
        views = {
            name: Scaler.fit(view.values, None if view.role == EXPOSURES else basis)
            for name, view in cohort.views.items()
        }
        imaging = [views[name].apply(view.values, basis) for name, view in cohort.of_role(IMAGING).items()]
        scores = Scaler.fit(cohort.scores.values)
        standardised = scores.apply(cohort.scores.values, missing=np.nan)
        severity = Severity.fit(standardised, cohort, side_by_side(imaging, len(cohort)))
        parts = covariates, whitening, views, scores, severity
        return Preprocessing(mean, scale, markers, axes / shrunk, *parts, shrunk)

    def apply(self, cohort: Cohort, trained: bool = False) -> Design:
        """Subjects who have the training cohort's columns, in its order: new ones, or else the `trained`."""
        snps = StandardSnps(
            cohort.genotypes, self.snp_mean, self.snp_scale, cohort.variants.chromosome_codes()
        )
        components = (
            snps.columns(self.ancestry_snps) @ self.ancestry_axes * (self.shrinkage if trained else 1)
        )
        adjusters = np.hstack([cohort.covariates.values, components])
        basis = np.hstack([np.ones((len(cohort), 1)), self.covariates.apply(adjusters) @ self.whitening])
        scores, scale = self.scores.apply(cohort.scores.values, missing=np.nan), self.scores.scale
        return Design(
            basis=basis,
            snps=snps,
            views={name: self.views[name].apply(view.values, basis) for name, view in cohort.views.items()},
            roles=cohort.roles,
            outcomes=outcomes_of(cohort, self.scores.mean, 1 / np.where(scale > 0, scale, np.inf)),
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

    @staticmethod
    def of(study: Study) -> "Training":
        preprocessing = Preprocessing.fit(study.cohort)
        others = [other for other in study.unlabelled if len(other) >= MIN_UNLABELLED]
        unlabelled = tuple(Preprocessing.fit(other).apply(other, trained=True) for other in others)
        return Training(preprocessing, preprocessing.apply(study.cohort, trained=True), unlabelled)
