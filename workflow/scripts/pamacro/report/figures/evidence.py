"""The q-values of each view's leading features."""

import numpy as np

from pamacro.report.figures import style
from pamacro.report.figures.source import Skipped, Source, heading

SHOWN = 12


def biomarkers(source: Source) -> style.Drawn:
    leads = source.rows("biomarkers", lead=True).sort_values(["q_value", "p_value"], kind="stable")
    if not len(views := source.tables["biomarkers"]["view"].unique()):
        raise Skipped("No feature was tested.")
    figure = style.page(0.4 + (0.7 + 0.15 * SHOWN) * -(-len(views) // 2))
    for view, ax in zip(views, style.panels(figure, len(views), 2), strict=True):
        rows = leads[leads["view"] == view].head(SHOWN)
        entries = style.evidence_bars(ax, rows.assign(x=-np.log10(rows["q_value"].clip(lower=1e-300))), "x")
        names = [" × ".join(pair.dropna()) for _, pair in rows[["feature", "exposure"]].iterrows()]
        style.name_rows(ax, names)
        ax.set(
            title=style.short(heading(view)),
            xlabel="−log₁₀ q, clinical outcomes",
            xlim=(0, max(ax.get_xlim()[1], 1)),
        )
    style.legend_below(figure, entries)
    return figure, (
        f"The q-values for association with the clinical outcomes of up to {SHOWN} features of each view, "
        "with one SNP for each locus. The separate claim about the imaging pattern is not shown."
    )
