"""Causal mediation (Imai, Keele and Tingley 2010): SNP → mediator → outcome, with a percentile bootstrap.

The mediator is linear in the dosage and the covariates. Effects compare one copy of the counted allele with
none. They are causal only if nothing unmeasured drives both the mediator and the outcome.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import ndtr

from pamacro.data.cohort import Cohort
from pamacro.data.views import IMAGING, OMICS
from pamacro.errors import InputError
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Array
from pamacro.followup.selection import Feature, Selection, everything, find, labels, of_role
from pamacro.followup.status import NOT_APPLICABLE, Statuses
from pamacro.followup.weighted import OrderedProbit, least_squares

EFFECTS = ("a", "b", "indirect", "direct", "total")
COLUMNS = (
    "snp", "counted_allele", "mediator_view", "mediator", "outcome_view", "outcome", "outcome_class", "model",
    "evidence", "after_selection", "n", "resamples",
    *(effect + suffix for effect in EFFECTS for suffix in ("", "_low", "_high", "_p")),
    "indirect_q", "proportion", "note",
)  # fmt: skip
BATCH = 100  # resamples held at once
MIN_GROUPS = 10
MIN_USABLE = 0.9  # of the resamples

Triple = tuple[Feature, Feature, Feature]  # SNP, mediator, outcome
Estimator = Callable[[Array], Array]  # from weights to resamples × outcome classes × EFFECTS


@dataclass(frozen=True)
class Sample:
    """The subjects who have all three values. The mediator is standardised."""

    dosage: Array
    mediator: Array
    covariates: Array  # centred and whitened, without a constant
    group: Array  # 0, 1, …

    def design(self, *columns: Array) -> Array:
        return np.column_stack([*columns, self.covariates, np.ones(len(self.dosage))])


def linear_effects(sample: Sample, outcome: Array, weights: Array) -> Array:
    a = least_squares(sample.design(sample.dosage), sample.mediator, weights)[0][:, 0]
    direct, b = least_squares(sample.design(sample.dosage, sample.mediator), outcome, weights)[0][:, :2].T
    return np.column_stack([a, b, a * b, direct, a * b + direct])[:, None, :]


def probit_effects(sample: Sample, model: OrderedProbit, weights: Array) -> Array:
    """Changes in each class's probability, averaged over the subjects' covariates.

    The mediator's normal noise integrates out exactly: E Φ(t − bε) = Φ(t / √(1 + b² var ε)). The indirect
    and direct effects are each the mean of their values at no copy and at one, so they sum to the total.
    """
    path, variance = least_squares(sample.design(sample.dosage), sample.mediator, weights)
    thresholds, slopes = model.fit(weights)
    a, direct, b = path[:, 0], slopes[:, 0], slopes[:, 1]
    shares = weights / weights.sum(axis=1, keepdims=True)
    covariates = sample.covariates
    if not covariates.size:  # all subjects are alike, so one stands for them
        covariates, shares = covariates[:1], np.ones((len(weights), 1))
    baseline = (slopes[:, 2:] + b[:, None] * path[:, 1:-1]) @ covariates.T + (b * path[:, -1])[:, None]
    scale = np.sqrt(1 + b**2 * variance)[:, None]

    def probabilities(shift: Array) -> Array:
        latent = baseline + shift[:, None]
        below = [(shares * ndtr((cut[:, None] - latent) / scale)).sum(axis=1) for cut in thresholds.T]
        return np.diff(np.column_stack(below), prepend=0, append=1)

    neither, mediated, unmediated, both = map(probabilities, (0 * a, a * b, direct, a * b + direct))
    indirect, total = (mediated - neither + both - unmediated) / 2, both - neither
    return np.stack(np.broadcast_arrays(a[:, None], b[:, None], indirect, total - indirect, total), axis=-1)


def resample_weights(group: Array, resamples: int, seed: int) -> Iterator[Array]:
    """Batches of resamples × subjects: how often each subject's group is drawn."""
    rng, groups = np.random.default_rng(seed), group.max() + 1
    for start in range(0, resamples, BATCH):
        size = min(BATCH, resamples - start)
        drawn = rng.integers(groups, size=(size, groups)) + groups * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(size, groups)[:, group].astype(float)


def bootstrap(sample: Sample, estimator: Estimator, resamples: int, seed: int) -> list[dict[str, Any]]:
    """For each class of the outcome, the effects with their 95% intervals and two-sided p-values."""
    estimates = estimator(np.ones((1, len(sample.group))))[0]
    if np.isnan(estimates).any():
        return [{"note": "no estimate: the predictors separate the classes perfectly"}] * len(estimates)
    rows: list[dict[str, Any]] = [dict(zip(EFFECTS, effects, strict=True)) for effects in estimates]
    if sample.group.max() + 1 < MIN_GROUPS:
        return [row | {"note": f"no intervals: fewer than {MIN_GROUPS} groups to resample"} for row in rows]
    batches = []
    for weights in resample_weights(sample.group, resamples, seed):
        varies = (weights @ sample.dosage**2) * weights.sum(axis=1) - (weights @ sample.dosage) ** 2 > 1e-6
        batches.append(estimator(weights)[varies])
    draws = np.concatenate(batches)
    draws = draws[~np.isnan(draws).any(axis=(1, 2))]
    if len(draws) < MIN_USABLE * resamples:
        note = "no intervals: too many resamples lack the allele or a class, or separate the classes"
        return [row | {"resamples": len(draws), "note": note} for row in rows]
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    tail = np.minimum((draws <= 0).sum(axis=0), (draws >= 0).sum(axis=0))
    summaries = {"low": low, "high": high, "p": np.minimum(2 * (tail + 1) / (len(draws) + 1), 1)}
    for k, row in enumerate(rows):
        for suffix, values in summaries.items():
            row |= {f"{effect}_{suffix}": value for effect, value in zip(EFFECTS, values[k], strict=True)}
        row["resamples"] = len(draws)
        if row["total_low"] * row["total_high"] > 0:  # else the ratio can be anything
            row["proportion"] = row["indirect"] / row["total"]
    return rows


def mediate(cohort: Cohort, basis: Array, path: Triple, resamples: int, seed: int) -> list[dict[str, Any]]:
    values = np.array([feature.values(cohort) for feature in path])
    known = ~np.isnan(values).any(axis=0)
    (dosage, mediator, outcome), n = values[:, known], int(known.sum())
    if n < basis.shape[1] + 5 or not np.ptp(values[:, known], axis=1).all():
        return [{"n": n, "note": "no estimate: too few subjects have all three values, or one is constant"}]
    covariates = basis[known, 1:] - basis[known, 1:].mean(axis=0)
    covariates = covariates[:, covariates.std(axis=0) > 1e-8]
    sample = Sample(
        dosage,
        (mediator - mediator.mean()) / mediator.std(ddof=1),
        orth(covariates, 1e-8) * np.sqrt(n) if covariates.size else covariates,
        np.unique(cohort.groups[known], return_inverse=True)[1],
    )
    design = sample.design(dosage, sample.mediator)
    if np.linalg.matrix_rank(design, 1e-6) < design.shape[1]:
        return [{"n": n, "note": "no estimate: the SNP, the mediator and the covariates are collinear"}]
    if path[2].view != "diagnosis":
        estimator = partial(linear_effects, sample, (outcome - outcome.mean()) / outcome.std(ddof=1))
        return [bootstrap(sample, estimator, resamples, seed)[0] | {"n": n, "model": "linear"}]

    def probit(classes: Array) -> list[dict[str, Any]]:
        model = OrderedProbit(design[:, :-1], classes)
        return bootstrap(sample, partial(probit_effects, sample, model), resamples, seed)

    present, classes = np.unique(outcome.astype(int), return_inverse=True)
    ordered = cohort.ordered and len(present) > 2
    if ordered or len(present) == 2:
        rows = probit(classes)
    else:  # with no stated order, each class against the rest
        rows = [probit((classes == k).astype(int))[1] for k in range(len(present))]
    shared = {"n": n, "model": "ordered probit" if ordered else "probit"}
    return [row | shared | {"outcome_class": cohort.classes[k]} for row, k in zip(rows, present, strict=True)]


def choose_paths(
    cohort: Cohort, selection: Selection, options: dict[str, Any], statuses: Statuses | None
) -> list[Triple]:
    """The named paths, then those of the top features. With `statuses`, an absent name is only recorded."""
    paths, top, mediators = [], options["top"], [*cohort.of_role(IMAGING), *cohort.of_role(OMICS)]
    for path in options["paths"]:
        if path["mediator"] == path["outcome"]:
            raise InputError(f"followup.mediation.paths: {path['outcome']!r} cannot mediate its own effect.")
        snp = find(cohort, path["snp"], "snp")
        try:
            mediator = find(cohort, path["mediator"], *mediators)
            paths.append((snp, mediator, find(cohort, path["outcome"], "score", "diagnosis", *mediators)))
        except InputError as error:
            if statuses is None:
                raise
            statuses.add("selection", NOT_APPLICABLE, str(error), feature=snp.name)
    first = {
        view: [feature for rank, feature in enumerate(features) if rank < top or feature.evidence == "named"]
        for view, features in selection.items()
    }
    outcomes = everything(cohort, "diagnosis") + everything(cohort, "score")
    return list(
        dict.fromkeys([*paths, *product(first["snp"], of_role(cohort, first, IMAGING, OMICS), outcomes)])
    )


def mediation_table(
    cohort: Cohort, basis: Array, paths: Iterable[Triple], resamples: int, seed: int
) -> pd.DataFrame:
    """`basis` is a constant and the covariates. A path's numbers do not depend on the others, but for q."""
    rows = []
    for snp, mediator, outcome in paths:
        names = {"snp": snp.name, "counted_allele": cohort.variants.counted[snp.index]}
        names |= {"mediator_view": mediator.view, "mediator": mediator.name}
        names |= {"outcome_view": outcome.view, "outcome": outcome.name, **labels(snp, mediator)}
        rows += [names | row for row in mediate(cohort, basis, (snp, mediator, outcome), resamples, seed)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    # Two classes mirror each other, but repeating every test of a family leaves its q-values as they are.
    families = table.groupby(["outcome_view", "outcome"])["indirect_p"]
    return table.assign(indirect_q=families.transform(q_values))
