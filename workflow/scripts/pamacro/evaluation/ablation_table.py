"""Table 1 of the paper: what each part of the model adds, on the same folds."""

import pandas as pd

from pamacro.evaluation.comparison import by_fold, fold_test

# Row, variant, description, and the row that it is tested against.
ROWS = (
    ("a", "ablation_ridge", "Separate tasks, ridge penalty", ""),
    ("b", "ablation_sparse", "Separate tasks, sparse penalties", "a"),
    ("c", "ablation_separate", "Separate tasks, each with the pathogenesis terms", "b"),
    ("d", "ablation_joint", "Both tasks in one fit", "c"),
    ("e", "pamacro", "With the unlabelled subjects", "d"),
    ("no_gxe", "ablation_no_gxe", "The full model without gene–environment terms", "e"),
)
METRICS = ("r", "accuracy", "f1_macro", "auc", "log_loss")
COLUMNS = (
    "row", "variant", "description", "metric", "mean", "sd", "versus", "difference", "ci_low", "ci_high",
    "p_corrected", "note",
)  # fmt: skip


def ablation_table(performance: pd.DataFrame, skipped: dict[str, str], outer: int) -> pd.DataFrame:
    """`performance` holds the variants that ran, and `skipped` the reasons of the rest.

    r is the mean over the scores. A row whose predecessor was skipped is tested against the one before that.
    """
    tables: dict[str, pd.DataFrame] = {}
    for (_, metric), table in by_fold(performance).items():
        tables.setdefault(metric, table)
    stopped = performance[performance["note"].str.contains("not converge")]["method"].to_numpy()
    variants, parents = {row[0]: row[1] for row in ROWS}, {row[0]: row[3] for row in ROWS}
    rows = []
    for row, variant, description, versus in ROWS:
        label = {"row": row, "variant": variant, "description": description}
        if variant in skipped:
            rows.append(label | {"note": f"skipped: {skipped[variant]}"})
            continue
        while versus and variants[versus] in skipped:
            versus = parents[versus]
        for metric in (metric for metric in METRICS if metric in tables):
            values = tables[metric][variant]
            found = label | {"metric": metric, "mean": values.mean(), "sd": values.std(), "note": ""}
            if versus:
                difference = values - tables[metric][variants[versus]]
                found |= {"versus": versus, "difference": difference.mean()}
                found |= fold_test(difference.to_numpy(), outer)
            if variant in stopped:
                found["note"] = "; ".join(filter(None, (found["note"], "a fit did not converge")))
            rows.append(found)
    return pd.DataFrame(rows, columns=COLUMNS)
