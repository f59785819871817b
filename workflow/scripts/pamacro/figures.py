"""The figures as functions, each from result tables to a matplotlib figure whose label is its caption.

`results` is an entry's folder, such as `results/vbm`, or a mapping from the tables' names to frames. The
frame of `find_biomarkers` stands for itself. `simulated` marks the figure; a folder tells that by itself.
"""

from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from pamacro.errors import InputError
from pamacro.report.figures import brain, diagnostics, evidence, lookups, style, weights
from pamacro.report.figures import correlations as _correlations
from pamacro.report.figures import mediation as _mediation
from pamacro.report.figures import performance as _performance
from pamacro.report.figures.source import Skipped, Source
from pamacro.results import read_table

Results: TypeAlias = str | PathLike[str] | Mapping[str, pd.DataFrame] | pd.DataFrame


def _tables(results: Results) -> tuple[dict[str, pd.DataFrame], bool]:
    """And whether they are known to be of a simulated cohort."""
    if isinstance(results, pd.DataFrame):
        return {"biomarkers": results}, False
    if isinstance(results, Mapping):
        return dict(results), False
    if not (folder := Path(results).resolve()).is_dir():
        raise InputError(f"there is no folder {results}: give results/<entry>")
    files = [*folder.glob("*.tsv"), *(folder.parent.parent / "work" / folder.name).glob("region_scores.tsv")]
    return {file.stem: read_table(file) for file in files}, (folder.parent / "simulated").is_dir()


def _figure(draw: Callable[..., style.Drawn]) -> Callable[..., Figure]:
    def figure(results: Results, *, simulated: bool = False, score: str | None = None, **view: Any) -> Figure:
        tables, marked = _tables(results)
        with style.house():
            try:
                drawn, caption = draw(Source(tables, {"score": score}), **view)
            except Skipped as reason:
                raise InputError(f"there is nothing to draw. {reason}") from None
            except KeyError as absent:
                raise InputError(f"the results lack a table or column of this figure: {absent}") from None
            style.mark(drawn, simulated or marked)
            drawn.draw_without_rendering()  # ticks are made on first drawing, and must get this style too
        drawn.set_label(caption)
        return drawn

    figure.__doc__ = __doc__
    return figure


biomarkers = _figure(evidence.biomarkers)
performance = _figure(_performance.performance)
ablation = _figure(_performance.ablation)
snp_weights = _figure(weights.snp_weights)
omics_weights = _figure(weights.omics)
interactions = _figure(weights.interactions)
regions = _figure(brain.regions)
correlations = _figure(_correlations.correlations)
regions_and_score = _figure(_correlations.regions_and_score)
mediation = _figure(_mediation.mediation)
phewas = _figure(lookups.phewas)
expression_tissues = _figure(lookups.tissues)
expression_ages = _figure(lookups.ages)
enrichment = _figure(lookups.enrichment)
tuning = _figure(diagnostics.tuning)
convergence = _figure(diagnostics.convergence)
