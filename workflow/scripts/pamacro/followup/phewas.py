"""What else the followed SNPs are associated with, in each source that the config names."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import asdict, dataclass
from itertools import filterfalse
from typing import Any

import pandas as pd

from pamacro.followup.selection import Feature
from pamacro.followup.status import DONE, FAILED, NO_ASSOCIATION, NOT_APPLICABLE, NOT_CONFIGURED, Statuses

COLUMNS = (
    "snp", "evidence", "source", "trait", "category", "context", "p_value", "minus_log10_p", "threshold",
    "significant", "effect_allele", "effect", "study", "pubmed_id", "retrieved",
)  # fmt: skip
GENOME_WIDE = 5e-8
RSID = re.compile(r"(?<![a-z0-9])rs[0-9]+", re.IGNORECASE)


@dataclass(frozen=True)
class Association:
    trait: str
    minus_log10_p: float | None  # the Catalog gives a few only in words, in the context
    category: str = ""
    context: str = ""
    effect_allele: str = ""
    effect: str = ""
    study: str = ""
    pubmed_id: str = ""


class LookupFailed(Exception):
    """The service gave no usable answer. That is never the same as no association."""


def rsid(snp: Feature) -> str | None:
    """Arrays decorate their ids, as in `GSA-rs7412` and `rs7412_T`."""
    return found[0].lower() if (found := RSID.search(snp.name)) else None


class Phewas:
    """Gathers the sources' rows, and records one status for each lookup. A source is a function to call."""

    def __init__(self, snps: list[Feature], statuses: Statuses) -> None:
        self.snps, self.statuses = snps, statuses
        self.rows: list[dict[str, Any]] = []

    def atlas(self, exports: Mapping[str, Callable[[], list[Association]]], studies: int) -> None:
        """An export lists only P < 0.05, so the threshold counts the GWAS searched and not the rows."""
        if not self._applies("gwas_atlas", bool(exports)):
            return
        unused = dict(exports)
        for snp in self.snps:
            if key := next((key for key in (snp.name, rsid(snp)) if key in exports), None):
                self._add("gwas_atlas", snp, exports[key](), 0.05 / studies)
                unused.pop(key, None)
            else:
                reason = "references.gwas_atlas names no export for this SNP."
                self.statuses.add("phewas", NOT_CONFIGURED, reason, "gwas_atlas", snp.name)
        for name in unused:
            reason = "It has an export, but is not followed; name it in followup.snps."
            self.statuses.add("phewas", NOT_APPLICABLE, reason, "gwas_atlas", name)

    def catalog(
        self, read: Callable[[Collection[str]], dict[str, list[Association]]] | None, simulated: bool
    ) -> None:
        """A simulated Catalog knows its SNPs by the cohort's ids, a real one by rsID."""
        if self._applies("gwas_catalog", read is not None) and read:
            keys = {snp: snp.name for snp in self.snps} if simulated else self._rsids("gwas_catalog")
            found = read(keys.values()) if keys else {}
            for snp, key in keys.items():
                self._add("gwas_catalog", snp, found[key], GENOME_WIDE)

    def catalog_api(self, ask: Callable[[str], tuple[list[Association], str]] | None) -> None:
        if self._applies("gwas_catalog_api", ask is not None) and ask:
            for snp, key in self._rsids("gwas_catalog_api").items():
                try:
                    found, retrieved = ask(key)
                except LookupFailed as error:
                    reason = f"{error} The next run asks again."
                    self.statuses.add("phewas", FAILED, reason, "gwas_catalog_api", snp.name)
                else:
                    self._add("gwas_catalog_api", snp, found, GENOME_WIDE, retrieved)

    def table(self) -> pd.DataFrame:
        rank = {snp.name: place for place, snp in enumerate(self.snps)}
        rows = sorted(self.rows, key=lambda row: (rank[row["snp"]], -(row["minus_log10_p"] or 0)))
        table = pd.DataFrame(rows, columns=COLUMNS).astype({"minus_log10_p": float})
        return table.assign(p_value=10 ** -table["minus_log10_p"])

    def _applies(self, source: str, configured: bool) -> bool:
        if not self.snps:
            self.statuses.add("phewas", NOT_APPLICABLE, "There is no SNP to follow.", source)
        elif not configured:
            self.statuses.add("phewas", NOT_CONFIGURED, f"Set references.{source}.", source)
        return configured and bool(self.snps)

    def _rsids(self, source: str) -> dict[Feature, str]:
        for snp in filterfalse(rsid, self.snps):
            self.statuses.add("phewas", NOT_APPLICABLE, "Its id holds no rsID to look up.", source, snp.name)
        return {snp: key for snp in self.snps if (key := rsid(snp))}

    def _add(
        self, source: str, snp: Feature, found: list[Association], level: float, retrieved: str = ""
    ) -> None:
        shared = {"snp": snp.name, "evidence": snp.evidence, "source": source, "retrieved": retrieved}
        passing = [(each.minus_log10_p or 0) > -math.log10(level) for each in found]
        for each, passes in zip(found, passing, strict=True):
            self.rows.append(shared | asdict(each) | {"threshold": level, "significant": passes})
        reason = f"Associations listed: {len(found)}, of which {sum(passing)} have P < {level:.2g}."
        reason = (reason if found else "The source lists none.") + (
            f" Retrieved {retrieved}." if retrieved else ""
        )
        self.statuses.add("phewas", DONE if found else NO_ASSOCIATION, reason, source, snp.name)
