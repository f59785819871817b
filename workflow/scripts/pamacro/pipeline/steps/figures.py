"""From one entry's tables to its folder of figures."""

from pathlib import Path
from typing import Any

from pamacro.report.figures.catalogue import draw_all
from pamacro.report.figures.source import Source, read_tables
from pamacro.results import write_table


def run(tables: list[Path], options: dict[str, Any], first: bool, simulated: bool, figures: Path) -> None:
    figures.mkdir()
    captions = draw_all(Source(read_tables(tables), options), figures, first, simulated)
    write_table(captions, figures / "captions.tsv")
