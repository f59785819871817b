"""Refits on half of the subjects, from which stability is counted."""

import numpy as np

from pamacro.biomarkers.selections import Refit
from pamacro.data.cohort import Cohort, Study
from pamacro.data.folds import split
from pamacro.data.preprocessing import Training
from pamacro.features import Array
from pamacro.methods.pamacro.fit import fit_pamacro
from pamacro.model.settings import Penalties, Settings


def half(cohort: Cohort, number: int, seed: int) -> Array:
    """Whole groups, stratified. Resamples 0 and 1 are complementary, as are 2 and 3, and so on."""
    return split(cohort, np.arange(len(cohort)), 2, [seed, 0, 1 + number // 2])[number % 2][0]


def refit(
    study: Study, number: int, seed: int, penalties: Penalties, settings: Settings, threads: int = 1
) -> Refit:
    """Scaling, filters, covariates, the start and the screening are all redone from cold."""
    training = Training.of(study.training(half(study.cohort, number, seed)))
    fitted = fit_pamacro(training, penalties, settings, threads)
    kept = [weights for weights in fitted.weights if weights.term in ("pathway", "pqtl")]
    return Refit(kept, bool(fitted.diagnostics["converged"]))
