"""The rows of Table 1, as settings of the one solver. Row (e) is the full model."""

from dataclasses import replace

import numpy as np

from pamacro.data.cohort import Study
from pamacro.data.folds import Fold
from pamacro.data.preprocessing import MIN_UNLABELLED, Preprocessing
from pamacro.data.views import EXPOSURES, GENOTYPES, OMICS
from pamacro.methods.fitted import Fitted, LinearPredictor
from pamacro.methods.nested import Search
from pamacro.methods.pamacro.tuning import fit_tuned
from pamacro.model.settings import Penalties

RIDGE_RANGE = (0.01, 30)


def obstacles(study: Study) -> dict[str, str]:
    """The rows that cannot be told from their neighbours on this study, and why."""
    roles, found = set(study.cohort.roles.values()), {}
    if not {GENOTYPES, EXPOSURES} <= roles:
        found["ablation_no_gxe"] = "needs genotypes and exposures"
    if not {GENOTYPES, OMICS} & roles:
        found["ablation_separate"] = "needs genotypes or proteins"
    if not ({GENOTYPES, OMICS} <= roles and any(len(other) >= MIN_UNLABELLED for other in study.unlabelled)):
        found["pamacro"] = "too few unlabelled subjects have both genotypes and proteins"
    return found


def fit_variant(variant: str, study: Study, fold: Fold, search: Search) -> Fitted:
    if variant == "ablation_no_gxe":
        return fit_tuned(study, fold, search, interactions=False)
    if variant == "ablation_ridge":
        ridges = np.geomspace(*RIDGE_RANGE, len(search.grid)).tolist()
        search = replace(search, grid=[Penalties(imaging=0, imaging_ridge=ridge) for ridge in ridges])
    cohort, pathogenesis = study.cohort, variant not in ("ablation_ridge", "ablation_sparse")
    if variant == "ablation_joint" or not (cohort.scores.names and cohort.classes):
        return fit_tuned(Study(cohort), fold, search, pathogenesis=pathogenesis)
    tasks = [
        fit_tuned(Study(cohort.without(other)), fold, search, pathogenesis=pathogenesis)
        for other in ("diagnosis", "scores")
    ]
    parts = [task.predictor.coefficients for task in tasks]
    both = LinearPredictor({view: np.hstack([part[view] for part in parts]) for view in parts[0]})
    converged = all(task.diagnostics["converged"] for task in tasks)
    return Fitted(Preprocessing.fit(cohort.take(fold.train)), both, [], {"converged": converged})
