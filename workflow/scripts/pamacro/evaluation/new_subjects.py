"""A saved method's predictions for new subjects, with intervals and each view's contribution."""

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.outcomes import Score
from pamacro.data.preprocessing import Design
from pamacro.data.views import EXPOSURES
from pamacro.evaluation.intervals import interpolate, missing_shares
from pamacro.evaluation.saved import SavedMethod, SavedModel
from pamacro.features import Array

FAR = 5  # root mean square z-score beyond which a subject's view is unlike the training data


def score_subjects(model: SavedModel, name: str, cohort: Cohort) -> pd.DataFrame:
    """One row per subject and target. `cohort` has the model's columns, SNPs and outcomes, NaN for missing.

    A score is `baseline` plus the contributions. For the diagnosis they add up to the predicted class's
    logit, centred over the classes.
    """
    method, about = model.methods[name], model.description
    design = method.preprocessing.apply(cohort)
    parts, shares = method.predictor.contributions(design), missing_shares(method, cohort)
    prediction = design.prediction(np.sum([*parts.values()], 0))
    margins = interpolate(method.half_widths, shares)
    intercept = np.tile(method.predictor.coefficients["covariate"][0], (len(cohort), 1))
    parts["covariate"] -= intercept
    unknown = _unknown(method, cohort, shares)
    flags = {
        "the model was fitted to simulated data": np.full(len(cohort), about.simulated),
        "the fit did not converge": np.full(len(cohort), not about.converged[name]),
        "not predicted: none of the model's features is known": unknown,
        **_unusual(method, design),
    }
    notes = ["; ".join(note for note in flags if flags[note][row]) for row in range(len(cohort))]
    first = ["predicted", "lower", "upper", *(key for o, p in prediction.items() for key in o.columns(p))]
    tables = []
    for outcome, predicted in prediction.items():
        own, estimates = outcome.outputs, dict.fromkeys(first, np.full(len(cohort), np.nan))
        estimates |= outcome.columns(predicted)
        if isinstance(outcome, Score):
            estimates |= {
                "lower": predicted - margins[:, own.start],
                "upper": predicted + margins[:, own.start],
            }
        estimates["baseline"] = outcome.baseline + outcome.effect(intercept[:, own], predicted)
        estimates |= {
            f"contribution_{v}": outcome.effect(part[:, own], predicted) for v, part in parts.items()
        }
        table = pd.DataFrame({"method": name, "subject": cohort.subjects, "target": outcome.name} | estimates)
        table.loc[unknown, list(estimates)] = np.nan
        missing = {f"missing_{view}": share[:, own].max(axis=1) for view, share in shares.items()}
        tables.append(table.assign(**missing, note=notes))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _unknown(method: SavedMethod, cohort: Cohort, shares: dict[str, Array]) -> Array:
    """The subjects who lack every view that the method uses, and would only get the training mean."""
    used = {view for view, weights in method.predictor.coefficients.items() if weights.any()} - {"covariate"}
    used = (used | {"snp", *cohort.of_role(EXPOSURES)}) - {"gxe"} if "gxe" in used else used
    lacking = [shares[view].max(axis=1) > 1 - 1e-9 for view in used]
    return np.all(lacking, axis=0) if used else np.zeros(len(shares["snp"]), bool)


def _unusual(method: SavedMethod, design: Design) -> dict[str, Array]:
    """Other units, or another transformation than in training, give predictions that look precise."""
    far = {}
    for view, values in design.views.items():
        if view in method.predictor.coefficients and design.roles[view] != EXPOSURES:
            squares = (method.predictor.coefficients[view] ** 2).sum(axis=1)
            note = f"{view} values lie far outside the training data: check their units"
            far[note] = values**2 @ squares > FAR**2 * squares.sum()
    return far
