"""From the tables to each entry's folder of figures, and from both to report.html."""

from pathlib import Path
from typing import Any

import pandas as pd

from pamacro.report.figures.source import Skipped, Source
from pamacro.results import read_table, write_table


def _read(files: list[Path]) -> dict[str, pd.DataFrame]:
    return {file.stem: read_table(file) for file in files}


def draw(tables: list[Path], options: dict[str, Any], first: bool, simulated: bool, figures: Path) -> None:
    """Saves each figure that applies. captions.tsv has its caption, and for any other the reason."""
    from pamacro.report.figures import style
    from pamacro.report.figures.catalogue import catalogue

    figures.mkdir()
    source, rows = Source(_read(tables), options), []
    for name, (title, function) in catalogue(source, first).items():
        try:
            with style.house():
                figure, caption = function(source)
                style.mark(figure, simulated)
                figure.savefig(figures / f"{name}.png", pil_kwargs={"compress_level": 3})
                figure.set_layout_engine("none")
                figure.savefig(figures / f"{name}.pdf", metadata={"CreationDate": None})
            rows.append((name, title, "drawn", "Simulated data. " * simulated + caption))
        except Skipped as reason:
            rows.append((name, title, "skipped", str(reason)))
    write_table(
        pd.DataFrame(rows, columns=["figure", "title", "status", "caption"]), figures / "captions.tsv"
    )


def write(tables: list[Path], figures: list[Path], config: dict[str, Any]) -> dict[str, Any]:
    from pamacro.report.page import render

    studies = {}
    for entry, folder in zip(config["data"]["imaging"], figures, strict=True):
        own = [table for table in tables if table.parent == folder.parent]
        pictures = {file.stem: file.read_bytes() for file in folder.glob("*.png")}
        studies[entry] = Source(_read([*own, folder / "captions.tsv"])), pictures
    return {"page": render(studies, config)}
