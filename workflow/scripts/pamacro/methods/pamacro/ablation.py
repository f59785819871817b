"""The rows of Table 1, as settings of the one solver. Row (e) is the full model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.methods.fitted import Fitted
from pamacro.methods.pamacro.tuning import fit_tuned
from pamacro.methods.predictor import LinearPredictor
from pamacro.model.settings import Penalties, Settings

SEPARATE_TASKS = ("ablation_ridge", "ablation_sparse", "ablation_separate")
RIDGE_RANGE = (0.01, 30)


def obstacle(variant: str, study: Study) -> str | None:
    """Why a row cannot be told from its neighbour on this study, if it cannot."""
    cohort = study.cohort
    if variant == "ablation_no_gxe" and not (len(cohort.variants) and cohort.environment.names):
        return "needs genotypes and exposures"
    if variant == "ablation_separate" and not (len(cohort.variants) or cohort.proteins.names):
        return "needs genotypes or proteins"
    return None


def fit_variant(
    variant: str, study: Study, fold: Fold, grid: Sequence[Penalties], settings: Settings, threads: int = 1
) -> Fitted:
    if variant == "ablation_no_gxe":
        return fit_tuned(study, fold, grid, replace(settings, interactions=False), threads)
    if variant in ("ablation_ridge", "ablation_sparse"):
        settings = replace(settings, pathogenesis=False)
    if variant == "ablation_ridge":
        grid = [
            Penalties(imaging=0, imaging_ridge=float(ridge))
            for ridge in np.geomspace(*RIDGE_RANGE, len(grid))
        ]
    cohort = study.cohort
    if variant not in SEPARATE_TASKS or not (cohort.scores.names and cohort.classes):
        return fit_tuned(Study(cohort), fold, grid, settings, threads)
    scores, classes = (
        fit_tuned(Study(cohort.without(other)), fold, grid, settings, threads)
        for other in ("diagnosis", "scores")
    )
    both = {
        view: np.hstack([coefficients, classes.predictor.coefficients[view]])
        for view, coefficients in scores.predictor.coefficients.items()
    }
    converged = scores.diagnostics["converged"] and classes.diagnostics["converged"]
    # The fit of the scores has all the preprocessing that a prediction needs, bar the levels of the classes.
    severity = replace(
        scores.preprocessing.severity, class_levels=classes.preprocessing.severity.class_levels
    )
    return Fitted(
        replace(scores.preprocessing, severity=severity), LinearPredictor(both), [], {"converged": converged}
    )
