"""Published associations of SNPs, from the GWAS Catalog's download and from GWAS Atlas exports."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from pamacro.errors import InputError
from pamacro.followup.phewas import Association
from pamacro.io.references.text import lines
from pamacro.io.tables.cells import read_cells
from pamacro.io.tables.columns import find_column
from pamacro.io.tables.numbers import to_numbers

CATALOG_COLUMNS = ("SNPS", "DISEASE/TRAIT", "PVALUE_MLOG")
SNP_SEPARATOR = re.compile(r"\s*[;,]\s*|\s+x\s+")  # of haplotypes and interactions
SMALLEST_P = 1e-300  # stands for an export's 0


def distinct(associations: Iterable[Association]) -> list[Association]:
    """Strongest first. The Catalog repeats an association for each mapped trait; those are joined."""
    categories: dict[Association, set[str]] = {}
    for association in associations:
        categories.setdefault(replace(association, category=""), set()).add(association.category)
    joined = [replace(key, category="; ".join(sorted(names - {""}))) for key, names in categories.items()]
    return sorted(joined, key=lambda association: -(association.minus_log10_p or 0))


def allele_and_context(snp: str, risk_alleles: str, context: str) -> tuple[str, str]:
    """From the Catalog's `rs1-A; rs2-?`: this SNP's allele, and the context with any other SNPs named."""
    alleles = {
        name: allele for name, _, allele in (s.partition("-") for s in SNP_SEPARATOR.split(risk_alleles))
    }
    if len(alleles) > 1:
        context = f"{context} (jointly: {risk_alleles})".strip()
    return alleles.get(snp, "").strip(" ?"), context


def read_catalog(path: Path, snps: Collection[str]) -> dict[str, list[Association]]:
    """One pass over the file, which keeps only the rows of the given SNPs."""
    found: dict[str, list[Association]] = {snp: [] for snp in snps}
    stream = lines(path)
    number, line = next(stream, (0, ""))
    header = [name.strip().upper() for name in line.split("\t")]
    if absent := [name for name in CATALOG_COLUMNS if name not in header]:
        raise InputError(
            f"{path} lacks the columns {absent}; give the GWAS Catalog's tab-separated associations"
        )
    column = header.index("SNPS")
    for number, line in stream:
        cell = "".join(line.split("\t", column + 1)[column : column + 1]).strip()
        for snp in found.keys() & (SNP_SEPARATOR.split(cell) if not cell.isalnum() else [cell]):
            row = dict(zip(header, map(str.strip, line.split("\t")), strict=False))
            found[snp].append(_catalog_row(snp, row, f"{path}, line {number}"))
    if number <= 1 or line.count("\t") < len(header) - 1:
        raise InputError(
            f"{path} ends at line {number} without a whole row: it is cut short. Download it again"
        )
    return {snp: distinct(associations) for snp, associations in found.items()}


def _catalog_row(snp: str, row: dict[str, str], place: str) -> Association:
    try:
        strength = float(row["PVALUE_MLOG"]) if row["PVALUE_MLOG"] else None
    except (KeyError, ValueError):
        raise InputError(
            f"{place}: PVALUE_MLOG is {row.get('PVALUE_MLOG')!r}, which is not a number"
        ) from None
    allele, context = allele_and_context(
        snp, row.get("STRONGEST SNP-RISK ALLELE", ""), row.get("P-VALUE (TEXT)", "")
    )
    return Association(
        trait=row.get("DISEASE/TRAIT", ""),
        minus_log10_p=strength,
        category=row.get("MAPPED_TRAIT", ""),
        context=context,
        effect_allele=allele,
        effect=f"{row.get('OR OR BETA', '')} {row.get('95% CI (TEXT)', '')}".strip(),
        study=row.get("STUDY ACCESSION", ""),
        pubmed_id=row.get("PUBMEDID", ""),
    )


def read_atlas(path: Path) -> list[Association]:
    """One SNP's export. The file does not say which SNP it is about."""
    cells = read_cells(path)
    trait, p_value = (find_column(cells.columns, name, str(path)) for name in ("Trait", "P-value"))
    associations = []
    for (number, row), p in zip(cells.iterrows(), to_numbers(cells[[p_value]], str(path))[:, 0], strict=True):
        if not 0 <= p <= 1:
            raise InputError(f"{path}, line {number}: the P-value {row[p_value]!r} is not between 0 and 1")
        fields = row.rename(str.casefold)
        associations.append(
            Association(
                trait=row[trait],
                minus_log10_p=-math.log10(p or SMALLEST_P),
                category=fields.get("domain", ""),
                context="" if p else "(the export gives P as 0)",
                effect_allele=fields.get("ea", ""),
                study=fields.get("atlas id", ""),
                pubmed_id=fields.get("pmid", ""),
            )
        )
    return distinct(associations)
