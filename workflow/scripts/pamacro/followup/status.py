"""What became of each analysis and lookup, so that an empty table is never ambiguous."""

import logging

import pandas as pd

DONE = "done"
NO_ASSOCIATION = "no association"
NOT_CONFIGURED = "not configured"
NOT_APPLICABLE = "not applicable"
FAILED = "failed"


class Statuses:
    def __init__(self) -> None:
        self.rows: list[tuple[str, ...]] = []

    def add(self, analysis: str, status: str, reason: str, source: str = "", feature: str = "") -> None:
        self.rows.append((analysis, source, feature, status, reason))
        if status == FAILED:
            logging.getLogger(__name__).warning("%s failed: %s", f"{analysis} {feature}".strip(), reason)

    def add_tests(self, analysis: str, p_values: pd.Series, why_empty: str) -> None:
        tested, untested = p_values.count(), p_values.isna().sum()
        rest = f" Not testable, for too few subjects or too little variation: {untested}." if untested else ""
        if p_values.empty:
            self.add(analysis, NOT_APPLICABLE, why_empty)
        else:
            self.add(analysis, DONE if tested else FAILED, f"Tests made: {tested}.{rest}")

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=["analysis", "source", "feature", "status", "reason"])
