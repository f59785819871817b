"""From p-values to q-values: the weights that imaging and pQTLs give, and the error rate over loci."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pamacro.association.tails import SMALLEST, log_p, z_of_log_p
from pamacro.biomarkers.linkage import Linkage
from pamacro.evaluation.multiplicity import q_values
from pamacro.features import Array

UNIFORM_SHARE = 0.2  # of a view's error rate, which every feature shares alike
PQTL_SHARE = 0.2
CAP = 1000  # on a guide's 1 / p, and on a priority
LISTED, MOST = 1000, 20_000  # candidates of a genome-wide view, for each claim
HOPEFUL = 0.5  # the q-value up to which a test is a candidate


@dataclass(frozen=True)
class Tests:
    """A view's rows, strongest first, and the number of tests that its error rate counts.

    A row is a feature's `index`, and a `column`: the exposure or protein of a pair, else 0.
    """

    rows: pd.DataFrame
    tested: int


def support(guide: Array, sign: Array | int) -> Array:
    """1 / the guide's one-sided p-value in that direction; 2 without a guide."""
    return 1 / np.maximum(ndtr(-np.nan_to_num(guide) * sign), 1 / CAP)


def total_support(guide: Array) -> float:
    return float((support(guide, 1) + support(guide, -1)).sum() / 2)


def priority(guide: Array, z: Array, mean_support: float, favoured: Array | None = None) -> Array:
    """Weights that average at most 1 over a view's features and both directions of effect."""
    sign = np.where(z < 0, -1, 1)
    own, share = support(guide, sign), PQTL_SHARE if favoured is not None and favoured.any() else 0
    weights = UNIFORM_SHARE + (1 - UNIFORM_SHARE - share) * own / mean_support
    if share and favoured is not None:  # each alike, but for its direction
        direction = 2 * own / (own + support(guide, -sign))
        weights += share * np.isfinite(z).sum() / favoured.sum() * favoured * direction
    return np.minimum(weights, CAP)


def strongest(logs: Array, tested: int, least: int = LISTED) -> Array:
    """The tests that could pass, by their weighted log p, and at least `least` of them."""
    order = np.flatnonzero(np.isfinite(logs))
    if len(order) > MOST:
        order = order[logs[order] <= np.partition(logs[order], MOST)[MOST]]
    order = order[np.argsort(logs[order], kind="stable")]
    return order[: max(least, np.count_nonzero(q_values(np.exp(logs[order]), tested) < HOPEFUL))]


def candidates(rows: pd.DataFrame, tested: int) -> Array:
    """Row numbers, for either claim."""
    disease = (rows["log_p"] - np.log(rows["priority"])).to_numpy()
    return np.union1d(strongest(disease, tested), strongest(log_p(rows["imaging_z"].to_numpy()), tested))


def with_q_values(rows: pd.DataFrame, tested: int, genome: Linkage | None = None) -> Tests:
    """Given the `genome`, linked SNPs form a locus, which counts as one discovery while each is a test.

    A q-value is never below the p-value: a weight cannot pass a feature that shows nothing itself.
    """
    rows = rows[rows["log_p"].notna()].reset_index(drop=True)
    pairs = rows[["index", "column"]].to_numpy()
    claims = {"": (rows["log_p"].to_numpy(), rows["priority"].to_numpy())}
    if "imaging_z" in rows:
        claims["imaging_"] = (log_p(rows["imaging_z"].to_numpy()), np.ones(len(rows)))
    for claim, (logs, weights) in claims.items():
        p, weighted, lead = np.maximum(np.exp(logs), SMALLEST), logs - np.log(weights), np.arange(len(rows))
        if genome and np.isfinite(logs).any():
            lead = genome.leads(pairs, z_of_log_p(np.nan_to_num(weighted)))
        leading, q = (lead == np.arange(len(rows))) & np.isfinite(logs), np.full(len(rows), np.nan)
        q[leading] = np.maximum(q_values(np.exp(weighted[leading]), tested), p[leading])
        rows[f"{claim}p_value"], rows[f"{claim}q_value"] = p, q[lead]
        rows[f"{claim}lead"], rows[f"{claim}locus"], rows[f"{claim}weighted"] = (
            leading,
            pairs[lead, 0],
            weighted,
        )
    order = np.lexsort((rows["log_p"].round(6), rows["q_value"], ~rows["lead"]))
    return Tests(rows.iloc[order].reset_index(drop=True), tested)
