"""A saved method's predictions for new subjects, with intervals and each view's contribution."""

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.preprocessing import Design
from pamacro.evaluation.heldout import Prediction, prediction_rows
from pamacro.evaluation.intervals import interpolate, missing_shares
from pamacro.features import Array, Table
from pamacro.io.saved_model import SavedMethod, SavedModel

FAR = 5  # root mean square z-score beyond which a subject's view is unlike the training data


def score_subjects(model: SavedModel, name: str, cohort: Cohort) -> pd.DataFrame:
    """One row per subject and target. `cohort` has the model's columns and SNPs, NaN where it lacks them.

    A score is `baseline` plus the contributions. For the diagnosis they add up to the predicted class's
    logit, centred over the classes.
    """
    method, about = model.methods[name], model.description
    cohort = cohort.replace(
        scores=Table(
            np.full((len(cohort), len(about.names["scores"])), np.nan), tuple(about.names["scores"])
        ),
        diagnosis=np.full(len(cohort), -1),
        classes=tuple(about.classes),
        diagnosis_name=about.diagnosis,
    )
    design = method.preprocessing.apply(cohort)
    parts = method.predictor.contributions(design)
    prediction = Prediction.from_outputs(method.predictor.outputs(design), method.preprocessing)
    scaler, count = method.preprocessing.scores, len(cohort.scores.names)

    def by_row(scores: Array, diagnosis: Array | float = np.nan) -> Array:
        return np.concatenate([scores.T.ravel(), np.broadcast_to(diagnosis, len(cohort))])[: len(table)]

    def effect(outputs: Array, level: Array | float = 0.0) -> Array:
        scores, logits = scaler.restore(outputs[:, :count]) - scaler.mean + level, outputs[:, count:]
        if not cohort.classes:
            return by_row(scores)
        called = prediction.probabilities.argmax(axis=1)
        return by_row(scores, logits[np.arange(len(cohort)), called] - logits.mean(axis=1))

    table = prediction_rows(prediction, cohort).drop(columns="observed")
    shares = missing_shares(method.predictor, method.preprocessing, cohort)
    margin = interpolate(method.half_widths, shares)
    table.insert(3, "lower", by_row(prediction.scores - margin))
    table.insert(4, "upper", by_row(prediction.scores + margin))
    intercept = np.tile(method.predictor.coefficients["covariate"][0], (len(cohort), 1))
    table["baseline"] = effect(intercept, scaler.mean)
    for view, part in (parts | {"covariate": parts["covariate"] - intercept}).items():
        table[f"contribution_{view}"] = effect(part)
    estimates = table.columns[2:]
    for view, share in shares.items():
        table[f"missing_{view}"] = by_row(share[:, :count], share[:, count:].max(axis=1, initial=0))
    unknown = _unknown(method, shares)
    everyone = np.ones(len(cohort), bool)
    flags = {
        "the model was fitted to simulated data": everyone & about.simulated,
        "the fit did not converge": everyone & (not about.converged[name]),
        "not predicted: none of the model's features is known": unknown,
        **_unusual(method, design),
    }
    notes = ["; ".join(note for note in flags if flags[note][row]) for row in range(len(cohort))]
    targets = len(table) // len(cohort)
    table.loc[np.tile(unknown, targets), estimates] = np.nan
    table["note"] = notes * targets
    table.insert(0, "method", name)
    return table.iloc[np.argsort(np.arange(len(table)) % len(cohort), kind="stable")].reset_index(drop=True)


def _unknown(method: SavedMethod, shares: dict[str, Array]) -> Array:
    """The subjects who lack every view that the method uses, and would only get the training mean."""
    used = {view for view, weights in method.predictor.coefficients.items() if weights.any()} - {"covariate"}
    used = (used | {"snp", "exposure"}) - {"gxe"} if "gxe" in used else used
    lacking = [shares[view].max(axis=1) > 1 - 1e-9 for view in used]
    return np.all(lacking, axis=0) if used else np.zeros(len(shares["snp"]), bool)


def _unusual(method: SavedMethod, design: Design) -> dict[str, Array]:
    """Other units, or another transformation than in training, give predictions that look precise."""
    far = {}
    for view, values in (("protein", design.proteins), ("imaging", design.imaging)):
        if view in method.predictor.coefficients:
            squares = (method.predictor.coefficients[view] ** 2).sum(axis=1)
            note = f"{view} values lie far outside the training data: check their units"
            far[note] = values**2 @ squares > FAR**2 * squares.sum()
    return far
