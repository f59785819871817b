"""From a config to a study: who is labelled, who is unlabelled, and which columns are used."""

from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from pamacro.config.resolve import Config
from pamacro.data.cohort import Cohort, Study
from pamacro.data.preprocessing import MIN_UNLABELLED
from pamacro.data.relatives import with_families
from pamacro.data.snp_filters import SnpFilters
from pamacro.errors import InputError
from pamacro.io.copies import refuse_copies
from pamacro.io.genotypes.snp_selection import note_filters, select_snps
from pamacro.io.notes import Notes
from pamacro.io.outcomes import check_sizes, class_labels
from pamacro.io.tables.categories import encode
from pamacro.io.unlabelled import second_cohort, unlabelled
from pamacro.io.views import Views, adjuster_kinds, as_table


def read_study(config: Config, entry: str, notes: Notes | None = None) -> Study:
    """Subjects are sorted by id. `notes` receives the account of what was kept and dropped."""
    notes, data, filters = notes or Notes(), config["data"], config["genotype_filters"]
    views = Views.read(
        data, data["imaging"][entry], adjuster_kinds(config) | _outcome_kinds(config), (), notes
    )
    labelled, spare = _choose_subjects(views, config, notes)
    cohort = _labelled(views, labelled, config, notes)
    if not (files := views.genotypes):
        return Study(cohort)
    snps = select_snps(files.variants, filters, notes.about("genotypes"))
    cohort = cohort.replace(
        genotypes=files.pack(labelled, snps),
        variants=files.variants.take(snps),
        snp_filters=SnpFilters(**{field.name: filters[field.name] for field in fields(SnpFilters)}),
        ancestry_components=config["ancestry"]["components"],
    )
    note_filters(cohort, notes.about("genotypes"))
    others = [unlabelled(views, spare, files.pack(spare, snps), cohort, config)] if len(spare) else []
    if data["unlabelled"]:
        others.append(second_cohort(cohort, spare, config, notes.about("unlabelled")))
    few = sum(len(other) for other in others if len(other) < MIN_UNLABELLED)
    notes.add("warning", few, "subjects", f"unlabelled, but unused: a cohort needs {MIN_UNLABELLED}")
    study = with_families(Study(cohort, tuple(others)), config["cv"]["outer"])
    _note_families(study.cohort, notes)
    return study


def _note_families(cohort: Cohort, notes: Notes) -> None:
    if not cohort.families:
        notes.add("note", len(cohort), "subjects", "not searched for relatives: too few SNPs. Use `groups`")
        return
    groups = pd.Series(cohort.groups).groupby(cohort.blocks).transform("nunique")
    notes.add(
        "changed", (groups > 1).sum(), "subjects", "kept in one fold with a duplicate or close relative"
    )
    reason = "of close relatives may fall in different folds: joining them all would leave too few groups"
    notes.add("warning", cohort.families.apart, "pairs", reason)


def _outcome_kinds(config: Config) -> dict[str, str]:
    diagnosis = {config["diagnosis"]: "text"} if config["diagnosis"] else {}
    return diagnosis | dict.fromkeys(config["scores"], "number")


def _choose_subjects(views: Views, config: Config, notes: Notes) -> tuple[pd.Index, pd.Index]:
    """The labelled, and the others who have genotypes and proteins."""
    needs = {"outcome": views.frames["clinical"][list(_outcome_kinds(config))].dropna(how="all").index}
    needs |= {view: views.having(view) for view in views.places if view != "clinical"}
    everyone = views.everyone()
    notes.add("note", len(everyone), "subjects", "in at least one file")
    usable = everyone.isin(views.having("genotypes")) & everyone.isin(views.having("proteins"))
    labelled = np.ones(len(everyone), bool)
    for need, subjects in needs.items():
        lacking = labelled & ~everyone.isin(subjects)
        optional = need not in ("outcome", "imaging")
        if optional and config["data"]["incomplete"] == "impute":
            notes.add("changed", lacking.sum(), "subjects", f"no {need}: filled in with the training mean")
            continue
        hint = "; `data.incomplete: impute` would label them" * optional
        notes.add("dropped", (lacking & ~usable).sum(), "subjects", f"no {need}{hint}")
        notes.add("changed", (lacking & usable).sum(), "subjects", f"no {need}, so unlabelled{hint}")
        labelled &= ~lacking
    if not labelled.any():
        counts = ", ".join(f"{len(subjects)} have {need}" for need, subjects in needs.items())
        raise InputError(f"no subject has every view: {counts}. Check each table's `where` and `missing`.")
    notes.add("kept", labelled.sum(), "subjects", "labelled")
    notes.add("kept", (usable & ~labelled).sum(), "subjects", "unlabelled: genotypes and proteins only")
    return everyone[labelled], everyone[usable & ~labelled]


def _labelled(views: Views, subjects: pd.Index, config: Config, notes: Notes) -> Cohort:
    """With every view but the genotypes."""
    clinical, place = views.frames["clinical"].reindex(subjects), views.places["clinical"]
    places = {view: at for view, at in views.places.items() if view not in ("clinical", "genotypes")}
    places |= {"covariates": place} if config["covariates"] else {}
    frames = views.frames | {"covariates": clinical[config["covariates"]]}
    tables: dict[str, Any] = {
        view: as_table(_informative(frames[view].reindex(subjects), places[view], notes.about(view)))
        for view in places
    }
    if config["diagnosis"]:
        labels = class_labels(clinical[config["diagnosis"]], config["classes"], place)
        tables["diagnosis"], tables["classes"] = labels
    groups = views.groups(subjects, config["groups"])
    cohort = Cohort(scores=as_table(clinical[config["scores"]]), groups=groups, subjects=subjects, **tables)
    cohort.diagnosis_name = config["diagnosis"] or "diagnosis"
    for code, name in enumerate(cohort.classes):
        notes.add("note", (cohort.diagnosis == code).sum(), "subjects", f"in class {name}")
    for column in filter(None, [*_outcome_kinds(config), config["groups"]]):
        notes.add("note", clinical[column].isna().sum(), "subjects", f"labelled, but without {column}")
        if clinical[column].isna().all():
            raise InputError(f"{place}: column {column!r} is empty in every labelled subject. Name another.")
    check_sizes(cohort, config["cv"]["outer"], config["cv"]["inner"], place)
    refuse_copies(cohort, places, config["data"]["allow_predictors"], notes)
    return cohort


def _informative(frame: pd.DataFrame, place: str, notes: Notes) -> pd.DataFrame:
    """Encoded, and without the columns that no training set could learn from."""
    frame = encode(frame, notes)
    values = frame.to_numpy(np.float64)
    varies = np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0)
    notes.columns("dropped", frame.columns[~varies], "empty, or the same in every labelled subject")
    if not varies.any() and notes.view != "covariates":
        raise InputError(f"{place}: no column varies among the labelled subjects. Check `keep` and `drop`.")
    frame, gaps = frame.loc[:, varies], np.isnan(values)[:, varies]
    notes.add("changed", gaps.sum(), "cells", "missing: each fold fills in its training mean")
    notes.columns("warning", frame.columns[gaps.mean(axis=0) > 0.5], "missing in over half of the subjects")
    notes.columns("kept", frame.columns, "used")
    return frame
