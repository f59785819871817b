"""Effects on each outcome: of the listed features with their intervals, and of every SNP in GWAS-SSF."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from pamacro.association.exact import Associations
from pamacro.association.odds import classes_per_log_odds
from pamacro.association.tails import p_values
from pamacro.biomarkers.discovery import Discovery
from pamacro.biomarkers.tables import FEATURE, GENETIC, describe, listed

COLUMNS = [
    "view", "feature", "exposure", "outcome", "effect", "standard_error", "ci_low", "ci_high", "p_value", "n",
    "measure", "per", "direction", "counted_allele", "note",
]  # fmt: skip
PER = {"snp": "allele", "gxe": "allele and SD or step of the exposure"}
SSF_CHROMOSOMES = {"X": "23", "XY": "23", "Y": "24", "MT": "25"}


def _estimates(found: Associations, odds: bool) -> dict[str, np.ndarray]:
    """An odds ratio's standard error is that of its logarithm."""
    margin = found.standard_error * (ndtri(0.975) if odds else stdtrit(np.maximum(found.df, 1), 0.975))
    with np.errstate(over="ignore"):
        effect, low, high = (
            np.exp(b) if odds else b for b in (found.effect + k * margin for k in (0, -1, 1))
        )
    estimates = {"effect": effect, "standard_error": found.standard_error, "ci_low": low, "ci_high": high}
    return estimates | {"p_value": p_values(found.z), "n": found.n}


def effects_table(discovery: Discovery, fdr: float) -> pd.DataFrame:
    """In each view's order. Of SNPs and interactions, the listed leads and the members of passing loci.

    The index is each feature's own in its view.
    """
    parts = []
    for view, found in discovery.views.items():
        rows = listed(found.tests.rows, fdr) if view in GENETIC else found.tests.rows
        pairs = rows.loc[rows["lead"] | rows["imaging_lead"] | (rows["q_value"] <= fdr), FEATURE].to_numpy()
        named, own = describe(discovery.cohort, view, pairs) | {"view": view, "per": PER.get(view, "SD")}, []
        for number, outcome in enumerate(discovery.outcomes.reported):
            table = pd.DataFrame(named | _estimates(found.effects(pairs, number), outcome.odds))
            table["note"] = np.select(
                [table["p_value"].isna(), table["effect"].isna()],
                ["not tested: too few subjects, or no variation", "no finite odds ratio"],
                "",
            )
            measure = "odds_ratio" if outcome.odds else "difference"
            own.append(table.assign(outcome=outcome.name, measure=measure, direction=outcome.meaning))
        table = pd.concat(own).sort_index(kind="stable")
        parts.append(table.set_axis(pairs[table.index, 0]))
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=COLUMNS)


def summary_statistics(discovery: Discovery, effects: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each outcome's tested SNPs. An odds ratio is that of `effects`, else one step from the null model."""
    if not discovery.genetic:
        return
    scan, variants = discovery.snps, discovery.cohort.variants
    ids = pd.Series(variants.id)
    places = {
        "chromosome": pd.Series(variants.chromosome).replace(SSF_CHROMOSOMES),
        "base_pair_location": variants.position,
        "effect_allele": np.char.upper(variants.counted),
        "other_allele": np.char.upper(variants.other),
    }
    names = {"rsid": ids.where(ids.str.fullmatch(r"rs\d+")), "snp": ids}
    for number, outcome in enumerate(discovery.outcomes.reported):
        found = scan.found[number]
        slope = classes_per_log_odds(scan.model, number) if outcome.odds else 1
        found = Associations(found.effect / slope, found.standard_error / slope, found.z, found.n, found.df)
        table = pd.DataFrame(_estimates(found, outcome.odds))
        table.update(
            effects[(effects["view"] == "snp") & (effects["outcome"] == outcome.name)][table.columns]
        )
        columns = {
            "odds_ratio" if outcome.odds else "beta": table["effect"],
            "standard_error": table["standard_error"],
            "effect_allele_frequency": scan.frequency[number],
            "p_value": table["p_value"],
            "ci_upper": table["ci_high"],
            "ci_lower": table["ci_low"],
        }
        yield outcome.name, pd.DataFrame(places | columns | names | {"n": found.n})[np.isfinite(found.z)]
