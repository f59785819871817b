"""Subjects to predict, in the columns and SNPs of the cohort that a model was fitted on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pamacro.config.resolve import Config
from pamacro.data.cohort import Cohort
from pamacro.data.genotypes import Genotypes
from pamacro.data.views import PAPER_VIEWS
from pamacro.errors import InputError, nearest
from pamacro.evaluation.saved import Description
from pamacro.features import Variants
from pamacro.io.genotypes.harmonise import match_snps
from pamacro.io.genotypes.plink import no_calls
from pamacro.io.notes import Notes
from pamacro.io.tables.categories import encode_as
from pamacro.io.tables.columns import match_columns
from pamacro.io.views import Views, as_table


def read_new_subjects(config: Config, about: Description, variants: Variants, notes: Notes) -> Cohort:
    """Everyone in any file, sorted by id and unfiltered. What a subject or the config lacks is missing."""
    columns = {key: about.views[view] for key, (view, _) in PAPER_VIEWS.items() if about.views.get(view)}
    columns["covariates"] = about.covariates
    entry = about.entry or next(iter(config["data"]["imaging"]), "")  # a library's model has no entry
    data = config["data"]
    if data["imaging"] and entry not in data["imaging"]:
        raise InputError(f"config: data.imaging has no entry {entry!r}.{nearest(entry, data['imaging'])}")
    kinds = dict.fromkeys(_sources(columns["covariates"]), "either")
    views = Views.read(data, data["imaging"].get(entry, []), kinds, kinds, notes)
    subjects = views.everyone()
    tables: dict[str, Any] = {}
    for view, names in columns.items():
        frame = views.frames["clinical" if view == "covariates" else view].reindex(subjects)
        if view in ("environment", "covariates"):
            frame = encode_as(match_columns(frame, _sources(names)), names)
        frame = match_columns(frame, names)
        notes.about(view).columns("warning", frame.columns[frame.isna().all()], "in the model, but not given")
        tables[view] = as_table(frame)
    if views.genotypes and len(variants):
        place = views.places["genotypes"]
        snps, flip = match_snps(variants, views.genotypes.variants, place, notes.about("genotypes"))
        genotypes = views.genotypes.pack(subjects, snps, flip)
    else:
        notes.about("genotypes").add("warning", len(variants), "SNPs", "in the model, but not given")
        genotypes = Genotypes(no_calls(len(variants), len(subjects)), np.arange(len(subjects)))
    notes.add("kept", len(subjects), "subjects", "in at least one file")
    return about.complete(Cohort(genotypes, subjects=subjects, variants=variants, **tables))


def _sources(names: Sequence[str]) -> list[str]:
    """The columns of a file from which these may have been made."""
    return list(dict.fromkeys(source for name in names for source in (name, name.partition("=")[0])))
