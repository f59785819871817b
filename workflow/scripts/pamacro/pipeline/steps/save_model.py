"""From the refits and the held-out errors to model.npz."""

from pathlib import Path

from pamacro.config.layout import VERSION
from pamacro.data.cohort import TABLES
from pamacro.data.folds import nested_folds
from pamacro.evaluation.heldout import load_fits, outer
from pamacro.evaluation.intervals import LEVEL, half_widths
from pamacro.io import store
from pamacro.io.saved_model import Description, SavedMethod, SavedModel, save_model


def run(
    study: Path,
    fits: list[Path],
    methods: list[str],
    cv: dict[str, int],
    seed: int,
    entry: str,
    simulated: bool,
    model: Path,
) -> None:
    cohort = store.load_study(study).cohort
    folds = outer(nested_folds(cohort, **cv, seed=seed))
    saved, converged = {}, {}
    for method in methods:
        fitted = load_fits(fits, method)
        widths = half_widths(
            [(fitted[n], cohort.take(fold.test)) for n, fold in folds.items()], cv["repeats"]
        )
        saved[method] = SavedMethod(fitted["all"].preprocessing, fitted["all"].predictor, widths)
        converged[method] = bool(fitted["all"].diagnostics["converged"])
    description = Description(
        software=f"pamacro {VERSION}",
        entry=entry,
        simulated=simulated,
        subjects=len(cohort),
        names={table: list(getattr(cohort, table).names) for table in TABLES},
        diagnosis=cohort.diagnosis_name,
        classes=[str(label) for label in cohort.classes],
        level=LEVEL,
        converged=converged,
    )
    save_model(SavedModel(description, cohort.variants, saved), model)
