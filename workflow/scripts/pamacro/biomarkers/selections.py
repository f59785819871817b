"""What a fit selected, as rows, and the scores that its weights give to subjects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pamacro.data.preprocessing import Design
from pamacro.features import Array
from pamacro.methods.fitted import Weights


@dataclass(frozen=True)
class Refit:
    weights: list[Weights]
    converged: bool


def selections(fits: Sequence[Sequence[Weights]], term: str, view: str) -> pd.DataFrame:
    """Rows of `fit` (its number), `index`, `column` (the exposure of an interaction, else 0) and `weight`."""
    places, values = [np.zeros((0, 3), np.int64)], [np.zeros(0)]
    for number, fit in enumerate(fits):
        for weights in fit:
            if (weights.term, weights.view) == (term, view) and (size := len(weights.values)):
                features = weights.features if view == "gxe" else np.c_[weights.features, np.zeros(size, int)]
                places.append(np.c_[np.full(size, number), features])
                values.append(weights.values)
    return pd.DataFrame(np.vstack(places), columns=["fit", "index", "column"]).assign(
        weight=np.concatenate(values)
    )


def feature_columns(design: Design, view: str, rows: pd.DataFrame) -> Array:
    """Subjects × the features that `rows` name by `index` and `column`."""
    return design.columns(view, rows[["index", "column"] if view == "gxe" else "index"].to_numpy())


def component(design: Design, fit: Sequence[Weights], term: str, *views: str) -> Array:
    """Each subject's score on some views of a term; zero if the term is empty there."""
    scores = (weights.score(design) for weights in fit if weights.term == term and weights.view in views)
    return sum(scores, np.zeros(len(design)))
