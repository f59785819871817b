"""From every entry's tables and figures to report.html."""

from pathlib import Path
from typing import Any

from pamacro.report.figures.source import Source, read_tables
from pamacro.report.page import render


def run(tables: list[Path], figures: list[Path], config: dict[str, Any], page: Path) -> None:
    studies = {}
    for folder in figures:
        own = [table for table in tables if table.parent == folder.parent]
        studies[folder.parent.name] = Source(read_tables([*own, folder / "captions.tsv"])), folder
    page.write_text(render(studies, config), encoding="utf-8")
