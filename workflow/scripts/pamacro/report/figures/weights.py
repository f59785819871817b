"""Fig. 3 and 4, every method's weights on SNPs and omics, and the ranked interactions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pamacro.methods.registry import METHODS
from pamacro.report.figures import style
from pamacro.report.figures.source import LABELS, LEVELS, Skipped, Source, in_order, noun

SHOWN = 25
LABEL_WIDTH = 0.17  # the share of the axis that a peak's longest label takes


def _by_method(source: Source, view: str) -> tuple[dict[str, pd.DataFrame], str]:
    """Each method's weights in the one term that speaks of disease, and a sentence that names the terms."""
    performance = source.tables["performance"]
    scores = performance.loc[performance["metric"] == "r", "target"]
    outcome = f"score:{scores.iloc[0]}" if len(scores) else f"class:{source.classes()[-1]}"
    found = {}
    named: dict[str, list[str]] = {}
    for method in in_order(set(performance["method"]) - set(LEVELS)):
        term = METHODS[method].term or outcome
        rows = source.rows("weights", method=method, view=view, term=term)
        found[method] = rows[rows["folds_selected"] > 0]
        named.setdefault(term, []).append(LABELS[method])
    terms = "; ".join(f"{term} for {', '.join(methods)}" for term, methods in named.items())
    return found, f"Weights are per standard deviation, and each method has its own scale. Terms: {terms}."


def snp_weights(source: Source) -> style.Drawn:
    if (genome := source.tables["chromosomes"].set_index("chromosome")).empty:
        raise Skipped("The study has no genotypes.")
    found, terms = _by_method(source, "snp")
    length = (genome["end"] - genome["start"] + 1).astype(float)
    padded = length + max(0.012, 0.08 / len(genome)) * length.sum()
    unit = 1 / padded.sum()
    width, left = padded * unit, (padded.cumsum() - padded) * unit
    origin = left + (width - length * unit) / 2 - genome["start"] * unit  # where position 0 would lie
    figure = style.page(0.6 + 1.05 * len(found))
    axes = style.panels(figure, len(found), 1, sharex=True)
    for ax, (method, rows) in zip(axes, found.items(), strict=True):
        for start, span in zip(left[1::2], width[1::2], strict=True):
            ax.axvspan(start, start + span, color=style.PALE, linewidth=0)
        x = origin[rows["chromosome"]].to_numpy() + rows["position"].to_numpy(float) * unit
        _stems(ax, rows.assign(x=x), style.METHOD_COLOURS[method])
        ax.set_title(f"{LABELS[method]}: {len(rows):,} of {genome['snps'].sum():,} SNPs in any fold", pad=3)
    ax = axes[-1]
    if len(genome) > 1:
        centres = (left + width / 2)[_spaced((left + width / 2).to_numpy(), 0.02)]
        ax.set_xticks(centres, [style.short(name, 5) for name in centres.index], size=6.5)
        ax.set_xlabel("Chromosome")
    else:
        scale, name = (1e6, "Mb") if length.iloc[0] > 1e4 else (1, "position")
        ticks = MaxNLocator(6).tick_values(genome["start"].iloc[0], genome["end"].iloc[0] + 1)
        ax.set_xticks(origin.iloc[0] + ticks * unit, [f"{tick / scale:.10g}" for tick in ticks])
        ax.set_xlabel(f"Chromosome {genome.index[0]}, {name}")
    ax.set_xlim(0, 1)
    figure.supylabel("Mean weight")
    return figure, f"SNP weights along the genome, averaged over the outer folds. {terms}"


def _spaced(places: np.ndarray, gap: float, most: int = 100) -> np.ndarray:
    """A mask that takes places in order, passing over those within `gap` of one already taken."""
    taken, free = np.zeros(len(places), bool), np.ones(len(places), bool)
    while free.any() and taken.sum() < most:
        taken[first := free.argmax()] = True
        free &= np.abs(places - places[first]) >= gap
    return taken


def _stems(ax: Axes, rows: pd.DataFrame, colour: str) -> None:
    ax.axhline(0, color=style.INK, linewidth=0.4)
    if rows.empty:
        ax.set_yticks([])
        style.say(ax, "No SNP was selected")
        return
    rows = rows.sort_values("fold_mean", key=np.abs, ascending=False, kind="stable")
    # Of the stems that share a sliver of the axis and a sign, only the longest can be seen.
    rows = rows[~pd.DataFrame({"x": (rows["x"] * 2000).round(), "up": rows["fold_mean"] > 0}).duplicated()]
    x, y = rows["x"].to_numpy(), rows["fold_mean"].to_numpy()
    ax.vlines(x, 0, y, color=colour, linewidth=0.7)
    tall = (np.abs(y) >= 0.35 * abs(y[0]) * (len(y) > 4)) & (np.arange(len(y)) < 30)
    ax.plot(x[tall], y[tall], "o", color=colour, markersize=2)
    names = [style.short(name, 18) for name in rows["feature"][tall]]
    half = LABEL_WIDTH / 2 * np.array([len(name) for name in names]) / 18
    centres = np.clip(x[tall], half, 1 - half)
    for i in np.flatnonzero(_spaced(centres + 2 * (y[tall] > 0), 2 * half.max() + 0.01, most=4)):
        if not ((np.abs(x - centres[i]) < half[i]) & (y * np.sign(y[i]) > abs(y[i]))).any():  # a longer stem
            height, side = y[i] + 0.1 * np.sign(y[i]) * abs(y[0]), "bottom" if y[i] > 0 else "top"
            ax.text(centres[i], height, names[i], size=6, ha="center", va=side)
    ax.set_ylim(-1.55 * abs(y[0]) - 1e-12, 1.55 * abs(y[0]) + 1e-12)
    ax.yaxis.set_major_locator(MaxNLocator(4, symmetric=True))
    ax.yaxis.set_major_formatter(style.PLAIN_NUMBERS)


def omics(source: Source, view: str = "protein") -> style.Drawn:
    ranked = source.findings(view, SHOWN)["feature"]
    found, terms = _by_method(source, view)
    means = pd.DataFrame({method: rows.set_index("feature")["fold_mean"] for method, rows in found.items()})
    # The methods take turns to name a feature, and Pa-MACRO, whose findings these are, has three turns.
    ranks = means.astype(float).abs().rank(ascending=False)
    turns = (
        (ranks / [3 if method == "pamacro" else 1 for method in ranks]).min(axis=1).sort_values(kind="stable")
    )
    by = ["pamacro"] * ("pamacro" in found) + list(found)
    shown = list(ranks.loc[turns.index[:SHOWN]].sort_values(by).index) or list(ranked)
    figure = style.page(1.2 + 0.15 * len(shown))
    axes = style.panels(figure, len(found), len(found), sharey=True)
    for ax, (method, rows) in zip(axes, found.items(), strict=True):
        ax.set_title(f"{LABELS[method]}\n{len(rows):,} in any fold", size=7, loc="center")
        ax.axvline(0, color=style.INK, linewidth=0.5)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        for y in range(0, len(shown), 2):
            ax.axhspan(y - 0.5, y + 0.5, color=style.PALE, linewidth=0, zorder=0)
        if rows.empty:
            ax.set_xticks([])
            style.say(ax, "None")
            continue
        values = rows.set_index("feature").reindex(shown)
        colour, whiskers = style.METHOD_COLOURS[method], {"linewidth": 0.5}
        ax.barh(
            range(len(shown)),
            values["fold_mean"],
            0.7,
            xerr=values["fold_sd"],
            color=colour,
            error_kw=whiskers,
        )
        reach = (rows["fold_mean"].abs() + rows["fold_sd"]).max()
        tick = float(f"{0.55 * reach:.1g}")
        ax.set(xlim=(-1.05 * reach, 1.05 * reach), xticks=[-tick, 0, tick] if tick >= 0.01 else [-tick, tick])
        ax.xaxis.set_major_formatter(style.PLAIN_NUMBERS)
        ax.tick_params(axis="x", labelsize=6)
    style.name_rows(axes[0], shown, 26)
    figure.supxlabel("Weight: mean ± SD over the outer folds")
    return figure, f"The {len(shown)} {noun(view)} that lead one or more of the methods. {terms}"


def interactions(source: Source) -> style.Drawn:
    rows = source.findings("gxe", 12)
    figure = style.page(1.1 + 0.17 * len(rows))
    names = [f"{style.short(row.feature, 20)} × {style.short(row.exposure, 20)}" for row in rows.itertuples()]
    note = style.ranking(figure, rows, names, ("z", "z of the interaction"))
    passing = (rows["evidence"] == "passes").sum()
    return figure, (
        f"The {len(rows)} best-ranked gene–environment interactions, one per locus and exposure, of which "
        f"{passing or 'none'} passed the false discovery rate against the clinical outcomes. "
        f"A positive z means more disease.{note}"
    )
