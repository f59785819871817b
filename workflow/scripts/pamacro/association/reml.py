"""Each trait's variance shares by restricted maximum likelihood.

Newton steps on the average information, with the traces estimated from seeded random probes, as in BOLT-REML
(Loh et al. 2015). With Dₖ = (effect k's covariance) − I, u = Py and σ² = yᵀu / df, twice the score is
uᵀDₖu / σ² − tr(PDₖ). With b probes, the estimates' variance is 1 + 1/b times that of exact REML.
"""

import numpy as np

from pamacro.association.kinship import WHOLE
from pamacro.association.mixed import Model, RandomEffects, batches, dot
from pamacro.features import Array

PROBES = 15
START, MAX_SHARE = 0.25, 0.95  # of the variance that the random effects take together
MAX_STEP = 0.3
SETTLED = 0.25  # the last step's length, in standard errors
MAX_ROUNDS = 30
TOLERANCE, ROUGH = 5e-3, 0.1  # of the solves behind the score and the information
MIN_DF = 10  # below which a trait is fitted by least squares


def fit_model(effects: RandomEffects, basis: Array, values: Array, probes: int = PROBES) -> Model:
    """The model of traits × subjects `values`."""
    shares, converged = np.zeros((len(values), len(effects.names))), np.ones(len(values), bool)
    model = Model(effects, basis, values, shares, converged)
    if effects.names:
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (probes, len(basis)))
        usable = np.flatnonzero((model.samples.df >= MIN_DF) & model.residuals.any(axis=1))
        for traits in (usable[batch] for batch in batches(len(usable), (1 + probes) * len(basis))):
            own = model.restricted(traits, model.samples.masks[traits])
            converged[traits] = _maximise(own, signs)
            model.shares[traits] = own.shares
    return model


def _maximise(model: Model, signs: Array) -> Array:
    """Sets the model's shares in place, and says which converged."""
    count, width, n = len(model), 1 + len(signs), signs.shape[1]
    vectors = np.hstack([model.residuals[:, None], np.broadcast_to(signs, (count, *signs.shape))])
    vectors = model.samples.project(vectors.reshape(-1, n), np.repeat(range(count), width)).reshape(
        count, -1, n
    )
    probed = _differences(model, vectors[:, 1:], np.arange(count))
    model.shares[:] = START / len(model.effects.names)
    solved, moving = vectors.copy(), np.arange(count)
    damping, last = np.ones(count), np.zeros_like(model.shares)
    for number in range(MAX_ROUNDS):
        start = solved[moving].reshape(-1, n) if number else None
        owners = np.repeat(moving, width)
        flat = model.solve(vectors[moving].reshape(-1, n), owners, WHOLE, TOLERANCE, start)
        solved[moving] = flat.reshape(-1, width, n)
        traces = dot(probed[:, moving], solved[moving, 1:]).mean(axis=2).T
        score, information = _derivatives(model, moving, solved[moving, 0], traces)
        step = _step(model.shares[moving], score, information)
        damping[moving] /= np.where(dot(step, last[moving]) < -0.5 * dot(last[moving], last[moving]), 2, 1)
        last[moving] = step = step * damping[moving, None]
        model.shares[moving] += step
        if not len(moving := moving[np.einsum("ti,tij,tj->t", step, information, step) > SETTLED**2]):
            break
    return ~np.isin(np.arange(count), moving)


def _differences(model: Model, vectors: Array, traits: Array) -> Array:
    """Effects × traits × vectors × subjects: Dₖv, freed of the basis."""
    flat, owners = vectors.reshape(-1, vectors.shape[-1]), np.repeat(traits, vectors.shape[1])
    products = model.effects.times(flat, np.full(len(flat), WHOLE))
    return np.array([model.samples.project(p - flat, owners).reshape(vectors.shape) for p in products])


def _derivatives(model: Model, traits: Array, sides: Array, traces: Array) -> tuple[Array, Array]:
    """The score and the average information of the shares, with σ² profiled out."""
    pushed = _differences(model, sides[:, None], traits)[:, :, 0]
    owners = np.tile(traits, len(pushed))
    pulled = model.solve(pushed.reshape(len(owners), -1), owners, WHOLE, ROUGH).reshape(pushed.shape)
    total, along = dot(model.residuals[traits], sides), dot(pushed, sides).T
    variance = total / model.samples.df[traits]
    inner = np.einsum("kti,lti->tkl", pushed, pulled)
    inner = (inner + inner.transpose(0, 2, 1)) / 2 - along[:, :, None] * along[:, None] / total[:, None, None]
    return (along / variance[:, None] - traces) / 2, inner / (2 * variance[:, None, None])


def _step(shares: Array, score: Array, information: Array) -> Array:
    """Towards the maximum of the quadratic model among allowed shares, by exact moves along their edges."""
    axes = np.eye(shares.shape[1])
    edges = [*axes, *(axes[:-1] - axes[1:])]
    step = np.zeros_like(shares)
    for edge in edges * (1 if len(edges) == 1 else 10):
        slope = (score - np.einsum("tij,tj->ti", information, step)) @ edge
        length = slope / np.maximum(information @ edge @ edge, 1e-6)
        at = shares + step
        room = at[:, edge.argmin()] if edge.sum() == 0 else MAX_SHARE - at.sum(axis=1)
        step += np.clip(length, -at[:, edge.argmax()], room)[:, None] * edge
    return step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / MAX_STEP, 1)
