"""One study's findings in plain words, and how far to trust them. Verdicts rest on the corrected test."""

from typing import Any

import pandas as pd

from pamacro.methods.registry import METHODS
from pamacro.report.figures.source import LABELS, LEVELS, Source, heading, p_text, signed
from pamacro.results import ALPHA, MEAN_OF_SCORES

Line = tuple[str, str]  # a plain sentence, and the figures behind it
Point = tuple[str, list[Line]]  # under a heading
NAMED = 6
PAPERS_BASELINES = [name for name, method in METHODS.items() if method.standing == "paper's baseline"]
RIVALS = LABELS | {
    "covariates_only": "guessing from any covariates alone",
    "majority_class": "always naming the commonest class",
}
OPTIMISM = (
    "ANOVA, correlations and mediation of selected features reuse the subjects that selected them, so their "
    "P-values are optimistic. None of them shows cause."
)


def _listed(names: Any) -> str:
    names = list(names)
    return ", ".join(names[:NAMED]) + f" and {len(names) - NAMED} more" * (len(names) > NAMED)


def _versus(row: pd.Series, who: str = "It", role: str = "") -> Line:
    rival = f"{role}{RIVALS[row['baseline']]} ({signed(row['baseline_mean'])})"
    if pd.isna(row["p_corrected"]):
        return f"{who} was not tested against {rival}.", row["note"].removeprefix(
            "not tested: "
        ).capitalize() + "."
    verb = {row["method"]: "does better than", row["baseline"]: "does worse than"}
    interval = f"95% CI {signed(row['ci_low'], 3)} to {signed(row['ci_high'], 3)}"
    return (
        f"{who} {verb.get(row['better'], 'cannot be told apart from')} {rival}.",
        f"Difference {signed(row['difference'], 3)}, {interval}, corrected {p_text(row['p_corrected'])}.",
    )


def _prediction(source: Source, metric: str, label: str) -> list[Line]:
    """The proposed method is fixed in advance; its rival is the strongest of the others."""
    rows = source.rows("comparison", metric=metric)
    target, method = rows.iloc[0][["target", "method"]]
    rows = rows[rows["target"] == target].sort_values("baseline_mean", ascending=False, kind="stable")
    own = source.rows("summary", method=method, target=target, metric=metric).iloc[0]
    if pd.isna(own["mean"]):
        return [(f"{label} is undefined in every fold: too few distinct outcomes were held out.", "")]
    low, high = max(own["ci_low"], -1 if metric == "r" else 0), min(own["ci_high"], 1)
    what, label = ("the scores", f"mean {label}") if target == MEAN_OF_SCORES else (target, label)
    ours = rows[rows["method"] == method]
    lines = [
        (
            f"In held-out subjects, {LABELS[method]} predicts {what} with {label} = {signed(own['mean'])}.",
            f"95% CI {signed(low)} to {signed(high)}." if pd.notna(low) else "",
        ),
        _versus(ours[ours["baseline"] == "covariates_only"].iloc[0]),
    ]
    if len(rivals := ours[~ours["baseline"].isin(LEVELS)]):
        lines.append(_versus(rivals.iloc[0], role="the best other method, "))
    papers = rows[(rows["method"] == "pamacro") & rows["baseline"].isin(PAPERS_BASELINES)]
    if method != "pamacro" and len(papers):
        who = f"The paper's model, Pa-MACRO ({signed(papers['method_mean'].iloc[0])}),"
        lines.append(_versus(papers.iloc[0], who, "its best baseline, "))
    return lines


def _names(rows: pd.DataFrame) -> list[str]:
    return [" × ".join(pair.dropna()) for _, pair in rows[["feature", "exposure"]].iterrows()]


def _biomarkers(source: Source) -> list[Point]:
    points = []
    for row in source.tables["findings"].itertuples():
        if row.view == "pair":
            passing = source.rows("snp_protein_pairs", evidence="passes")
            names = [f"{pair.snp} with {pair.protein}" for pair in passing.itertuples()]
        else:
            names = _names(source.rows("biomarkers", view=row.view, evidence="passes", lead=True))
        caution = " A pair need not bear on the outcomes." * (row.view == "pair")
        lines = [(row.verdict, f"Strongest first: {_listed(names)}.{caution}" if names else "")]
        if pd.notna(row.imaging_passing):
            passing = source.rows("biomarkers", view=row.view, imaging_evidence="passes", imaging_lead=True)
            names = _names(passing.sort_values("imaging_p_value", kind="stable"))
            leading = f"Strongest first: {_listed(names)}. This is no claim about disease." if names else ""
            lines.append((row.imaging_verdict, leading))
        points.append((heading(row.view), lines))
    return points


def _ablation(rows: pd.DataFrame) -> list[Line]:
    metric, label = ("r", "r") if (rows["metric"] == "r").any() else ("auc", "the AUC")
    steps = rows[(rows["metric"] == metric) & rows["versus"].notna()]
    clear = steps[steps["p_corrected"] < ALPHA]
    changes = [
        f"Row ({row.row}) {'raises' if row.difference > 0 else 'lowers'} it by {abs(row.difference):.3f} "
        f"from row ({row.versus}), corrected {p_text(row.p_corrected)}."
        for row in clear.itertuples()
    ]
    return [
        (
            f"{len(clear) or 'None'} of the {len(steps)} steps in Table 1 clearly changed {label}.",
            " ".join(changes),
        )
    ]


def findings(source: Source) -> list[Point]:
    points = []
    if len(source.rows("comparison", metric="r")):
        points.append(("Scores", _prediction(source, "r", "r")))
    if len(majority := source.rows("comparison", metric="accuracy", baseline="majority_class")):
        row = majority.iloc[0]
        accuracy = _versus(row, f"In accuracy, {LABELS[row['method']]} ({row['method_mean']:.2f})")
        points.append(("Diagnosis", [*_prediction(source, "auc", "AUC"), accuracy]))
    points += _biomarkers(source)
    if "ablation" in source.tables:
        points.append(("Ablation", _ablation(source.tables["ablation"])))
    return points


def trust(source: Source) -> list[tuple[bool, str]]:
    """Sentences, each with whether it is a cause for concern. Concerns come first."""
    subjects = source.rows("cohort", role="subjects")["n"].iloc[-1]
    fits = source.tables["convergence"]
    stopped = fits[~fits["converged"].astype(bool)]
    internal = (
        f"Performance is cross-validated within these {subjects:,} subjects. It may be lower in others."
    )
    points = [(False, internal), (False, OPTIMISM)]
    if len(stopped):
        methods = ", ".join(LABELS[method] for method in stopped["method"].unique())
        points.append((True, f"{len(stopped)} of {len(fits)} fits did not converge ({methods})."))
    else:
        points.append((False, f"All {len(fits)} fits converged."))
    if undefined := source.tables["performance"]["value"].isna().sum():
        points.append((True, f"{undefined} per-fold metrics are undefined, and means leave them out."))
    for row in source.rows("term_tests", term="pathway", part="all").itertuples():
        points.append(
            (
                not row.p_value < ALPHA,
                f"The link of SNPs and proteins with imaging: {row.verdict}",
            )
        )
    points += [
        (bool(row.concern), f"Ancestry: {row.verdict}")
        for row in source.rows("ancestry", check="overall").itertuples()
    ]
    for row in source.rows("check", status="warning").head(NAMED).itertuples():
        points.append((True, f"Input warning ({row.view}): {row.reason}"))
    for row in source.rows("followup_status", status="failed").drop_duplicates("analysis").itertuples():
        points.append(
            (True, f"A lookup failed, which is no evidence of absence ({row.analysis}): {row.reason}")
        )
    return sorted(points, key=lambda point: not point[0])
