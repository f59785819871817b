"""A test of every SNP, interaction, protein, region and SNP–protein pair, and its q-value within its view.

Every candidate counts in the multiplicity correction, so a q-value holds however a feature was selected.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from pamacro.biomarkers.loci import locus_tests
from pamacro.biomarkers.phenotype import Phenotypes
from pamacro.biomarkers.scan import LISTED, NO_PAIRS, Scan
from pamacro.biomarkers.tails import (
    Groups,
    genotype_z,
    normal_scores,
    p_values,
    standard_residuals,
    z_of_correlation,
    z_of_p,
)
from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Design, inverse_sd, residualise
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Array, Table

CHUNK = 128  # tests held at once
SUBJECTS_PER_ADJUSTER = 20
TWIN = 0.6  # the correlation above which two adjusters count as one
DISEASE_Q = 0.1  # of a protein whose pQTLs are favoured
PQTL_CHANCE = 0.5  # SNPs that chance alone would make pQTLs of those proteins
PQTL_SHARE = 0.1


@dataclass(frozen=True)
class Tests:
    """Rows as in `locus_tests`, where `column` is the exposure or protein, else 0."""

    rows: pd.DataFrame
    tested: int


class Evidence:
    """The tests on one cohort. `also` names (SNP, column) pairs that must get a row, however weak."""

    def __init__(self, cohort: Cohort, design: Design, locus_kb: float = 5000, threads: int = 1) -> None:
        self.cohort, self.design, self.groups = cohort, design, Groups(cohort.groups)
        self.loci = partial(locus_tests, design, cohort.variants.position, locus_kb)
        self.scan = Scan.given(design.snps, design.basis, threads)
        self.measured = cohort.views.get("protein", Table.absent(len(cohort)))
        self.levels = design.views.get("protein", self.measured.values)
        self.protein_scores = normal_scores(self.levels, np.isnan(self.measured.values), design.basis)
        plain = Phenotypes.of(design, design.basis)
        self.adjusters = self._adjusters(plain)
        self.phenotypes = plain.adjusted_for(self.adjusters)

    @cached_property
    def regions(self) -> Tests:
        """Against severity alone, which is made without imaging."""
        missing = np.isnan(self.cohort.views["imaging"].values)
        regions = normal_scores(self.design.imaging, missing, self.design.basis)
        return _single(self._correlation_z(regions, self.phenotypes.values[:, 1:]), regions)

    @cached_property
    def proteins(self) -> Tests:
        proteins, phenotypes = self.protein_scores, self.phenotypes
        targets, inflation = zip(*phenotypes.tempered_targets(proteins), strict=True)
        z = [self._correlation_z(proteins, targets[k]) / np.sqrt(inflation[k]) for k in (0, 1)]
        plain = np.array([self._correlation_z(proteins, values[:, None]) for values in phenotypes.values.T])
        return _single(phenotypes.combine(z, proteins, targets[0], plain), proteins)

    @cached_property
    def pairs(self) -> Tests:
        """SNPs against proteins, whatever their bearing on disease. Adds the column `correlation`."""
        design = self.design
        pairs, inflation = self.scan.strongest(self.protein_scores[:, :, None])
        z, r = np.zeros((2, len(pairs)))
        for rows in chunks(len(pairs)):
            snp, protein = pairs[rows].T
            snps = standard_residuals(design.snps.columns(snp), design.basis)
            z[rows] = self._correlation_z(snps, self.protein_scores[:, protein], inflation[protein, 0])
            r[rows] = (snps * standard_residuals(self.levels[:, protein], design.basis)).mean(axis=0)
        tested = self.scan.tested * self.proteins.tested
        return Tests(self.loci(pairs, z, tested).assign(correlation=r), tested)

    def snps(self, also: Array = NO_PAIRS) -> Tests:
        """The pQTLs of disease proteins get more of the error rate, but must pass their own test."""
        disease = self.proteins.rows["index"][self.proteins.rows["q_value"] <= DISEASE_Q]
        linked, tested = self.pairs.rows[self.pairs.rows["column"].isin(disease)], self.scan.tested
        favoured = np.unique(linked["index"][linked["p_value"] * tested * len(disease) <= PQTL_CHANCE])
        also = np.vstack([also, np.c_[favoured, 0 * favoured]])
        pairs, z = self._genetic(self.scan, self.phenotypes, None, also)
        share = PQTL_SHARE if len(favoured) else 0
        priority = 1 - share + np.isin(pairs[:, 0], favoured) * share * tested / max(len(favoured), 1)
        return Tests(self.loci(pairs, z, tested, priority), tested)

    def interactions(self, also: Array = NO_PAIRS) -> Tests:
        design, basis = self.design, self.design.exposure_basis
        phenotypes = Phenotypes.of(design, basis).adjusted_for(self.adjusters)
        scan = Scan.given(design.snps, basis, self.scan.threads)
        tested = scan.tested * int(design.exposures.any(axis=0).sum())
        return Tests(self.loci(*self._genetic(scan, phenotypes, design.exposures, also), tested), tested)

    def _correlation_z(self, features: Array, targets: Array, inflation: Array | float = 1.0) -> Array:
        r = (features * targets).mean(axis=0) * inverse_sd((targets**2).mean(axis=0))
        z = z_of_correlation(r, self.scan.df)
        return self.groups.deflate(z, features, targets, np.maximum(inflation, 1))

    def _adjusters(self, plain: Phenotypes) -> Array:
        """The proteins and SNPs that stand out one at a time, strongest first, without near twins."""
        design, n = self.design, len(self.design)
        sides = standard_residuals(plain.values, design.basis)
        snps = design.snps.columns(self.scan.strongest(sides[:, None, :], most=LISTED)[0][:, 0])
        pool = np.hstack([self.protein_scores, standard_residuals(snps, design.basis)])
        counts = [self.levels.shape[1], snps.shape[1]]
        bar = np.repeat([z_of_p(1 / max(size, 20)) for size in (counts[0], self.scan.tested)], counts)
        z = np.abs(z_of_correlation(sides.T @ pool / n, plain.df)).max(axis=0)
        chosen: list[int] = []
        for j in sorted(np.flatnonzero(z > bar).tolist(), key=lambda j: -z[j]):
            if (np.abs(pool[:, j] @ pool[:, chosen]) < TWIN * n).all():
                chosen = [*chosen, j][: n // SUBJECTS_PER_ADJUSTER]
        return pool[:, chosen]

    def _genetic(
        self, scan: Scan, phenotypes: Phenotypes, exposures: Array | None, also: Array
    ) -> tuple[Array, Array]:
        """Candidate pairs and their scores for Σᵢ genotypeᵢ·phenotypeᵢ, or that times each exposure.

        The genotype is the random part. The rest is given, so its noise, skew and rarity cannot mislead.
        """
        snps, basis, n = self.design.snps, phenotypes.basis, len(self.design)
        factors = np.ones((n, 1)) if exposures is None else exposures
        # Four versions of each side: the two phenotypes after the adjusters, and the two without.
        products = factors[:, :, None] * np.hstack([phenotypes.residuals, phenotypes.values])[:, None, :]
        sides = standard_residuals(products.reshape(n, -1), basis).reshape(products.shape)
        pairs, inflation = scan.strongest(sides, also)
        inflation, z = np.maximum(inflation, 1), np.zeros(len(pairs))
        for rows in chunks(len(pairs)):
            snp, column = pairs[rows].T
            standard = snps.columns(snp)
            dosages = snps.mean[snp] + standard / snps.scale[snp]
            genotypes = standard_residuals(standard, basis)
            features = standard_residuals(genotypes * factors[:, column], basis)
            targets, exact, plain = phenotypes.targets(features), [], []
            for k, target in enumerate(targets):
                if exposures is not None:  # a main effect is no interaction
                    main = genotypes * (genotypes * target).mean(axis=0)
                    target = residualise((target - main) * exposures[:, column], basis)
                score = genotype_z(dosages, target, basis)
                exact.append(self.groups.deflate(score, genotypes, target, inflation[column, k]))
                plain.append(
                    self._correlation_z(genotypes, sides[:, column, 2 + k], inflation[column, 2 + k])
                )
            z[rows] = phenotypes.combine(exact, features, targets[0], np.array(plain))
        return pairs, z


def chunks(count: int) -> list[slice]:
    return [slice(first, first + CHUNK) for first in range(0, count, CHUNK)]


def _single(z: Array, features: Array) -> Tests:
    """A view in which each feature stands alone. Constant ones are not tested."""
    index = np.flatnonzero(features.any(axis=0))
    p = p_values(z[index])
    rows = {
        "index": index,
        "column": 0,
        "z": z[index],
        "strength": np.abs(z[index]),
        "p_value": p,
        "locus": index,
        "lead": True,
    }
    return Tests(pd.DataFrame({**rows, "q_value": q_values(p, len(p))}), len(p))
