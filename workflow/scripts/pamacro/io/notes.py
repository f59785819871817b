"""The account of who and what was kept or dropped, and why. It holds counts, never subject ids."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from pamacro.errors import examples

COLUMNS = ["view", "file", "unit", "status", "count", "reason"]


@dataclass(frozen=True)
class Notes:
    """`about` gives a writer for one view or file, which adds to the same rows."""

    view: str = "subjects"
    file: str = ""
    rows: list[tuple[str, str, str, str, int, str]] = field(default_factory=list)

    def about(self, view: str, file: str = "") -> "Notes":
        return Notes(view, file, self.rows)

    def add(self, status: str, count: int, unit: str, reason: str) -> None:
        """`status` is kept, dropped, changed, note or warning. A count of zero is recorded only if kept."""
        if count or status == "kept":
            self.rows.append((self.view, self.file, unit, status, int(count), reason))

    def columns(self, status: str, names: Iterable[object], reason: str, shown: int = 6) -> None:
        listed = list(names)
        self.add(status, len(listed), "columns", f"{reason}: {examples(listed, shown)}")

    def table(self) -> pd.DataFrame:
        """Grouped by view, with the subjects last."""
        views = list(dict.fromkeys(row[0] for row in self.rows))
        rows = sorted(self.rows, key=lambda row: (row[0] == "subjects", views.index(row[0])))
        return pd.DataFrame(rows, columns=COLUMNS)

    def text(self) -> str:
        lines = []
        for view, rows in self.table().groupby("view", sort=False):
            lines.append(f"  {view}")
            for _, file, unit, status, count, reason in rows.to_numpy():
                lines.append(f"    {status:<8}{count:>9,} {unit:<9}{reason}{f' ({file})' if file else ''}")
        return "\n".join(lines)
