"""Pa-MACRO's weights, loadings and selection frequencies, set beside the tests. They change no q-value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pamacro.association.mixed import batches
from pamacro.association.tails import z_of_log_p
from pamacro.biomarkers.linkage import Linkage
from pamacro.biomarkers.selections import component, feature_columns, selections
from pamacro.biomarkers.tables import FEATURE, GENETIC, LOCUS, Findings
from pamacro.data.preprocessing import Design, standard_residuals
from pamacro.data.views import IMAGING
from pamacro.features import Array
from pamacro.methods.fitted import Weights


@dataclass(frozen=True)
class Selected:
    design: Design
    linkage: Linkage
    fit: Sequence[Weights]  # on all subjects
    refits: Sequence[Sequence[Weights]]

    def beside(self, findings: Findings) -> Findings:
        atrophy = component(self.design, self.fit, "pathway", *self.design.of_role(IMAGING))
        if not atrophy.any() and findings.pattern is not None:
            atrophy = np.nan_to_num(findings.pattern)
        return replace(
            findings,
            views={v: replace(t, rows=self._view(v, t.rows, atrophy)) for v, t in findings.views.items()},
            pairs={v: replace(t, rows=self._pairs(v, t.rows)) for v, t in findings.pairs.items()},
        )

    def _view(self, view: str, rows: pd.DataFrame, atrophy: Array) -> pd.DataFrame:
        weights, chosen = (selections(fits, "pathway", view) for fits in ([self.fit], self.refits))
        if view in GENETIC:
            rows = self._including(rows, weights)
        rows = rows.merge(weights.drop(columns="fit"), "left", FEATURE).fillna({"weight": 0.0})
        chosen, basis = chosen.merge(rows[[*FEATURE, "locus"]], on=FEATURE), self.design.exposure_basis
        columns = (feature_columns(self.design, view, rows.iloc[b]) for b in batches(len(rows), len(basis)))
        loadings = [standard_residuals(atrophy, basis) @ standard_residuals(part, basis) for part in columns]
        return rows.assign(
            weight_rank=rows["weight"].abs().where(rows["weight"] != 0).rank(method="first", ascending=False),
            loading=np.concatenate([[], *loadings]) / len(basis) if atrophy.any() else np.nan,
            stability=self._frequency(chosen, rows, FEATURE),
            locus_stability=self._frequency(chosen, rows, LOCUS) if view in GENETIC else np.nan,
        )

    def _pairs(self, view: str, rows: pd.DataFrame) -> pd.DataFrame:
        snps, features = (selections(self.refits, "pqtl", name)[["fit", "index"]] for name in ("snp", view))
        both = snps.merge(features.rename(columns={"index": "column"}), on="fit")
        both = both[both["column"].isin(rows["column"])]
        both = both.merge(self._including(rows, both)[[*FEATURE, "locus"]], on=FEATURE)
        weights = {
            title: rows[key]
            .map(selections([self.fit], "pqtl", name).set_index("index")["weight"])
            .fillna(0.0)
            for title, name, key in (("snp_weight", "snp", "index"), ("protein_weight", view, "column"))
        }
        return rows.assign(stability=self._frequency(both, rows, LOCUS), **weights)

    def _including(self, rows: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
        """With rows for pairs that were no candidates. Each joins a linked locus, or else has q = 1."""
        more = more[FEATURE].drop_duplicates()
        more = more[~pd.MultiIndex.from_frame(more).isin(pd.MultiIndex.from_frame(rows[FEATURE]))]
        if more.empty:
            return rows
        leads = rows[rows["lead"]]
        pairs = np.vstack([leads[FEATURE], more]).astype(np.int64)
        lead = self.linkage.leads(pairs, np.append(z_of_log_p(leads["weighted"]), np.full(len(more), -1)))
        lead, q_values = lead[len(leads) :], np.append(leads["q_value"], np.ones(len(more)))
        more = more.assign(locus=pairs[lead, 0], q_value=q_values[lead], imaging_lead=False)
        rows = pd.concat([rows, more.assign(lead=more["locus"] == more["index"])], ignore_index=True)
        return rows.sort_values("lead", ascending=False, kind="stable", ignore_index=True)

    def _frequency(self, chosen: pd.DataFrame, rows: pd.DataFrame, keys: list[str]) -> pd.Series:
        counts = chosen.groupby(keys)["fit"].nunique()
        return rows[keys].join(counts, on=keys)["fit"].fillna(0) / (len(self.refits) or np.nan)
