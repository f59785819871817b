"""The fit's weights, the tests and the resamples, joined into ranked and named tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pamacro.biomarkers.evidence import Evidence, Tests, chunks
from pamacro.biomarkers.selections import component, feature_columns, selections
from pamacro.biomarkers.tails import standard_residuals
from pamacro.methods.fitted import Weights

VIEWS = ("snp", "protein", "imaging", "gxe")
GENETIC = ("snp", "gxe")
FEATURE, LOCUS = ["index", "column"], ["locus", "column"]
LISTED_LOCI = 200  # beyond those that pass or have a weight
PLACE = ["chromosome", "position", "counted_allele"]
BIOMARKER_COLUMNS = [
    "view", "feature", "exposure", "rank", "weight", "loading", "stability", "q_value", "p_value", "z",
    "priority", "evidence", "lead", "locus", "locus_stability", *PLACE, "index",
]  # fmt: skip
PAIR_COLUMNS = [
    "rank", "snp", "protein", *PLACE, "correlation", "p_value", "q_value", "evidence", "snp_weight",
    "protein_weight", "stability", "snp_disease_q", "protein_disease_q",
]  # fmt: skip


@dataclass(frozen=True)
class Ranking:
    evidence: Evidence
    fit: Sequence[Weights]  # of the fit on all subjects
    refits: Sequence[Sequence[Weights]]
    fdr: float

    def tests(self) -> dict[str, Tests]:
        """By view, and `pair`. Whatever a fit selected, and the lead SNP of each pair, gets a row."""
        fits = [self.fit, *self.refits]
        snps, products = (selections(fits, "pathway", view)[FEATURE].to_numpy() for view in GENETIC)
        pairs = self.evidence.pairs
        leads = pairs.rows["locus"].to_numpy()
        return {
            "snp": self.evidence.snps(np.vstack([snps, np.c_[leads, 0 * leads]])),
            "protein": self.evidence.proteins,
            "imaging": self.evidence.regions,
            "gxe": self.evidence.interactions(products),
            "pair": pairs,
        }

    def biomarkers(self, tests: dict[str, Tests]) -> pd.DataFrame:
        parts = [self.view(view, tests[view].rows) for view in VIEWS if len(tests[view].rows)]
        table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
        return table.reindex(columns=BIOMARKER_COLUMNS).astype({"position": "Int64"})

    def view(self, view: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Regions go by loading. Elsewhere what passes comes first, and in each part the pathway term leads.

        Each of those four tiers goes by p-value, and the lead SNPs of all loci precede their other members.
        """
        weights = selections([self.fit], "pathway", view).drop(columns="fit")
        rows = rows.merge(weights, "left", FEATURE).fillna({"weight": 0.0})
        chosen = selections(self.refits, "pathway", view).merge(rows[[*FEATURE, "locus"]], on=FEATURE)
        rows = rows.assign(
            view=view,
            stability=self._frequency(chosen, rows, FEATURE),
            locus_stability=self._frequency(chosen, rows, LOCUS),
            passes=rows["q_value"] <= self.fdr,
            selected=rows["weight"].ne(0).groupby([rows[key] for key in LOCUS]).transform("any"),
        )
        rows["tier"] = 2 * rows["passes"] + rows["selected"]
        rows = rows.sort_values(["lead", "tier", "strength"], ascending=False, kind="stable")
        if view in GENETIC:
            rows = rows[(rows["tier"] > 0) | (rows.groupby(LOCUS, sort=False).ngroup() < LISTED_LOCI)]
        rows = rows.assign(loading=self._loadings(view, rows), evidence=self._labels(rows))
        if view == "imaging":
            rows = rows.sort_values("loading", key=np.abs, ascending=False, kind="stable")
        return self._named(view, rows.assign(rank=np.arange(1, len(rows) + 1)))

    def pairs(self, tests: dict[str, Tests]) -> pd.DataFrame:
        """One row per locus and protein, strongest first."""
        cohort, members = self.evidence.cohort, tests["pair"].rows
        rows = members[members["lead"]].sort_values("strength", ascending=False, kind="stable")
        rows = rows.head(max(LISTED_LOCI, (rows["q_value"] <= self.fdr).sum()))
        snps, proteins = (
            selections(self.refits, "pqtl", view)[["fit", "index"]] for view in ("snp", "protein")
        )
        both = snps.merge(members, on="index").merge(proteins.rename(columns={"index": "column"}))
        table = rows.assign(
            rank=np.arange(1, len(rows) + 1),
            protein=np.array(self.evidence.measured.names)[rows["column"]],
            evidence=self._labels(rows),
            stability=self._frequency(both, rows, LOCUS),
            **cohort.describe("snp", rows["index"].to_numpy()),
        ).rename(columns={"feature": "snp"})
        for view, key in (("snp", "index"), ("protein", "column")):
            weights = selections([self.fit], "pqtl", view).set_index("index")["weight"]
            table[f"{view}_weight"] = rows[key].map(weights).fillna(0.0)
            table[f"{view}_disease_q"] = rows[key].map(tests[view].rows.set_index("index")["q_value"])
        return table[PAIR_COLUMNS].reset_index(drop=True)

    def _labels(self, rows: pd.DataFrame) -> pd.Series:
        return (rows["q_value"] <= self.fdr).map({True: "passes", False: "exploratory"})

    def _frequency(self, chosen: pd.DataFrame, rows: pd.DataFrame, keys: list[str]) -> pd.Series:
        counts = chosen.groupby(keys)["fit"].nunique()
        return rows[keys].join(counts, on=keys)["fit"].fillna(0) / (len(self.refits) or np.nan)

    def _loadings(self, view: str, rows: pd.DataFrame) -> np.ndarray:
        """Correlations with the pathway's imaging component, or, if that is empty, with the imaging score."""
        design = self.evidence.design
        basis, atrophy = design.exposure_basis, component(design, self.fit, "pathway", "imaging")
        atrophy = standard_residuals(atrophy if atrophy.any() else self.evidence.phenotypes.seen, basis)
        parts = (feature_columns(design, view, rows.iloc[part]) for part in chunks(len(rows)))
        return np.concatenate([atrophy @ standard_residuals(part, basis) / len(basis) for part in parts])

    def _named(self, view: str, rows: pd.DataFrame) -> pd.DataFrame:
        cohort = self.evidence.cohort
        rows = rows.assign(**cohort.describe(view, rows[FEATURE if view == "gxe" else "index"].to_numpy()))
        if view not in GENETIC:
            return rows.drop(columns=["locus", "locus_stability"])
        return rows.assign(locus=cohort.variants.id[rows["locus"]])
