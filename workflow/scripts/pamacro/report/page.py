"""Fills page.html. Every value is escaped, and the page loads nothing from anywhere."""

import base64
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from pamacro.report import tables
from pamacro.report.figures.source import LABELS, Source
from pamacro.report.findings import findings, trust
from pamacro.report.provenance import folders, public_config, versions

SHRINK = 0.75  # of the figures' 300 dots per inch, which keeps the page small enough to mail
DOTS_PER_PIXEL = 1.9
TEMPLATES = Environment(
    loader=PackageLoader("pamacro", "report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _embedded(png: bytes) -> dict[str, Any]:
    with Image.open(io.BytesIO(png)) as image:
        small = image.convert("RGB").resize(
            [round(SHRINK * side) for side in image.size], Image.Resampling.BOX
        )
    small.save(buffer := io.BytesIO(), "WEBP", quality=90, method=2)
    return {
        "data": base64.b64encode(buffer.getvalue()).decode(),
        "width": round(small.width / DOTS_PER_PIXEL),
    }


def _without_folders(source: Source, config: dict[str, Any]) -> Source:
    """A reason may quote the path of a file that could not be read."""
    pattern = "|".join(map(re.escape, sorted(folders(config) | {f"{Path.cwd()}/"} - {"//"}, reverse=True)))
    changed = {
        name: table.assign(**{column: table[column].astype(object).replace(pattern, "", regex=True)})
        for name, table in source.tables.items()
        for column in ("reason", "caption")
        if column in table
    }
    return Source(source.tables | changed)


def render(studies: dict[str, tuple[Source, dict[str, bytes]]], config: dict[str, Any]) -> str:
    """`studies` holds each entry's tables and its figures as PNG, by name."""
    entries = []
    for name, (source, pictures) in studies.items():
        source = _without_folders(source, config)
        drawn = source.rows("captions", status="drawn").to_dict("records")
        entries.append(
            {
                "name": name,
                "findings": findings(source),
                "trust": trust(source),
                "cohort": tables.cohort(source),
                "checks": tables.checks(source),
                "figures": [row | _embedded(pictures[row["figure"]]) for row in drawn],
                "skipped": source.rows("captions", status="skipped").to_dict("records"),
                "performance": tables.performance(source),
                "tables": tables.excerpts(source),
            }
        )
    inputs = pd.concat(source.tables["inputs"] for source, _ in studies.values()).drop_duplicates()
    return TEMPLATES.get_template("page.html").render(
        entries=entries,
        config=config,
        methods=[LABELS[method] for method in config["methods"]],
        config_text=public_config(config),
        versions=versions(),
        inputs=tables.Shown.of("Input files", inputs),
    )
