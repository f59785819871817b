"""What the references say of the findings: Fig. 6 (PheWAS), gene expression and enrichment."""

import numpy as np
import seaborn as sns
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from pamacro.report.figures import style
from pamacro.report.figures.source import Skipped, Source, noun

SOURCES = {"gwas_atlas": "GWAS Atlas", "gwas_catalog": "GWAS Catalog", "gwas_catalog_api": "GWAS Catalog API"}
LOOKUPS, TRAITS, GENES, BIRTH = 4, 10, 14, 38


def phewas(source: Source) -> style.Drawn:
    rows = source.follow_up("phewas").fillna({"category": "Other"})
    if (rows := rows.dropna(subset="minus_log10_p")).empty:
        raise Skipped("None of the associations in phewas.tsv has a P-value.")
    lookups = list(rows.groupby(["snp", "source"], sort=False))[:LOOKUPS]
    best = [
        part.sort_values("minus_log10_p", ascending=False, kind="stable")
        .drop_duplicates("trait")
        .head(TRAITS)
        for _, part in lookups
    ]
    categories = [c for c in dict.fromkeys(c for part in best for c in part["category"]) if c != "Other"][:6]
    looks = style.looks(categories)
    other = (style.GREY, "X")
    heights = [len(part) + 1 for part in best]
    figure = style.page(1.15 + 0.45 * len(best) + 0.145 * sum(heights))
    axes = style.panels(figure, len(best), 1, height_ratios=heights)
    for ax, ((snp, origin), everything), part in zip(axes, lookups, best, strict=True):
        ax.hlines(range(len(part)), 0, part["minus_log10_p"], color="#CCCCCC")
        for y, row in enumerate(part.itertuples()):
            colour, marker = looks.get(row.category, other)
            ax.plot(row.minus_log10_p, y, marker, color=colour, markersize=4.5)
        ax.axvline(-np.log10(part["threshold"].iloc[0]), color=style.INK, linestyle="--", linewidth=0.7)
        style.name_rows(ax, part["trait"], 56)
        traits = everything["trait"].nunique()
        ax.set_title(f"{style.short(snp, 24)} in the {SOURCES[origin]}: {len(part)} of {traits:,} traits")
        ax.set_xlim(left=0)
    axes[-1].set_xlabel("−log₁₀ P")
    if any(category not in looks for part in best for category in part["category"]):
        looks["Other"] = other
    entries = style.markers(looks, 55)
    entries["Significance level"] = Line2D([], [], color=style.INK, linestyle="--", linewidth=0.7)
    style.legend_below(figure, entries, columns=2)
    return figure, (
        "The traits most strongly associated with the top SNPs in the reference, each at its best study. "
        f"phewas.tsv holds every association.{style.caveats(rows)}"
    )


def tissues(source: Source) -> style.Drawn:
    rows = source.follow_up("expression", source="gtex")
    values = rows.groupby(["sample", "gene"])["value"].max().unstack()[rows["gene"].unique()[:GENES]]
    figure = style.page(1.3 + 0.125 * max(len(values), 8))
    figure.set_figwidth(min(style.WIDTH, 3.6 + 0.32 * values.shape[1]))
    ax = figure.subplots()
    bar = {"label": "log₁₀(TPM + 1)", "shrink": min(1, 16 / len(values)), "aspect": 15}
    unlabelled = {"xticklabels": False, "yticklabels": False}
    sns.heatmap(np.log10(values.to_numpy() + 1), ax=ax, cmap="viridis", vmin=0, cbar_kws=bar, **unlabelled)
    ax.set_xticks(np.arange(values.shape[1]) + 0.5, [style.short(gene, 18) for gene in values], rotation=90)
    ax.set_yticks(np.arange(len(values)) + 0.5, [style.short(name, 44) for name in values.index], size=6.5)
    return figure, f"Median expression by tissue of the genes near the top SNPs.{style.caveats(rows)}"


def ages(source: Source) -> style.Drawn:
    rows = source.follow_up("expression", source="brainspan")
    genes = rows["gene"].unique()[: len(style.PALETTE)]
    figure = style.page(3.1)
    ax, entries = figure.subplots(), {}
    for gene, (colour, marker) in style.looks(genes).items():
        own = rows[rows["gene"] == gene].groupby("weeks")["value"].max()
        (entries[style.short(gene, 18)],) = ax.plot(np.log10(own + 1), marker=marker, color=colour, ms=3)
    ax.set(xscale="log", xlabel="Age (pcw: weeks after conception)", ylabel="log₁₀(RPKM + 1)")
    limits = ax.get_xlim()
    ticks: dict[str, float] = {"8 pcw": 8, "16 pcw": 16, "Birth": BIRTH}
    ticks |= {f"{years} y": BIRTH + 52.18 * years for years in (1, 3, 10, 20, 40)}
    ax.set_xticks(list(ticks.values()), list(ticks))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.axvline(BIRTH, color=style.GREY, linewidth=0.6, linestyle=":")
    ax.set_xlim(limits)
    style.legend_below(figure, entries, columns=4)
    return figure, (
        f"Median expression in the brain by age, for the first {len(genes)} of the genes near the top SNPs."
        + style.caveats(rows)
    )


def enrichment(source: Source) -> style.Drawn:
    rows = source.follow_up("enrichment")
    views = {view: part.head(10) for view, part in rows.groupby("view", sort=False)}
    heights = [len(part) + 1 for part in views.values()]
    figure = style.page(0.9 + 0.35 * len(views) + 0.16 * sum(heights))
    axes = style.panels(figure, len(views), 1, height_ratios=heights)
    for ax, (view, part) in zip(axes, views.items(), strict=True):
        strength = -np.log10(part["p_value"].clip(lower=1e-300))
        verdict = np.where(part["q_value"] < 0.05, "passes", "")
        filled, empty = style.evidence_bars(ax, part.assign(x=strength, evidence=verdict), "x").values()
        counts = [f"{row.overlap} of {row.set_size}" for row in part.itertuples()]
        ax.bar_label(ax.containers[0], counts, padding=3, size=6.5)  # type: ignore[arg-type]
        # Some files give a code and then the name, and others the name and then a source or an address.
        coded = part["gene_set"].str.fullmatch(r"\S*\d{4,}") & ~part["description"].fillna(
            "://"
        ).str.contains("://")
        style.name_rows(ax, part["description"].where(coded, part["gene_set"]), 48)
        ax.set_title("Genes near the top SNPs" if view == "snp" else f"The top {noun(view)}")
        ax.set_xlim(0, 1.2 * max(strength.max(), 1))
    axes[-1].set_xlabel("−log₁₀ P")
    style.legend_below(figure, {"q < 0.05": filled, "Not significant": empty})
    return figure, (
        "Gene sets among the selected genes, against the genes that could have been selected. Labels count a "
        "set's selected genes. Neighbouring genes are selected together, which flatters P."
        + style.caveats(rows)
    )
