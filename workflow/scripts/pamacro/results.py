"""Result tables on disk: tab-separated, and safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

MEAN_OF_SCORES = "mean of scores"  # a `target` in the summary and the comparison
ALPHA = 0.05  # of their tests
# Text that a spreadsheet would run as a formula gets a leading apostrophe, as does text that has one.
FORMULA = r"^(?=[=@']|[+-](?![\d.]*$))"
TEXT_COLUMNS = (
    "subject", "feature", "exposure", "target", "chromosome", "counted_allele", "snp", "protein", "region",
    "mediator", "outcome", "gene", "locus", "lead_snp", "class", "diagnosis", "outcome_class", "variable",
    "trait", "category", "sample", "gene_set", "description", "note", "genes", "members",
    "pubmed_id", "study", "context", "effect_allele", "gene_id", "direction",
)  # fmt: skip


def _substitute(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    changed = table.copy()
    for column in text:
        if table[column].astype(str).str.match("[=@'+-]").any():  # far quicker than the pattern
            changed[column] = table[column].astype(object).replace(pattern, replacement, regex=True)
    return changed.infer_objects()


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    return _substitute(table, FORMULA, "'")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Missing values are empty cells. Numbers keep eight significant digits."""
    without_formulas(table).to_csv(path, sep="\t", index=False, float_format="%.8g", lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    """The inverse of `write_table`. Names such as `0042` and `NA` stay text."""
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    return _substitute(table, "^'", "")
