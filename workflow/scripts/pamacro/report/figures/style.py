"""The look that all figures share: a journal's page width, and Okabe and Ito's colour-blind safe colours."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter

from pamacro.report.figures.source import LABELS

Drawn = tuple[Figure, str]  # a figure and its caption
WIDTH = 7.2  # inches
BLUE, RED, GREEN, ORANGE, PINK, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#222222", "#7F7F7F", "#F0F0F0"
PALETTE = (BLUE, ORANGE, RED, GREEN, PINK, SKY, INK)
MARKERS = "os^DvPX"
METHOD_COLOURS = dict(zip(LABELS, cycle([RED, BLUE, SKY, GREEN, ORANGE, PINK, GREY, INK])))
DIVERGING = "RdBu_r"
# The default labels of a log axis need mathtext.
PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:g}".replace("-", "−"))
RC: dict[Any, Any] = {
    "text.parse_math": False,  # a feature's name may hold `$`
    "text.hinting": "no_hinting",  # the PDF takes the PNG's layout, so text must be as wide in both
    "figure.constrained_layout.w_pad": 0.06,
    "font.family": "DejaVu Sans",
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.labelsize": 7.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "lines.linewidth": 1,
    "patch.linewidth": 0.7,
    "pdf.fonttype": 42,  # editable text, as journals ask
    "savefig.dpi": 300,
}


def page(height: float) -> Figure:
    return Figure((WIDTH, height), layout="constrained")


def panels(figure: Figure, count: int, columns: int, **shared: Any) -> list[Axes]:
    columns = min(columns, count)
    axes = list(figure.subplots(-(-count // columns), columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def short(name: object, length: int = 30) -> str:
    """Cut in the middle: names often differ only at the end, as left and right do."""
    text, tail = " ".join(str(name).split()), length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


def lettered(index: int, title: str) -> str:
    return f"({chr(ord('a') + index)}) {title}"


def name_rows(ax: Axes, names: Iterable[object], length: int = 30) -> None:
    """Label positions 0, 1, ... from the top down."""
    labels = [short(name, length) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def say(ax: Axes, text: str) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "pad": 2}
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=GREY, bbox=box)


def legend_below(figure: Figure, entries: dict[str, Any], columns: int = 4) -> None:
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)


def looks(labels: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each distinct label."""
    return dict(zip(dict.fromkeys(labels), cycle(zip(PALETTE, MARKERS, strict=True))))


def markers(looks: dict[str, tuple[str, str]], length: int = 30) -> dict[str, Line2D]:
    """A legend's entries."""
    return {short(k, length): Line2D([], [], c=c, marker=m, ls="", ms=4.5) for k, (c, m) in looks.items()}


def evidence_bars(ax: Axes, rows: pd.DataFrame, column: str) -> dict[str, Patch]:
    """Filled for the rows that pass, and open for the rest. Returns the legend's entries."""
    passes = (rows["evidence"] == "passes").to_numpy()
    ax.barh(range(len(rows)), rows[column], 0.7, color=np.where(passes, BLUE, "white"), edgecolor=BLUE)
    ax.axvline(0, color=INK, linewidth=0.6)
    return {
        "Passes the false discovery rate": Patch(facecolor=BLUE, edgecolor=BLUE),
        "Exploratory": Patch(facecolor="white", edgecolor=BLUE),
    }


def ranking(
    figure: Figure | SubFigure, rows: pd.DataFrame, names: Iterable[str], first: tuple[str, str]
) -> str:
    """Bars of one column and its label, then of weight and stability. Returns a note on those left out."""
    others = {"weight": "Weight in the pathway term", "stability": "Selection frequency"}
    labels = dict([first]) | {column: label for column, label in others.items() if rows[column].any()}
    axes = figure.subplots(1, len(labels), sharey=True, squeeze=False)[0]
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        entries = evidence_bars(ax, rows, column)
        ax.set_xlabel(label)
        ax.locator_params(axis="x", nbins=4)
        ax.tick_params(axis="y", length=0)
        if column == "stability":
            ax.set(xlim=(0, 1.03), xticks=[0, 0.5, 1])
    name_rows(axes[0], names, 43)
    legend_below(figure.figure, entries)
    return "" if "weight" in labels else " The refit on all subjects selected none of them."


def caveats(rows: pd.DataFrame) -> str:
    """What a caption must add about follow-up results."""
    text = ""
    if "after_selection" in rows and rows["after_selection"].any():
        text += (
            " The features were selected on these same subjects, so P-values and intervals are optimistic."
        )
    if (rows["evidence"] == "exploratory").any():
        text += " Exploratory: not every feature shown passed the false discovery rate."
    return text


def house() -> Any:
    """The context in which figures are drawn and saved."""
    return matplotlib.style.context(["default", RC])


def mark(figure: Figure, simulated: bool) -> None:
    if simulated:
        figure.suptitle("SIMULATED DATA", x=0.993, ha="right", size=6.5, weight="bold", color=GREY)
