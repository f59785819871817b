"""The report's tables: the head of each result table, as text."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pamacro.report.figures.source import LABELS, METRICS, Source, in_order, signed

ROWS = 30
TITLES = {
    "comparison": "Tests between methods",
    "snp_protein_pairs": "SNP–protein pairs",
    "biomarkers": "Biomarkers: q_value is for the clinical outcomes, imaging_q_value for the imaging pattern",
    "effects": "Effects on each outcome",
    "credible_sets": "95% credible sets",
    "term_tests": "Held-out tests of the model's terms",
    "anova": "ANOVA against diagnosis",
    "phewas": "PheWAS",
    "genes": "Genes near the top SNPs",
    "followup_status": "What each follow-up analysis did",
}
EXCERPTS = {  # the columns shown
    "comparison": "method baseline target metric difference ci_low ci_high p_paired p_corrected better",
    "ablation": "row metric mean sd versus difference ci_low ci_high p_corrected note",
    "biomarkers": "view rank feature exposure n z q_value evidence imaging_q_value weight stability",
    "effects": "view feature exposure outcome measure per effect ci_low ci_high p_value n direction",
    "credible_sets": "view outcome locus set feature pip note",
    "loci": "view locus exposure chromosome position snps genes stability q_value evidence imaging_q_value",
    "snp_protein_pairs": "snp protein correlation q_value stability snp_disease_q evidence",
    "term_tests": "term part subjects correlation p_value verdict",
    "ancestry": "check value p_value verdict",
    "anova": "view feature n f partial_eta_squared p_value q_value p_bonferroni after_selection",
    "mediation": "snp mediator outcome outcome_class indirect indirect_low indirect_high indirect_q total",
    "phewas": "snp trait category minus_log10_p significant source",
    "genes": "snp gene distance build evidence",
    "enrichment": "view gene_set description overlap set_size loci p_value q_value",
    "followup_status": "analysis source feature status reason",
}
WHOLE = ("comparison", "ablation", "term_tests", "followup_status")


@dataclass(frozen=True)
class Shown:
    title: str
    note: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]

    @staticmethod
    def of(title: str, table: pd.DataFrame, note: str = "") -> "Shown":
        table = table.dropna(axis=1, how="all")
        numeric = [table[column].dtype.kind in "if" for column in table]
        rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
        return Shown(title, note, [str(column) for column in table], numeric, rows)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return (f"{value:z.0f}" if abs(value) >= 1000 else f"{value:z.3g}").replace("-", "−")
    return str(value)


def _mean_and_sd(mean: float, sd: float) -> str:
    """With fewer decimals, the larger the spread."""
    if pd.isna(mean) or pd.isna(sd):
        return _cell(mean) or "undefined"
    digits = 2 if sd < 1 else 1 if sd < 100 else 0
    return f"{signed(mean, digits)}\u00a0±\u00a0{sd:.{digits}f}"


def cohort(source: Source) -> Shown:
    table = source.tables["cohort"].astype({"class": str})
    cells = [
        str(row.n) if row.role == "subjects" else _mean_and_sd(row.mean, row.sd) for row in table.itertuples()
    ]
    wide = table.assign(cell=cells).groupby(["variable", "class"], sort=False)["cell"].first().unstack()
    wide = wide.loc[table["variable"].unique(), table["class"].unique()]
    return Shown.of("Subjects", wide.rename_axis(" ").reset_index(), "Mean ± SD. From cohort.tsv.")


def checks(source: Source) -> Shown:
    return Shown.of("Who and what was kept", source.tables["check"], "From check.tsv.")


def performance(source: Source) -> Shown:
    table = source.tables["summary"]
    table = table.assign(
        cell=[_mean_and_sd(row.mean, row.sd) for row in table.itertuples()],
        metric=table["metric"].map(METRICS),
    )
    order = pd.MultiIndex.from_frame(table[["target", "metric"]].drop_duplicates())
    wide = table.pivot(index=["target", "metric"], columns="method", values="cell")
    wide = wide.loc[order, in_order(table["method"])].rename(columns=LABELS).reset_index()
    return Shown.of("Held-out performance", wide, "Mean ± SD over the outer folds. From summary.tsv.")


def excerpts(source: Source) -> list[Shown]:
    shown = []
    for name, columns in EXCERPTS.items():
        if name not in source.tables:
            continue
        table = rows = source.tables[name]
        if name == "comparison":
            headline = table.drop_duplicates("metric")[["target", "metric"]]
            rows = table.merge(headline[headline["metric"].isin(["r", "accuracy", "auc", "log_loss"])])
        if name not in WHOLE:
            within = "snp" if name == "phewas" else "view" if "view" in table else None
            rows = table.groupby(within, sort=False).head(10).head(2 * ROWS) if within else table.head(ROWS)
        note = f"{len(rows):,} of the {len(table):,} rows of {name}.tsv."
        if table.empty:
            status = source.rows("followup_status", analysis=name)
            note = " ".join([f"{name}.tsv has no rows.", *status["reason"].unique()[:3]])
        shown.append(Shown.of(TITLES.get(name, name.capitalize()), rows[columns.split()], note))
    return shown
