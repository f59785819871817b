"""Table 1 of the paper: what each part of the model adds, on the same folds."""

import pandas as pd

from pamacro.evaluation.comparison import by_fold, fold_test
from pamacro.methods.registry import ABLATION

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
    variants = {variant.row: name for name, variant in ABLATION.items()}
    rows = []
    for variant, (row, description, versus) in ABLATION.items():
        label = {"row": row, "variant": variant, "description": description}
        if variant in skipped:
            rows.append(label | {"note": f"skipped: {skipped[variant]}"})
            continue
        while versus and variants[versus] in skipped:
            versus = ABLATION[variants[versus]].versus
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
