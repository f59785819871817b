"""One imaging entry's result tables, as the figures and the report look things up in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pamacro.data.views import OMICS
from pamacro.methods import registry

LABELS = {name: registry.METHODS[name].label for name in registry.PROPOSED} | {
    "ablation_no_gxe": "Pa-MACRO, no G×E"
}
LABELS |= {name: method.label for name, method in registry.METHODS.items()}
LABELS |= {"covariates_only": "Covariates only", "majority_class": "Majority class"}
LEVELS = ("covariates_only", "majority_class")
METRICS = {
    "r": "Pearson r",
    "concordance": "Lin's concordance",
    "rmse": "RMSE",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "f1_macro": "Macro F1",
    "auc": "AUC",
    "log_loss": "Log loss",
}
NOUNS = {"snp": "SNPs", "gxe": "SNP–exposure pairs", "protein": "proteins", "imaging": "imaging features"}


class Skipped(Exception):
    """A figure has nothing to show. The message says why, for the report."""


def noun(view: str) -> str:
    return NOUNS.get(view, f"{view} features")


def heading(view: str) -> str:
    known = {"snp": "Loci", "protein": "Proteins", "imaging": "Imaging", "gxe": "Interactions"}
    return (known | {"pair": "SNP–protein pairs"}).get(view, view)


def in_order(methods: Iterable[str]) -> list[str]:
    present = set(methods)
    return [method for method in LABELS if method in present]


def p_text(p: float, symbol: str = "P") -> str:
    return f"{symbol} < 0.001" if p < 0.001 else f"{symbol} = {p:.2g}"


def signed(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


@dataclass(frozen=True)
class Source:
    tables: dict[str, pd.DataFrame]
    options: dict[str, Any] = field(default_factory=dict)  # the config's `figures`

    def rows(self, table: str, **equal: Any) -> pd.DataFrame:
        found = self.tables[table]
        for column, value in equal.items():
            found = found[found[column] == value]
        return found

    def findings(self, view: str, count: int) -> pd.DataFrame:
        """A view's best features, one per locus."""
        if (rows := self.rows("biomarkers", view=view, lead=True)).empty:
            raise Skipped(f"The study has no {noun(view)} to rank.")
        return rows.sort_values("rank").head(count)

    def follow_up(self, analysis: str, **equal: Any) -> pd.DataFrame:
        """A follow-up table's rows, or the follow-up's own reasons for having none."""
        if (rows := self.rows(analysis, **equal)).empty:
            status = self.rows("followup_status", analysis=analysis)
            status = status[status["status"] != "done"]
            if "source" in equal:
                status = status[status["source"].isna() | (status["source"] == equal["source"])]
            reasons = [
                f"{kind.capitalize()}: {' '.join(why.unique()[:3])}"
                for kind, why in status.groupby("status")["reason"]
            ]
            raise Skipped(" ".join(reasons) or f"{analysis}.tsv has no rows of this kind: a view is absent.")
        return rows

    def omics(self) -> list[str]:
        """Without any, the paper's view, whose figures then say why they are absent."""
        return list(self.rows("views", role=OMICS)["view"]) or ["protein"]

    def classes(self) -> list[str]:
        return [label for label in self.tables["cohort"]["class"].astype(str).unique() if label != "all"]
