"""`pamacro predict`: scores new subjects with a saved model."""

import sys
from pathlib import Path

import pandas as pd

from pamacro.config.resolve import load
from pamacro.errors import InputError
from pamacro.evaluation.intervals import VIEWS
from pamacro.evaluation.new_subjects import score_subjects
from pamacro.io.new_subjects import read_new_subjects
from pamacro.io.notes import Notes
from pamacro.io.saved_model import load_model
from pamacro.results import write_table

PREFERRED = ("pamacro_plus", "pamacro")


def main(model: Path, configfile: Path, output: Path, method: str | None = None) -> None:
    saved = load_model(model)
    method = method or next(name for name in (*PREFERRED, *saved.methods) if name in saved.methods)
    if method not in saved.methods:
        raise InputError(f"{model} holds no method {method!r}: choose from {', '.join(saved.methods)}")
    saved, notes = saved.trimmed(method), Notes()
    about = saved.description
    columns = {table: tuple(names) for table, names in about.names.items() if table != "scores"}
    config = load(configfile, predicting=True)
    cohort = read_new_subjects(config, about.entry, saved.variants, columns, notes)
    table = score_subjects(saved, method, cohort)
    print(notes.text(), file=sys.stderr)
    if table["predicted"].isna().all():
        raise InputError(f"{configfile} gives none of the features that {method} uses: see the notes above")
    output.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, output)
    for warning in _warnings(table):
        print(f"Warning: {warning}", file=sys.stderr)
    print(
        f"Wrote {output}: {len(cohort)} subjects, by {method} as fitted to {about.subjects} ({about.entry})."
    )


def _warnings(table: pd.DataFrame) -> list[str]:
    warnings = []
    for view in VIEWS:
        share = table.groupby("subject")[f"missing_{view}"].max()
        absent, partly = (share > 0.999).sum(), share.between(0.1, 0.999).sum()
        if absent or partly:
            warnings.append(
                f"{view} data are absent for {absent} of {len(share)} subjects, and patchy for {partly}. "
                "Training means stand in, and the intervals allow for it; class probabilities do not."
            )
    notes = table.drop_duplicates("subject")["note"].str.split("; ").explode()
    return warnings + [f"{note} ({n} subjects)." for note, n in notes[notes != ""].value_counts().items()]
