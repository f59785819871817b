"""How much of the planted truth the `pathway` term ranks first."""

from collections import defaultdict
from typing import Any

import numpy as np

from pamacro.methods.fitted import Weights
from pamacro.simulation.cohort import Simulated
from pamacro.simulation.genome import BLOCK


def recovery(simulated: Simulated, weights: list[Weights]) -> dict[str, Any]:
    """Per view, the share of the k planted features among the top k; and whether a decoy leads a view.

    The SNPs of one simulated LD block count as one locus, and their absolute weights add up.
    """
    exposures, found = simulated.study.cohort.views["exposure"].names, {"decoy_leads": False}

    def unit(view: str, index: int, exposure: str) -> tuple[int, str]:
        return (index if view == "protein" else index // BLOCK, exposure)

    def planted(view: str, *roles: str) -> set[tuple[int, str]]:
        return {
            unit(view, row["index"], row["exposure"])
            for role in roles
            for row in simulated.planted(view, role)
        }

    shares = {}
    for term in (w for w in weights if w.term == "pathway" and w.view != "imaging"):
        sizes: dict[tuple[int, str], float] = defaultdict(float)
        for (index, *exposure), value in zip(np.c_[term.features], term.values, strict=True):
            sizes[unit(term.view, index, exposures[exposure[0]] if exposure else "")] += abs(value)
        ranked, truth = sorted(sizes, key=lambda key: -sizes[key]), planted(term.view, "disease")
        shares[term.view] = len(truth.intersection(ranked[: len(truth)])) / len(truth)
        found["decoy_leads"] |= bool(
            planted(term.view, "decoy_pqtl", "decoy_factor").intersection(ranked[:1])
        )
    return shares | found
