"""The data contract: one cohort's views and outcomes, row-aligned and in their own units."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from pamacro.data.coercion import align, as_diagnosis, as_genotypes, as_table
from pamacro.data.genotypes import Genotypes
from pamacro.data.snp_filters import SnpFilters
from pamacro.errors import InputError
from pamacro.features import Array, Table, Variants

TABLES = ("proteins", "imaging", "environment", "covariates", "scores")


class Cohort:
    """Subjects × features arrays or frames. NaN is missing, and an absent view has no columns.

    Frames and series are aligned on their index; plain arrays must be in the order of the first of them.
    `classes` lists the diagnoses mildest first. `variants` gives the SNPs' names and places; without
    it, the columns of `genotypes` are taken as one chromosome, in order. A pandas-plink array brings its own,
    and must have been read with the default `ref`: the array does not record it.
    """

    def __init__(
        self,
        genotypes: Any = None,
        proteins: Any = None,
        imaging: Any = None,
        environment: Any = None,
        scores: Any = None,
        diagnosis: Any = None,
        *,
        covariates: Any = None,
        classes: Sequence[Any] | None = None,
        groups: Any = None,
        subjects: Any = None,
        variants: Variants | None = None,
        snp_filters: SnpFilters | None = None,
        ancestry_components: int = 0,
    ) -> None:
        self.subjects, given = align(
            subjects,
            genotypes=genotypes,
            proteins=proteins,
            imaging=imaging,
            environment=environment,
            scores=scores,
            diagnosis=diagnosis,
            covariates=covariates,
            groups=groups,
        )
        n = len(self.subjects)
        self.genotypes, self.variants = as_genotypes(given["genotypes"], variants, n)
        self.proteins = as_table(given["proteins"], "protein", n)
        self.imaging = as_table(given["imaging"], "imaging", n)
        self.environment = as_table(given["environment"], "exposure", n)
        self.covariates = as_table(given["covariates"], "covariate", n)
        self.scores = as_table(given["scores"], "score", n)
        # `diagnosis` indexes `classes`, with -1 for missing. Models rely on the order only if `ordered`.
        self.diagnosis, self.classes = as_diagnosis(given["diagnosis"], classes, self.scores)
        self.ordered = classes is not None
        self.diagnosis_name = str(getattr(diagnosis, "name", None) or "diagnosis")
        # A subject without a group is a group of one.
        self.groups: Array = self.subjects if groups is None else np.asarray(given["groups"]).astype(str)
        self.snp_filters = snp_filters or SnpFilters()
        self.ancestry_components = ancestry_components

    def __len__(self) -> int:
        return len(self.subjects)

    def replace(self, **fields: Any) -> Self:
        """A shallow copy with some attributes changed. They are not converted or checked."""
        changed = copy(self)
        vars(changed).update(fields)
        return changed

    def take(self, rows: Array) -> Self:
        """Some distinct subjects. The genotypes are shared, not copied."""
        return self.replace(
            genotypes=self.genotypes.take(rows),
            **{name: getattr(self, name)[rows] for name in ("subjects", "diagnosis", "groups")},
            **{name: getattr(self, name).take(rows) for name in TABLES},
        )

    def describe(self, view: str, features: Array) -> dict[str, Array]:
        """The names of a view's features by index, and where a SNP lies. `gxe` takes (SNP, exposure) rows."""
        if view == "gxe":
            return self.describe("snp", features[:, 0]) | {
                "exposure": np.array(self.environment.names)[features[:, 1]]
            }
        if view == "snp":
            snps = self.variants.take(features)
            return {
                "feature": snps.id,
                "chromosome": snps.chromosome,
                "position": snps.position,
                "counted_allele": snps.counted,
            }
        table = {"protein": self.proteins, "imaging": self.imaging, "exposure": self.environment}[view]
        return {"feature": np.array(table.names)[features]}

    def without(self, *names: str) -> Self:
        """The cohort with some of its tables, `genotypes` or `diagnosis` made absent."""
        absent: dict[str, dict[str, Any]] = {name: {name: Table.absent(len(self))} for name in TABLES}
        absent["diagnosis"] = {"diagnosis": np.full(len(self), -1), "classes": ()}
        absent["genotypes"] = {
            "genotypes": Genotypes(self.genotypes.stored[:0], self.genotypes.rows),
            "variants": Variants.unnamed(0),
            "ancestry_components": 0,
        }
        if unknown := set(names) - set(absent):
            raise InputError(f"a cohort has no view named {sorted(unknown)}; it has {sorted(absent)}")
        return self.replace(**{key: value for name in names for key, value in absent[name].items()})


@dataclass(frozen=True)
class Study:
    """The labelled cohort, and unlabelled ones that hold the same SNPs and proteins in the same order."""

    cohort: Cohort
    unlabelled: tuple[Cohort, ...] = field(default=())

    def training(self, rows: Array) -> "Study":
        """Some labelled subjects, and the unlabelled ones who share no group with a subject left out."""
        held_out = np.delete(self.cohort.groups, rows)
        return Study(
            self.cohort.take(rows),
            tuple(other.take(np.flatnonzero(~np.isin(other.groups, held_out))) for other in self.unlabelled),
        )
