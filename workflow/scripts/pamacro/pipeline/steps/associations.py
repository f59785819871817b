"""ANOVA, correlations and mediation for one imaging entry's findings."""

from pathlib import Path
from typing import Any

import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Preprocessing
from pamacro.errors import InputError
from pamacro.followup.associations import anova_table, correlation_table, region_score_points
from pamacro.followup.mediation import Triple, default_paths, mediation_table
from pamacro.followup.selection import find, select, with_partners
from pamacro.followup.status import DONE, FAILED, NOT_APPLICABLE, Statuses
from pamacro.io.store import load_study
from pamacro.results import read_table, write_table


def run(
    study: Path,
    biomarkers: Path,
    pairs: Path,
    settings: dict[str, Any],
    only_entry: bool,
    seed: int,
    anova: Path,
    correlations: Path,
    points: Path,
    mediation: Path,
    status: Path,
) -> None:
    cohort, statuses = load_study(study).cohort, Statuses()
    elsewhere = None if only_entry else statuses  # where to record names that another entry may have
    selection = select(cohort, read_table(biomarkers), settings, elsewhere)
    basis = Preprocessing.fit(cohort).apply(cohort).basis
    options = settings["mediation"]
    paths = _named_paths(cohort, options["paths"], elsewhere) + default_paths(
        cohort, selection, options["top"]
    )
    distinct: dict[Any, Triple] = {}
    for path in paths:
        distinct.setdefault(tuple((feature.view, feature.index) for feature in path), path)

    table = anova_table(cohort, basis, selection)
    _record(statuses, "anova", table["p_value"], "The cohort has no diagnosis.")
    write_table(table, anova)
    table = correlation_table(cohort, basis, with_partners(cohort, selection, read_table(pairs)))
    _record(statuses, "correlations", table["p_value"], "There are neither SNPs to follow nor scores.")
    write_table(table, correlations)
    table = mediation_table(cohort, basis, list(distinct.values()), options["resamples"], seed)
    _record(statuses, "mediation", table["indirect_p"], "There is no SNP to follow through a mediator.")
    write_table(table, mediation)
    write_table(region_score_points(cohort, selection), points)
    write_table(statuses.table(), status)


def _named_paths(cohort: Cohort, named: list[dict[str, str]], statuses: Statuses | None) -> list[Triple]:
    paths = []
    for path in named:
        if path["mediator"] == path["outcome"]:
            raise InputError(f"followup.mediation.paths: {path['outcome']!r} cannot mediate its own effect.")
        snp = find(cohort, path["snp"], "snp")
        try:
            mediator = find(cohort, path["mediator"], "imaging", "protein")
            paths.append(
                (snp, mediator, find(cohort, path["outcome"], "score", "diagnosis", "imaging", "protein"))
            )
        except InputError as error:
            if statuses is None:
                raise
            statuses.add("selection", NOT_APPLICABLE, str(error), feature=snp.name)
    return paths


def _record(statuses: Statuses, analysis: str, p_values: pd.Series, why_empty: str) -> None:
    tested, untested = p_values.count(), p_values.isna().sum()
    if p_values.empty:
        statuses.add(analysis, NOT_APPLICABLE, why_empty)
    else:
        rest = f" Not testable, for too few subjects or too little variation: {untested}." if untested else ""
        statuses.add(analysis, DONE if tested else FAILED, f"Tests made: {tested}.{rest}")
