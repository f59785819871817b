"""Reads one imaging entry's inputs into the study that every later job loads."""

import logging
from pathlib import Path

from pamacro.config.resolve import Config, files_by_role
from pamacro.io.notes import Notes
from pamacro.io.store import save_study
from pamacro.io.study import read_study
from pamacro.io.summary import describe_cohort, describe_files
from pamacro.results import write_table


def run(entry: str, settings: Config, study: Path, check: Path, cohort: Path, inputs: Path) -> None:
    notes = Notes()
    prepared = read_study(settings, entry, notes)
    logging.getLogger("pamacro.progress").info("%s\n%s", entry, notes.text())
    save_study(prepared, study)
    write_table(notes.table(), check)
    write_table(describe_cohort(prepared.cohort), cohort)
    write_table(describe_files(files_by_role(settings, entry)), inputs)
