"""Pa-MACRO at given penalties: the solver's result as a predictor, weights and diagnostics."""

from dataclasses import asdict

import numpy as np

from pamacro.data.preprocessing import Training
from pamacro.data.views import IMAGING, OMICS
from pamacro.methods.fitted import Fitted, LinearPredictor, Weights
from pamacro.methods.nested import by_view
from pamacro.model.blocks import Fit, WorkingSets
from pamacro.model.problem import PATHWAY, Problem
from pamacro.model.settings import DEFAULT_PENALTIES, DEFAULT_SETTINGS, Penalties, Settings
from pamacro.model.solver import solve


def fit_pamacro(
    training: Training,
    penalties: Penalties = DEFAULT_PENALTIES,
    settings: Settings = DEFAULT_SETTINGS,
    threads: int = 1,
) -> Fitted:
    problem = Problem(training.design, training.unlabelled, settings)
    [fit] = solve(problem, [penalties], threads)
    sets = WorkingSets(problem, fit)
    variances = {
        f"variance_{term}_{view}": float(np.mean(sets.blocks[view].scores[k] ** 2))
        for term in (PATHWAY, *problem.pqtl_terms)
        for view, k, _ in sets.terms.get(term, ())
    }
    empty = [
        term
        for term in (PATHWAY, *problem.pqtl_terms)
        if term in sets.terms
        and not any(fit.blocks[view].values[k].any() for view, k, _ in sets.terms[term] if view != "imaging")
    ]
    diagnostics = {
        "converged": fit.status == "converged",
        "status": fit.status,
        "residual": fit.residual,
        "objective": sets.objective(),
        "iterations": fit.iterations,
        "empty_terms": ", ".join(empty),
        **variances,
        **asdict(penalties),
    }
    trace = [dict(zip(("iteration", "objective", "residual"), row, strict=True)) for row in fit.trace]
    weights = _weights(sets, fit)
    return Fitted(training.preprocessing, predictor_of(problem, fit), weights, diagnostics, trace=trace)


def predictor_of(problem: Problem, fit: Fit) -> LinearPredictor:
    """W₂ and W₃."""
    design = problem.design
    coefficients = fit.blocks["imaging"].on(np.arange(problem.predictors.shape[1]))[-len(design.terms) :].T
    return LinearPredictor(by_view(coefficients, {"covariate": design.basis, **design.of_role(IMAGING)}))


def _weights(sets: WorkingSets, fit: Fit) -> list[Weights]:
    """Signed so that Yw₁ rises with severity, and the largest protein weight of terms 2 and 3 is positive."""
    problem, signs = sets.problem, {}
    if PATHWAY in sets.terms:
        signs[PATHWAY] = np.sign(sets.blocks["imaging"].scores[0] @ problem.severity)
    for k, term in enumerate(problem.pqtl_terms, 1):
        signs[term] = np.sign(max(fit.blocks["protein"].values[k], key=abs, default=1))
    weights, design = [], problem.design
    tables = {"protein": design.of_role(OMICS), "imaging": design.of_role(IMAGING)}
    for name, block in fit.blocks.items():
        terms = [column.term for column in problem.columns[name] if column.term in signs]
        features = block.features - problem.free * (name == "imaging")
        for term, values in zip(terms + design.terms * (name == "imaging"), block.values, strict=True):
            first, values = 0, values * (signs.get(term) or 1)
            sizes = {view: columns.shape[1] for view, columns in tables.get(name, {}).items()}
            for view, size in (sizes or {name: problem.sizes[name]}).items():
                kept = (values != 0) & (features >= first) & (features < first + size)
                chosen = problem.pairs(features[kept]) if view == "gxe" else features[kept] - first
                weights.append(Weights(view, term, chosen, values[kept]))
                first += size
    return weights
