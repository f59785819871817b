"""Fig. 8: path diagrams from the top SNP, through the top mediator, to each outcome."""

from itertools import combinations

import pandas as pd
from matplotlib.axes import Axes

from pamacro.report.figures import style
from pamacro.report.figures.source import Source, signed

PANELS = 6


def mediation(source: Source, view: str = "imaging") -> style.Drawn:
    rows = source.follow_up("mediation", mediator_view=view)
    snp, mediator = rows.iloc[0][["snp", "mediator"]]
    rows = rows[(rows["snp"] == snp) & (rows["mediator"] == mediator)]
    rows = rows.drop_duplicates(["outcome_view", "outcome"], keep="last")  # of the classes, the most severe
    order = {"diagnosis": 0, "score": 1, "imaging": 2}  # omics views sort last
    rows = rows.sort_values("outcome_view", key=lambda views: views.map(order), kind="stable")
    clinical = rows[rows["outcome_view"].isin(["diagnosis", "score"])]
    rows = (clinical if len(clinical) else rows).head(PANELS)
    figure = style.page(0.25 + 1.85 * -(-len(rows) // 2))
    if len(rows) == 1:
        figure.set_figwidth(style.WIDTH / 2)
    for index, ax in enumerate(style.panels(figure, len(rows), 2)):
        _diagram(ax, rows.iloc[index])
        ax.set_title(style.lettered(index, style.short(rows["outcome"].iloc[index], 40)))
    return figure, (
        f"Mediation of the effect of {snp} by {mediator}, with 95% intervals. Effects are per allele, in "
        "standard deviations of the outcome, or in the probability of the class named (b is then a probit "
        "slope). * P < 0.05, ** P < 0.005, *** P < 0.001, as far as the number of resamples can tell. "
        "A causal reading assumes that nothing unmeasured drives both mediator and outcome."
        + style.caveats(rows)
        + "".join(f" {row.outcome}: {row.note}" for row in rows.dropna(subset="note").itertuples())
    )


def _effect(row: pd.Series, name: str, interval: bool = True) -> str:
    if pd.isna(row[name]):
        return "not estimated"
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    digits = 3 if max(abs(low), abs(high)) < 0.1 else 2
    text = signed(row[name], digits) + "*" * sum(row[f"{name}_p"] < level for level in (0.05, 0.005, 0.001))
    return f"{text} [{signed(low, digits)}, {signed(high, digits)}]" if interval and pd.notna(low) else text


def _diagram(ax: Axes, row: pd.Series) -> None:
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.set_axis_off()
    outcome = style.short(row["outcome"], 18)
    if row["outcome_view"] == "diagnosis":
        outcome = f"P({style.short(row['outcome_class'], 15)})"
    boxes = []
    for x, y, name, colour in (
        (0.18, 0.3, style.short(row["snp"], 18), style.BLUE),
        (0.5, 0.88, style.short(row["mediator"], 40), style.GREEN),
        (0.82, 0.3, outcome, style.RED),
    ):
        frame = {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": colour, "linewidth": 1.1}
        boxes.append(ax.text(x, y, name, ha="center", va="center", bbox=frame, size=7))
    for start, end in combinations(boxes, 2):
        arrow = {"arrowstyle": "-|>", "color": style.INK, "linewidth": 0.8}
        arrow |= {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        ax.annotate("", end.get_position(), start.get_position(), arrowprops=arrow)
    ax.text(0.32, 0.63, f"a = {_effect(row, 'a', False)}", ha="right", va="center", size=7)
    ax.text(0.68, 0.63, f"b = {_effect(row, 'b', False)}", ha="left", va="center", size=7)
    ax.text(0.5, 0.36, f"Indirect\n{_effect(row, 'indirect')}", ha="center", size=6.5)
    effects = f"Direct {_effect(row, 'direct')}\nTotal {_effect(row, 'total')}"
    ax.text(0.5, 0.2, effects, ha="center", va="top", size=7, linespacing=1.4)
