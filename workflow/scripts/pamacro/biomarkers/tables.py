"""The tests as ranked and named tables, alone or beside what a fit selected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pamacro.biomarkers.rates import Tests
from pamacro.data.cohort import Cohort
from pamacro.features import Array

GENETIC = ("snp", "gxe")
FEATURE, LOCUS = ["index", "column"], ["locus", "column"]
LISTED_LOCI = 200  # in a table, beyond those that pass or have a weight
PLACE = ["chromosome", "position", "counted_allele"]
FIT_COLUMNS = ["weight", "weight_rank", "loading", "stability", "locus_stability"]
BIOMARKER_COLUMNS = [
    "view", "feature", "exposure", "rank", "weight", "loading", "stability", "q_value", "p_value", "z",
    "priority", "evidence", "lead", "locus", "locus_stability", *PLACE, "index", "n", "outcome",
    "imaging_q_value", "imaging_p_value", "imaging_z", "imaging_evidence", "imaging_lead", "weight_rank",
]  # fmt: skip
PAIR_COLUMNS = [
    "rank", "snp", "protein", *PLACE, "correlation", "p_value", "q_value", "evidence", "snp_weight",
    "protein_weight", "stability", "snp_disease_q", "protein_disease_q", "view", "effect",
    "standard_error", "n",
]  # fmt: skip


def describe(cohort: Cohort, view: str, pairs: Array) -> dict[str, Array]:
    return cohort.describe(view, pairs if view == "gxe" else pairs[:, 0])


def listed(rows: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """The best loci of a genome-wide view, and any that passes either claim or holds a weight."""
    notable = (rows["q_value"] <= fdr) | (rows.groupby(LOCUS, sort=False).ngroup() < LISTED_LOCI)
    if "imaging_lead" in rows:
        notable |= rows["imaging_lead"] & (rows["imaging_q_value"] <= fdr)
    if "weight" in rows:
        notable |= rows["weight"] != 0
    return rows[notable.groupby([rows[key] for key in LOCUS]).transform("any")]


def _verdicts(q_values: pd.Series, fdr: float) -> pd.Series:
    return (q_values <= fdr).map({True: "passes", False: "exploratory"}).where(q_values.notna())


@dataclass(frozen=True)
class Findings:
    """All that later jobs need of the tests. It holds no genotypes."""

    views: dict[str, Tests]
    pairs: dict[str, Tests]  # by omics view
    basis: Array  # the fixed effects
    pattern: Array | None
    locus_kb: float
    fdr: float

    def biomarkers(self, cohort: Cohort) -> pd.DataFrame:
        """By q-value, then by p-value. The lead SNPs of all loci precede their other members."""
        parts = []
        for view, tests in self.views.items():
            rows = listed(tests.rows, self.fdr) if view in GENETIC else tests.rows
            rows = rows.assign(
                view=view,
                rank=np.arange(1, len(rows) + 1),
                evidence=_verdicts(rows["q_value"], self.fdr),
                imaging_evidence=_verdicts(rows["imaging_q_value"], self.fdr),
                locus=cohort.variants.id[rows["locus"]] if view in GENETIC else None,
                outcome=rows["outcome"].astype(object),
                **describe(cohort, view, rows[FEATURE].to_numpy()),
            )
            parts += [rows] * bool(len(rows))
        table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
        counts = dict.fromkeys(("position", "n", "weight_rank"), "Int64")
        return table.reindex(columns=BIOMARKER_COLUMNS).astype(counts)

    def snp_protein_pairs(self, cohort: Cohort) -> pd.DataFrame:
        """One row per locus and feature, strongest first within each omics view."""
        parts = []
        for view, tests in self.pairs.items():
            rows = listed(tests.rows[tests.rows["lead"]], self.fdr)
            snp_q, own_q = (self.views[name].rows.set_index("index")["q_value"] for name in ("snp", view))
            rows = rows.assign(
                view=view,
                rank=np.arange(1, len(rows) + 1),
                protein=cohort.describe(view, rows["column"].to_numpy())["feature"],
                evidence=_verdicts(rows["q_value"], self.fdr),
                snp_disease_q=rows["index"].map(snp_q),
                protein_disease_q=rows["column"].map(own_q),
                **cohort.describe("snp", rows["index"].to_numpy()),
            )
            parts += [rows.rename(columns={"feature": "snp"})] * bool(len(rows))
        return (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).reindex(
            columns=PAIR_COLUMNS
        )
