"""The levels that a method has to beat: the training subjects' commonest class, and covariates alone."""

import numpy as np

from pamacro.data.cohort import Cohort
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import Preprocessing
from pamacro.evaluation.heldout import Prediction
from pamacro.methods.outcome_models import fit_outcomes


def majority_class(cohort: Cohort, fold: Fold) -> Prediction:
    """The training frequencies as every subject's probabilities. It predicts no scores."""
    diagnosis = cohort.diagnosis[fold.train]
    counts = np.bincount(diagnosis[diagnosis >= 0], minlength=len(cohort.classes))
    return Prediction(
        np.zeros((len(fold.test), 0)), np.tile(counts / max(counts.sum(), 1), (len(fold.test), 1))
    )


def covariates_only(cohort: Cohort, fold: Fold, preprocessing: Preprocessing) -> Prediction:
    """Linear and multinomial models on the covariates. With none, the training means and frequencies."""
    train, test = (preprocessing.apply(cohort.take(rows)) for rows in (fold.train, fold.test))
    return Prediction.from_outputs(test.basis @ fit_outcomes(train, np.zeros((len(train), 0))), preprocessing)
