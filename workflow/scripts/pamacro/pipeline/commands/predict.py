"""`pamacro predict`: scores new subjects with a saved model."""

import sys
from pathlib import Path

import pandas as pd

from pamacro.config.resolve import load
from pamacro.errors import InputError
from pamacro.evaluation.new_subjects import score_subjects
from pamacro.io.new_subjects import read_new_subjects
from pamacro.io.notes import Notes
from pamacro.io.saved_model import load_model
from pamacro.results import write_table


def main(model: Path, configfile: Path, output: Path, method: str | None = None) -> None:
    saved, notes = load_model(model), Notes()
    saved, about = saved.trimmed(method := saved.choose(method)), saved.description
    cohort = read_new_subjects(load(configfile, predicting=True), about, saved.variants, notes)
    table = score_subjects(saved, method, cohort)
    print(notes.text(), file=sys.stderr)
    if table["predicted"].isna().all():
        raise InputError(f"{configfile} gives none of the features that {method} uses: see the notes above")
    output.parent.mkdir(parents=True, exist_ok=True)
    write_table(table, output)
    for warning in _warnings(table):
        print(f"Warning: {warning}", file=sys.stderr)
    entry = f" ({about.entry})" if about.entry else ""
    print(f"Wrote {output}: {len(cohort)} subjects, by {method} as fitted to {about.subjects}{entry}.")


def _warnings(table: pd.DataFrame) -> list[str]:
    warnings = []
    for column, share in table.filter(regex="^missing_").groupby(table["subject"]).max().items():
        view = column.removeprefix("missing_")
        absent, partly = (share > 0.999).sum(), share.between(0.1, 0.999).sum()
        if absent or partly:
            warnings.append(
                f"{view} data are absent for {absent} of {len(share)} subjects, and patchy for {partly}. "
                "Training means stand in, and the intervals allow for it; class probabilities do not."
            )
    notes = table.drop_duplicates("subject")["note"].str.split("; ").explode()
    return warnings + [f"{note} ({n} subjects)." for note, n in notes[notes != ""].value_counts().items()]
