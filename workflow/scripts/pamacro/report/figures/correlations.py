"""Fig. 5b, the correlation heat map, and Fig. 7, regions against a score."""

from typing import Any

import numpy as np
import seaborn as sns

from pamacro.report.figures import style
from pamacro.report.figures.source import Skipped, Source, heading, p_text, signed


def correlations(source: Source) -> style.Drawn:
    rows = source.follow_up("correlations", view="snp")
    snps, views = rows["feature"].unique()[:20], rows.groupby("target_view", sort=False)
    targets = {view: part["target"].unique()[:12] for view, part in views}
    longest = max(len(style.short(name, 36)) for names in targets.values() for name in names)
    figure = style.page(0.9 + 0.05 * longest + 0.26 * max(len(snps), 2))
    widths = [max(len(names), 3) for names in targets.values()]
    *axes, bar = figure.subplots(1, len(targets) + 1, width_ratios=[*widths, 0.025 * sum(widths)])
    reach = np.nanmax([rows["r"].abs().max(), 0.2])
    for ax, (view, part) in zip(axes, views, strict=True):
        r, p, q = (
            part.pivot(index="feature", columns="target", values=column).reindex(
                index=snps, columns=targets[view]
            )
            for column in ("r", "p_value", "q_value")
        )
        sns.heatmap(
            r.to_numpy(),
            ax=ax,
            annot=np.where(q < 0.05, "⊗", np.where(p < 0.05, "×", "")),
            fmt="",
            annot_kws={"size": 9},
            cmap=style.DIVERGING,
            vmin=-reach,
            vmax=reach,
            linewidths=0.5,
            cbar=ax is axes[0],
            cbar_ax=bar,
            cbar_kws={"label": "Correlation"},
            xticklabels=False,
            yticklabels=False,
        )
        ax.set_xticks(np.arange(r.shape[1]) + 0.5, [style.short(name, 36) for name in r], rotation=90)
        ax.set_title(heading(view))
    axes[0].set_yticks(np.arange(len(snps)) + 0.5, [style.short(name, 24) for name in snps], rotation=0)
    figure.supxlabel("×  P < 0.05        ⊗  q < 0.05", size=7)
    return figure, (
        "Correlations of the top SNPs with the top proteins and imaging features, given any covariates. "
        f"The paper's mark, ×, is uncorrected; ⊗ allows for the number of pairs.{style.caveats(rows)}"
    )


def regions_and_score(source: Source) -> style.Drawn:
    if (points := source.tables["region_scores"]).empty:
        raise Skipped("The study has no scores.")
    score = source.options.get("score") or points["target"].iloc[0]
    if (points := points[points["target"] == score]).empty:
        raise Skipped(f"figures.score is {score!r}, which is not among the scores.")
    tests = source.rows("correlations", view="imaging", target=score).set_index("feature")
    points = points.assign(diagnosis=points["diagnosis"].fillna("Unknown").astype(str))
    looks = style.looks([*source.classes(), *points["diagnosis"].unique()])
    regions = points.groupby("region", sort=False)
    columns = 2 if len(regions) == 4 else 3
    figure = style.page(0.5 + 2.1 * -(-len(regions) // columns))
    axes = style.panels(figure, len(regions), columns, sharey=True, gridspec_kw={"hspace": 0.07})
    for index, (ax, (region, part)) in enumerate(zip(axes, regions, strict=True)):
        crowded = len(part) > 600
        for label, own in sorted(part.groupby("diagnosis"), key=lambda group: -len(group[1])):
            colour, marker = looks[label]
            dots: dict[str, Any] = {
                "s": 3 if crowded else 8,
                "alpha": 0.5 if crowded else 0.75,
                "rasterized": crowded,
            }
            ax.scatter(own["region_value"], own["score_value"], c=colour, marker=marker, linewidths=0, **dots)
        line = {"color": style.INK, "line_kws": {"linewidth": 1}}
        sns.regplot(part, x="region_value", y="score_value", ax=ax, scatter=False, ci=None, **line)
        test = tests.loc[region]
        title = (
            f"r = {signed(test['r'])}, {p_text(test['p_value'])}" if np.isfinite(test["r"]) else "r undefined"
        )
        ax.set(title=style.lettered(index, title), xlabel=style.short(region, 36))
        ax.set_ylabel(style.short(score) if index % columns == 0 else "")
        ax.locator_params(nbins=5)
    if source.classes():
        style.legend_below(figure, style.markers(looks, 20), columns=5)
    return figure, (
        f"The top imaging features against {score}, in their own units, with least-squares lines. "
        f"r allows for any covariates.{style.caveats(tests)}"
    )
