"""Fig. 2 and 9, held-out performance by method, and Table 1, the ablation."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pamacro.report.figures import style
from pamacro.report.figures.source import LABELS, LEVELS, METRICS, Skipped, Source, in_order, p_text, signed

MAX_SCORES = 9
LEVEL_LINES: dict[str, dict[str, Any]] = {
    "majority_class": {"color": "#CCCCCC", "linewidth": 2.5, "zorder": 1},
    "covariates_only": {"color": style.INK, "linewidth": 0.8, "linestyle": "--", "zorder": 1.5},
}


def performance(source: Source) -> style.Drawn:
    table = source.tables["performance"]
    if "ablation_performance" in source.tables and "pamacro" in table["method"].to_numpy():
        table = pd.concat([table, source.rows("ablation_performance", method="ablation_no_gxe")])
    methods = [method for method in in_order(table["method"]) if method not in LEVELS]
    scores = table.loc[table["metric"] == "r", "target"].unique()
    shown = [(target, "r") for target in scores[:MAX_SCORES]]
    for target in table.loc[table["metric"] == "auc", "target"].unique():
        shown += [(target, metric) for metric in ("accuracy", "f1_macro", "auc")]
    columns = 2 if len(shown) == 4 else 3
    figure = style.page(0.5 + -(-len(shown) // columns) * (0.75 + 0.19 * len(methods)))
    axes = style.panels(figure, len(shown), columns, sharey=True, gridspec_kw={"hspace": 0.07})
    for index, (ax, (target, metric)) in enumerate(zip(axes, shown, strict=True)):
        if metric == "r" and index:
            ax.sharex(axes[0])
        _panel(ax, table[(table["target"] == target) & (table["metric"] == metric)], methods)
        ax.set(title=style.lettered(index, style.short(target, 24)), xlabel=METRICS[metric])
    style.name_rows(axes[0], [LABELS[method] for method in methods])
    entries = {
        "Mean ± SD": Line2D([], [], color=style.INK, marker="o", markersize=4.5),
        "One fold": Line2D([], [], color=style.GREY, marker="|", linestyle="", markersize=5),
    }
    for level in in_order(set(LEVELS) & set(table["method"])):
        entries[LABELS[level]] = Line2D([], [], **LEVEL_LINES[level])
    style.legend_below(figure, entries)
    folds = len(table[["repeat", "fold"]].drop_duplicates())
    caption = (
        f"Performance on held-out subjects: mean and standard deviation over {folds} outer folds. Pearson r "
        "is the paper's CCC. Vertical lines give the levels reached without the study's views."
    )
    return figure, caption + f" The first {MAX_SCORES} scores are shown." * (len(scores) > MAX_SCORES)


def _panel(ax: Axes, rows: pd.DataFrame, methods: list[str]) -> None:
    for y, method in enumerate(methods):
        values, colour = rows.loc[rows["method"] == method, "value"], style.METHOD_COLOURS[method]
        ax.plot(values, np.full(len(values), y + 0.27), "|", color=colour, markersize=3.5, alpha=0.7)
        ax.errorbar(values.mean(), y, xerr=values.std(), fmt="o", color=colour, markersize=4.5, linewidth=1.3)
    for level, look in LEVEL_LINES.items():
        if np.isfinite(mean := rows.loc[rows["method"] == level, "value"].mean()):
            ax.axvline(mean, **look)
    if rows["value"].isna().all():
        style.say(ax, "Undefined in every fold")
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.grid(axis="x", color=style.PALE)
    ax.tick_params(axis="y", length=0)


def ablation(source: Source) -> style.Drawn:
    if "ablation" not in source.tables:
        raise Skipped("The config turns the ablation off.")
    table = source.tables["ablation"]
    metrics = [metric for metric in ("r", "accuracy", "auc") if metric in table["metric"].to_numpy()]
    variants = table.groupby("row", sort=False)
    figure = style.page(0.6 + 0.33 * len(variants))
    ax = figure.subplots()
    ax.set(xlim=(0, 1), ylim=(len(variants) - 0.45, -1.4))
    ax.set_axis_off()
    places = {metric: 0.45 + 0.55 * (i + 0.5) / len(metrics) for i, metric in enumerate(metrics)}
    ax.text(0.005, -0.95, "Model", weight="bold", va="center")
    for metric, x in places.items():
        ax.text(x, -0.95, METRICS[metric], weight="bold", ha="center", va="center")
    for y, (label, rows) in enumerate(variants):
        ax.text(
            0.005, y, f"({label}) " * (len(label) == 1) + rows["description"].iloc[0], va="center", size=7
        )
        if rows["metric"].isna().all():
            ax.text(0.725, y, "Skipped", color=style.GREY, ha="center", va="center")
        for row in rows[rows["metric"].isin(metrics)].itertuples():
            best = f"{row.mean:.2f}" == f"{table.loc[table['metric'] == row.metric, 'mean'].max():.2f}"
            value = f"{signed(row.mean)} ± {row.sd:.2f}" if pd.notna(row.mean) else "Undefined"
            weight, x = "bold" if best else "normal", places[row.metric]
            ax.text(x, y - 0.17 * pd.notna(row.versus), value, ha="center", va="center", weight=weight)
            if pd.notna(row.versus):
                test = f", {p_text(row.p_corrected)}" if pd.notna(row.p_corrected) else ""
                change = f"{row.difference:+z.3f} vs ({row.versus}){test}".replace("-", "−")
                ax.text(x, y + 0.25, change, ha="center", va="center", size=6, color="#555555")
    ax.hlines([-1.38, -0.52, len(variants) - 0.47], 0, 1, color=style.INK, linewidths=[0.9, 0.5, 0.9])
    skipped = table[table["metric"].isna()]
    return figure, (
        "Mean ± SD over the outer folds, with r averaged over the scores and the best mean in bold. "
        "Beneath is the change from the row named, with the corrected P-value."
        + "".join(f" Row {row.row} was {row.note.rstrip('.')}." for row in skipped.itertuples())
    )
