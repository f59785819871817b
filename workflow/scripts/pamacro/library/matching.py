"""Any cohort in the columns, SNPs and classes that a model was fitted on."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pamacro.data import packed
from pamacro.data.cohort import Cohort
from pamacro.data.genotypes import DenseGenotypes, Genotypes
from pamacro.data.views import IMAGING, OMICS, View
from pamacro.errors import InputError
from pamacro.evaluation.saved import Description
from pamacro.features import Array, Table, Variants
from pamacro.io.genotypes.harmonise import match_snps
from pamacro.io.notes import Notes


def require_cohort(cohort: object) -> Cohort:
    if not isinstance(cohort, Cohort):
        raise InputError(f"expected a Cohort, such as Cohort(imaging=...), but got {type(cohort).__name__}")
    return cohort


def require_trainable(cohort: Cohort) -> Cohort:
    has_imaging = require_cohort(cohort).of_role(IMAGING)
    if not has_imaging or not (np.isfinite(cohort.scores.values).any() or len(cohort.classes) > 1):
        raise InputError("the cohort needs imaging, and scores or a diagnosis with at least two classes")
    return cohort


def _columns(table: Table, names: Sequence[str], what: str) -> Array:
    places = pd.Index(table.names, dtype=object).get_indexer(names)
    if absent := np.array(names)[places < 0].tolist():
        raise InputError(
            f"{what} lacks {len(absent)} of the model's {len(names)} columns, such as {absent[:3]}. "
            "Give a column that was not measured as NaN."
        )
    return table.values if table.names == tuple(names) else table.values[:, places]


def _views(cohort: Cohort, about: Description, wanted: Collection[str]) -> dict[str, View]:
    absent = Table.absent(len(cohort))
    return {
        name: View(_columns(cohort.views.get(name, absent), names, name), tuple(names), about.roles[name])
        for name, names in about.views.items()
        if name in wanted
    }


def _on_snps(cohort: Cohort, variants: Variants, needed: Array) -> Cohort:
    """SNPs that are not `needed` may be absent. Alleles are harmonised where both sides name them."""
    own, genotypes = cohort.variants, cohort.genotypes
    if np.array_equal(own.id, variants.id) and np.array_equal(own.counted, variants.counted):
        return cohort
    if not len(needed):
        return cohort.without("snp")
    if not pd.Index(own.id).is_unique:
        raise InputError("genotypes need distinct SNP names to be matched with the model's")
    snps, flip = pd.Index(own.id).get_indexer(variants.id), np.zeros(len(variants), bool)
    if (own.counted != "").any() and (variants.counted != "").any():
        snps, flip = match_snps(variants, own, "the cohort", Notes())
    if absent := variants.id[needed[snps[needed] < 0]].tolist():
        raise InputError(
            f"genotypes lack {len(absent)} of the model's {len(needed)} SNPs, such as {absent[:3]}, or have "
            "other alleles. Give a SNP that was not called as NaN."
        )
    if isinstance(genotypes, DenseGenotypes):
        dosages = np.where(snps[:, None] < 0, np.nan, genotypes.stored[snps])
        genotypes = replace(genotypes, stored=np.where(flip[:, None], 2 - dosages, dosages))
    else:
        genotypes = Genotypes(
            packed.repack(genotypes.stored, snps, genotypes.rows, flip), np.arange(len(cohort))
        )
    return cohort.replace(genotypes=genotypes, variants=variants)


def as_input(
    cohort: Cohort, about: Description, variants: Variants, views: Collection[str], snps: Array
) -> Cohort:
    """It must have the model's covariates, and these views and SNPs. Its outcomes are left out."""
    covariates = Table(_columns(cohort.covariates, about.covariates, "covariates"), tuple(about.covariates))
    matched = cohort.replace(views=_views(cohort, about, views), covariates=covariates)
    return about.complete(_on_snps(matched, variants, snps))


def as_observed(cohort: Cohort, about: Description) -> Cohort:
    """Its outcomes, with scores matched by name and classes by label. Those that it lacks are missing."""
    scores = pd.DataFrame(cohort.scores.values, columns=cohort.scores.names).reindex(columns=about.scores)
    codes = pd.Index(about.classes, dtype=object).astype(str).get_indexer([*map(str, cohort.classes)])
    unknown = [cohort.classes[k] for k in np.unique(cohort.diagnosis) if k >= 0 and codes[k] < 0]
    if unknown and about.classes:
        raise InputError(f"diagnoses {unknown} are not among the model's classes {about.classes}")
    table = Table(scores.to_numpy(float), tuple(about.scores))
    return cohort.replace(scores=table, diagnosis=np.append(codes, -1)[cohort.diagnosis])


def as_unlabelled(other: Cohort, about: Description, variants: Variants) -> Cohort:
    """It needs the SNPs, and one or more of the omics views. The others count as missing in it."""
    omics = [name for name in about.views if about.roles[name] == OMICS]
    given = _views(other, about, [name for name in omics if name in other.views] or omics)
    views = about.complete(other.replace(views=given)).of_role(OMICS)
    bare = other.without("scores", "diagnosis").replace(views=views)
    return _on_snps(bare, variants, np.arange(len(variants)))
