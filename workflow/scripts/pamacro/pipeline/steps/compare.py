"""The means over folds, and the tests between methods."""

from pathlib import Path

from pamacro.evaluation.comparison import comparison_table, summary_table
from pamacro.results import read_table, write_table


def run(performance: Path, methods: list[str], outer: int, summary: Path, comparison: Path) -> None:
    table = read_table(performance)
    proposed = [method for method in ("pamacro_plus", "pamacro") if method in methods] or methods[:1]
    write_table(summary_table(table, outer), summary)
    write_table(comparison_table(table, proposed, outer), comparison)
