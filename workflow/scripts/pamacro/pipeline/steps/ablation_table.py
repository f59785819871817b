"""From the fits of the ablation's variants to its table."""

from pathlib import Path

import pandas as pd

from pamacro.data.folds import nested_folds
from pamacro.data.preprocessing import MIN_UNLABELLED
from pamacro.evaluation.ablation_table import ROWS, ablation_table
from pamacro.evaluation.heldout import held_out, load_fits, performance_table
from pamacro.io import store
from pamacro.results import write_table


def run(
    study: Path, fits: list[Path], cv: dict[str, int], seed: int, ablation: Path, performance: Path
) -> None:
    loaded = store.load_study(study)
    cohort = loaded.cohort
    folds = nested_folds(cohort, **cv, seed=seed)
    first = {file.parent.name: file for file in fits}
    skipped = {variant: why for variant, file in first.items() if isinstance(why := store.load(file), str)}
    has_term_3 = len(cohort.variants) and cohort.proteins.names
    if not (has_term_3 and any(len(other) >= MIN_UNLABELLED for other in loaded.unlabelled)):
        # Without term 3 the full model is row (d).
        skipped["pamacro"] = "too few unlabelled subjects have both genotypes and proteins"
    parts = []
    for _, variant, _, _ in ROWS:
        if variant not in skipped:
            fitted = load_fits(fits, variant)
            parts.append(performance_table(variant, held_out(fitted, cohort, folds), cohort, fitted))
    write_table(table := pd.concat(parts, ignore_index=True), performance)
    write_table(ablation_table(table, skipped, cv["outer"]), ablation)
