"""Unlabelled cohorts, in the SNPs and proteins of the labelled one."""

import numpy as np
import pandas as pd

from pamacro.config.resolve import Config
from pamacro.data.cohort import Cohort
from pamacro.data.genotypes import Genotypes
from pamacro.errors import InputError, examples
from pamacro.io.genotypes.harmonise import match_snps, same_people
from pamacro.io.notes import Notes
from pamacro.io.tables.categories import encode
from pamacro.io.tables.columns import match_columns
from pamacro.io.views import Views, adjuster_kinds, as_table


def unlabelled(
    views: Views, subjects: pd.Index, genotypes: Genotypes, like: Cohort, config: Config
) -> Cohort:
    """It is scaled and adjusted on its own, so it has only the covariates that were measured in it."""
    clinical = views.frames["clinical"].reindex(subjects, columns=config["covariates"])
    return Cohort(
        genotypes,
        as_table(match_columns(views.frames["proteins"], like.views["protein"].names).reindex(subjects)),
        covariates=as_table(encode(clinical.dropna(axis=1, how="all"), Notes())),
        groups=views.groups(subjects, config["groups"]),
        subjects=subjects,
        variants=like.variants,
        snp_filters=like.snp_filters,
        ancestry_components=like.ancestry_components,
    )


def second_cohort(first: Cohort, first_unlabelled: pd.Index, config: Config, notes: Notes) -> Cohort:
    """`data.unlabelled`, without anyone who is in the first cohort."""
    own, kinds = Notes(), adjuster_kinds(config)
    views = Views.read(config["data"]["unlabelled"], [], kinds, kinds, own)
    notes.rows.extend((notes.view, *row[1:]) for row in own.rows)
    assert views.genotypes, "the schema requires them"
    subjects = views.having("genotypes").intersection(views.having("proteins")).sort_values()
    notes.add("dropped", len(views.everyone()) - len(subjects), "subjects", "no genotypes or no proteins")
    in_both = subjects.isin([*first.subjects, *first_unlabelled])
    notes.add("warning", in_both.sum(), "subjects", "in both cohorts, by id: left out of the second")
    if not len(subjects := subjects[~in_both]):
        raise InputError(
            f"{views.places['genotypes']}: every subject with proteins has an id of the first cohort. Take "
            "`data.unlabelled` out; the first cohort's subjects without outcomes are unlabelled anyway."
        )
    snps, flip = match_snps(first.variants, views.genotypes.variants, views.places["genotypes"], notes)
    second = unlabelled(views, subjects, views.genotypes.pack(subjects, snps, flip), first, config)
    names, absent = first.views["protein"].names, np.isnan(second.views["protein"].values).all(axis=0)
    if absent.all():
        raise InputError(
            f"{views.places['proteins']} shares no protein with the labelled cohort: "
            f"{examples(views.frames['proteins'])} against {examples(names)}. "
            "Give them the same names with `labels`."
        )
    notes.columns("dropped", np.array(names)[absent], "not in this cohort, so missing in it")
    twins = same_people(first.genotypes, second.genotypes, first.variants, notes)
    notes.add("warning", twins.sum(), "subjects", "in both cohorts, by genotypes: left out of the second")
    notes.add("kept", (~twins).sum(), "subjects", "unlabelled, in the second cohort")
    return second.take(np.flatnonzero(~twins))
