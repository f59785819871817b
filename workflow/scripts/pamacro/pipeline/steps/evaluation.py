"""From the fits to the tables of predictions, performance, weights and diagnostics, and to model.npz."""

import gc
import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

from pamacro.io import store
from pamacro.methods.fitted import Fits

log = logging.getLogger(__name__)


def evaluate(study: Path, fits: list[Path], outer: int) -> dict[str, Any]:
    import pandas as pd

    from pamacro.evaluation.comparison import comparison_table, summary_table
    from pamacro.evaluation.heldout import held_out, level_table, place
    from pamacro.evaluation.weights import chromosome_table, weight_table

    gc.freeze()  # statsmodels collects garbage in each Holm adjustment, and would walk all these modules
    cohort, parts = store.load_study(study).cohort, defaultdict(list)
    records: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for own in Fits.gather(map(store.load, fits)):
        predictions, performance = held_out(own, cohort)
        parts["predictions"].append(predictions)
        parts["performance"].append(performance)
        parts["weights"].append(weight_table(own, cohort))
        for fold, fit in own.folds:
            where = place(own.method, fold)
            records["convergence"].append(where | fit.diagnostics)
            records["tuning"] += [where | row for row in fit.tuning]
            records["trace"] += [where | row for row in fit.trace]
        if stopped := sum(not fit.diagnostics["converged"] for _, fit in own.folds):
            log.warning("%s did not converge in %d folds: see convergence.tsv", own.method, stopped)
    parts["performance"].append(level_table(own, cohort))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    for name, rows in records.items():
        tables[name] = pd.DataFrame(rows, columns=None if rows else ["method", "repeat", "fold"])
    return tables | {
        "chromosomes": chromosome_table(cohort.variants),
        "summary": summary_table(tables["performance"], outer),
        "comparison": comparison_table(tables["performance"], outer),
    }


def ablation(study: Path, fits: list[Path], outer: int) -> dict[str, Any]:
    import pandas as pd

    from pamacro.evaluation.ablation_table import ablation_table
    from pamacro.evaluation.heldout import held_out
    from pamacro.methods.pamacro.ablation import obstacles

    skipped = obstacles(loaded := store.load_study(study))
    ran = (own for own in Fits.gather(map(store.load, fits)) if own.method not in skipped)
    performance = pd.concat([held_out(own, loaded.cohort)[1] for own in ran], ignore_index=True)
    return {"ablation_performance": performance, "ablation": ablation_table(performance, skipped, outer)}


def save(study: Path, fits: list[Path], entry: str, simulated: bool, model: Path) -> None:
    from pamacro.evaluation.intervals import half_widths
    from pamacro.evaluation.saved import Description, SavedMethod, SavedModel
    from pamacro.io.saved_model import save_model

    cohort, saved, converged = store.load_study(study).cohort, {}, {}
    for own in Fits.gather(map(store.load, fits)):
        saved[own.method] = SavedMethod(
            own.refit.preprocessing, own.refit.predictor, half_widths(own, cohort)
        )
        converged[own.method] = bool(own.refit.diagnostics["converged"])
    save_model(SavedModel(Description.of(cohort, entry, simulated, converged), cohort.variants, saved), model)
