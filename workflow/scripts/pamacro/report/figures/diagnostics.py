"""How the tuning chose, and whether the solvers converged."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from pamacro.report.figures import style
from pamacro.report.figures.source import LABELS, Skipped, Source, in_order


def tuning(source: Source) -> style.Drawn:
    if (rows := source.rows("tuning", repeat=0)).empty:
        raise Skipped("No method was tuned.")
    searches = [
        (method, criterion, part)
        for method in in_order(rows["method"])
        for criterion, part in list(rows[rows["method"] == method].groupby("criterion", sort=False))[:6]
    ]
    figure = style.page(1.1 + 0.19 * len(searches))
    ax = figure.subplots()
    for y, (method, _, part) in enumerate(searches):
        excess, colour = part["loss"] - part["loss"].min(), style.METHOD_COLOURS[method]
        chosen = part["chosen"].astype(bool)
        ax.plot(excess[~chosen], np.full((~chosen).sum(), y), "|", color=colour, markersize=6)
        ax.plot(excess[chosen], np.full(chosen.sum(), y), "o", color=colour, markersize=4.5)
    ax.set_xscale("symlog", linthresh=0.001, linscale=0.5)
    ax.xaxis.set_major_formatter(style.PLAIN_NUMBERS)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(-0.0002, max(ax.get_xlim()[1], 0.01))
    ax.set_xlabel("Inner held-out loss above the best candidate's")
    ax.grid(axis="y", color=style.PALE)
    style.name_rows(ax, [f"{LABELS[method]}: {criterion}" for method, criterion, _ in searches], 44)
    marks = {"Chosen": "o", "Not chosen": "|"}
    style.legend_below(
        figure, {k: Line2D([], [], c=style.INK, marker=m, ls="", ms=5) for k, m in marks.items()}
    )
    return figure, (
        "Tuning of the refit on all subjects: one mark per candidate and criterion. Pa-MACRO+ blends several "
        "candidates. Each outer fold was tuned afresh on its own training subjects; see tuning.tsv."
    )


def convergence(source: Source) -> style.Drawn:
    fits, trace = source.tables["convergence"], source.tables["trace"]
    methods = in_order(fits["method"])
    figure = style.page(2.4)
    counts, *curves = style.panels(figure, 3 if len(trace) else 1, 3)
    done = fits.groupby("method")["converged"].agg(["sum", "size"]).loc[methods]
    bars = counts.barh(
        range(len(methods)),
        done["sum"],
        0.12 * len(methods),
        color=[style.METHOD_COLOURS[m] for m in methods],
    )
    counts.bar_label(bars, [f"{good} of {total}" for good, total in done.to_numpy()], padding=2, size=6.5)
    counts.set(title="(a) Converged", xlabel="Fits", xlim=(0, 1.45 * done["size"].max()))
    style.name_rows(counts, [LABELS[method] for method in methods])
    for (method, repeat, _), part in trace.groupby(["method", "repeat", "fold"]):
        look: dict[str, Any] = (
            {"color": style.GREY, "lw": 0.6}
            if repeat
            else {"color": style.METHOD_COLOURS[method], "zorder": 3}
        )
        curves[0].plot(part["iteration"], part["objective"], ".-", ms=2, **look)
        curves[1].plot(part["iteration"], np.log10(part["residual"].clip(lower=1e-16)), ".-", ms=2, **look)
    for ax in (counts, *curves):
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    caption = f"{done['sum'].sum()} of {len(fits)} fits converged, counting the outer folds and the refit."
    if curves:
        curves[0].set(title="(b) Objective", xlabel="Iteration")
        curves[1].set(title="(c) log₁₀ optimality residual", xlabel="Iteration")
        caption += " The curves follow Pa-MACRO's solver in the refit (blue) and the outer folds (grey)."
    return figure, caption
