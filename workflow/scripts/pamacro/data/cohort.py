"""The data contract: one cohort's views and outcomes, row-aligned and in their own units."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pamacro.data.coercion import align, as_diagnosis, as_genotypes, as_groups, as_table
from pamacro.data.genotypes import Genotypes
from pamacro.data.snp_filters import SnpFilters
from pamacro.data.views import EXPOSURES, GENOTYPES, OMICS, PAPER_VIEWS, RESERVED, View
from pamacro.errors import InputError, nearest
from pamacro.features import Array, Table, Variants


@dataclass(frozen=True)
class Families:
    labels: Array  # the groups, joined where their members are close relatives
    apart: int  # pairs of relatives left in different families, which would otherwise be too few


class Cohort:
    """Subjects × features arrays or frames. NaN is missing, and a view may be left out.

    Frames and series are aligned on their index; plain arrays must be in the order of the first of them.
    `omics` holds further views like `proteins`, by name.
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
        omics: Mapping[str, Any] | None = None,
        covariates: Any = None,
        classes: Sequence[Any] | None = None,
        groups: Any = None,
        subjects: Any = None,
        variants: Variants | None = None,
        snp_filters: SnpFilters | None = None,
        ancestry_components: int = 0,
    ) -> None:
        arguments = {"proteins": proteins, "imaging": imaging, "environment": environment}
        tables = {key: (*PAPER_VIEWS[key], data) for key, data in arguments.items() if data is not None}
        for name, data in (omics or {}).items():
            taken = [*RESERVED, *(view for view, _, _ in tables.values())]
            if name in taken or not re.fullmatch(r"[A-Za-z0-9][\w-]*", str(name)):
                raise InputError(
                    f"omics: name {name!r} with letters, digits, _ and -, and as none of {taken}"
                )
            tables[f"omics[{name!r}]"] = str(name), OMICS, data
        given = {"genotypes": genotypes} | {key: data for key, (_, _, data) in tables.items()}
        given |= {"scores": scores, "diagnosis": diagnosis, "covariates": covariates, "groups": groups}
        self.subjects, named, given = align(subjects, given)
        n = len(self.subjects)
        self.genotypes, self.variants = as_genotypes(given["genotypes"], variants, n)
        self.views: dict[str, View] = {}  # omics first; the genotypes are the view `snp`, and are held apart
        for key, (name, role, _) in sorted(tables.items(), key=lambda item: item[1][1] != OMICS):
            if (table := as_table(given[key], name, n)).names:
                self.views[name] = View(table.values, table.names, role)
        self.covariates = as_table(given["covariates"], "covariate", n)
        self.scores = as_table(given["scores"], "score", n)
        # `diagnosis` indexes `classes`, with -1 for missing. Models rely on the order only if `ordered`.
        self.diagnosis, self.classes = as_diagnosis(given["diagnosis"], classes, self.scores)
        self.ordered = classes is not None
        self.diagnosis_name = str(getattr(diagnosis, "name", None) or "diagnosis")
        self.groups = as_groups(given["groups"], self.subjects, named)
        self.families: Families | None = None  # until `with_families` has looked for relatives
        self.snp_filters = snp_filters or SnpFilters()
        self.ancestry_components = ancestry_components

    def __len__(self) -> int:
        return len(self.subjects)

    @property
    def shape(self) -> tuple[int]:
        """By this, scikit-learn knows that it can index many rows at once."""
        return (len(self),)

    def __getitem__(self, rows: Any) -> Self:
        """Some subjects, by row numbers, a slice or a mask."""
        chosen = np.atleast_1d(np.arange(len(self))[rows])
        if chosen.ndim > 1 or len(np.unique(chosen)) < len(chosen):
            raise InputError("a cohort is indexed by rows, and cannot hold a subject twice")
        return self.take(chosen)

    @property
    def roles(self) -> dict[str, str]:
        """Of every view that has features, the genotypes included."""
        roles = {name: view.role for name, view in self.views.items()}
        return {"snp": GENOTYPES} | roles if len(self.variants) else roles

    @property
    def blocks(self) -> Array:
        """Labels of the subjects who must stay in one fold."""
        return self.families.labels if self.families else self.groups

    def of_role(self, role: str) -> dict[str, View]:
        return {name: view for name, view in self.views.items() if view.role == role}

    def replace(self, **fields: Any) -> Self:
        """A shallow copy with some attributes changed. Their values are not converted or checked."""
        if unknown := fields.keys() - vars(self).keys():
            raise TypeError(f"a cohort has no attribute {sorted(unknown)}; `with_views` replaces a view")
        changed = copy(self)
        vars(changed).update(fields)
        return changed

    def with_views(self, **tables: Table) -> Self:
        """Other tables for some of its views."""
        changed = {name: View(new.values, new.names, self.views[name].role) for name, new in tables.items()}
        return self.replace(views=self.views | changed)

    def take(self, rows: Array) -> Self:
        """Some distinct subjects. The genotypes are shared, not copied."""
        return self.replace(
            families=self.families and Families(self.families.labels[rows], self.families.apart),
            views={name: view.take(rows) for name, view in self.views.items()},
            **{name: getattr(self, name)[rows] for name in ("subjects", "diagnosis", "groups")},
            **{name: getattr(self, name).take(rows) for name in ("genotypes", "covariates", "scores")},
        )

    def describe(self, view: str, features: Array) -> dict[str, Array]:
        """The names of a view's features by index, and where a SNP lies. `gxe` takes (SNP, exposure) rows."""
        if view == "gxe":
            exposures = [name for table in self.of_role(EXPOSURES).values() for name in table.names]
            return self.describe("snp", features[:, 0]) | {"exposure": np.array(exposures)[features[:, 1]]}
        if view == "snp":
            snps = self.variants.take(features)
            return {
                "feature": snps.id,
                "chromosome": snps.chromosome,
                "position": snps.position,
                "counted_allele": snps.counted,
            }
        return {"feature": np.array(self.views[view].names)[features]}

    def without(self, *names: str) -> Self:
        """The cohort with some of its views, or `covariates`, `scores` or `diagnosis`, made absent."""
        absent: dict[str, dict[str, Any]] = {name: {} for name in self.views}
        absent |= {name: {name: Table.absent(len(self))} for name in ("covariates", "scores")}
        absent["diagnosis"] = {"diagnosis": np.full(len(self), -1), "classes": ()}
        absent["snp"] = {
            "genotypes": Genotypes(self.genotypes.stored[:0], self.genotypes.rows),
            "variants": Variants.unnamed(0),
            "ancestry_components": 0,
        }
        if unknown := [name for name in names if name not in absent]:
            raise InputError(f"the cohort has no view named {unknown[0]!r}.{nearest(unknown[0], absent)}")
        views = {name: view for name, view in self.views.items() if name not in names}
        return self.replace(views=views, **{k: value for name in names for k, value in absent[name].items()})


@dataclass(frozen=True)
class Study:
    """The labelled cohort, and unlabelled ones that hold the same SNPs and omics in the same order."""

    cohort: Cohort
    unlabelled: tuple[Cohort, ...] = ()

    def training(self, rows: Array) -> "Study":
        """Some labelled subjects, and the unlabelled ones who share no group or family with one left out."""
        held_out = np.union1d(np.delete(self.cohort.groups, rows), np.delete(self.cohort.blocks, rows))
        kept = (
            ~np.isin(other.groups, held_out) & ~np.isin(other.blocks, held_out) for other in self.unlabelled
        )
        others = (other.take(np.flatnonzero(mask)) for other, mask in zip(self.unlabelled, kept, strict=True))
        return Study(self.cohort.take(rows), tuple(others))
