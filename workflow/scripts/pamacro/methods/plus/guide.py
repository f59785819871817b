"""The features that `pamacro_plus` may use, and the prior by which the pathway term favours some."""

from dataclasses import dataclass

import numpy as np

from pamacro.data.preprocessing import Design
from pamacro.data.views import EXPOSURES, IMAGING, OMICS
from pamacro.features import Array
from pamacro.methods.fitted import Weights
from pamacro.methods.nested import NO_PAIRS, by_view, screen_snps, view_columns

SCREENED = 300  # SNPs, and as many features of each omics view, that may have an effect of their own
POLYGENIC_SNPS = 5000  # evenly spaced
GUIDED_SHARE = 0.5  # of the prior on single effects, which goes to the pathway term's features


@dataclass(frozen=True)
class Features:
    """All views side by side in `columns`. `dense` and `single` are positions among them."""

    snps: Array
    pairs: Array
    columns: Array
    views: dict[str, Array]  # each view's share of the columns
    dense: dict[str, Array]
    single: Array
    prior: Array  # of the single effects


def choose_features(design: Design, targets: Array, pathway: list[Weights], threads: int) -> Features:
    guides = {weights.view: weights for weights in pathway if design.roles.get(weights.view) != IMAGING}
    spaced, screened = design.snps.spaced(POLYGENIC_SNPS), screen_snps(design, targets, SCREENED, threads)
    snps = np.unique(
        np.concatenate([screened, spaced, guides["snp"].features if "snp" in guides else spaced[:0]])
    )
    pairs = guides["gxe"].features if "gxe" in guides else NO_PAIRS
    views = {**view_columns(design, snps), "gxe": design.columns("gxe", pairs)}
    at = by_view(np.arange(sum(columns.shape[1] for columns in views.values())), views)

    # Every view has an equal share of the prior, which screening does not raise: it stays 1 / all features.
    eligible = [(at["snp"][np.searchsorted(snps, screened)], int(np.count_nonzero(design.snps.scale)))]
    for view, values in design.views.items():
        strongest = np.argsort(-np.abs(np.nan_to_num(targets).T @ values).max(axis=0), kind="stable")
        eligible.append(
            (at[view][strongest[: SCREENED if design.roles[view] == OMICS else None]], len(at[view]))
        )
    plain, guided = np.zeros((2, sum(map(len, at.values()))))
    for positions, among in eligible:
        plain[positions] = 1 / max(among, 1) / sum(count > 0 for _, count in eligible)
    for view, weights in guides.items():
        rows = np.searchsorted(snps, weights.features) if view == "snp" else weights.features
        guided[at[view] if view == "gxe" else at[view][rows]] = np.abs(weights.values)
    prior = (1 - GUIDED_SHARE) * plain + GUIDED_SHARE * guided / guided.sum() if guided.any() else plain
    dense = {view: at[view] for role in (IMAGING, EXPOSURES, OMICS) for view in design.of_role(role)}
    dense["snp"] = at["snp"][np.searchsorted(snps, spaced)]
    columns = np.hstack([*views.values()])
    views = {view: part.T for view, part in by_view(columns.T, views).items()}
    return Features(snps, pairs, columns, views, dense, np.flatnonzero(prior), prior[prior > 0])
