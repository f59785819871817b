"""The genes near the followed SNPs, and their expression."""

from collections.abc import Callable, Collection

import pandas as pd

from pamacro.data.genes import Genes
from pamacro.features import Variants
from pamacro.followup.selection import Feature
from pamacro.followup.status import DONE, NO_ASSOCIATION, NOT_APPLICABLE, NOT_CONFIGURED, Statuses

GENE_COLUMNS = (
    "snp",
    "evidence",
    "chromosome",
    "position",
    "gene",
    "start",
    "end",
    "distance",
    "nearest",
    "build",
)
EXPRESSION_COLUMNS = ("source", "gene", "gene_id", "evidence", "sample", "weeks", "samples", "value", "unit")
Expression = Callable[[Collection[str]], pd.DataFrame]  # from genes to their rows in one source
NO_GENES = "No gene is mapped to a followed SNP."


def stack(tables: list[pd.DataFrame], columns: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame([row for table in tables for row in table.to_dict("records")], columns=columns)


def gene_table(
    snps: list[Feature], variants: Variants, genes: Genes | None, window: int, build: str, statuses: Statuses
) -> pd.DataFrame:
    parts = []
    if not snps:
        statuses.add("genes", NOT_APPLICABLE, "There is no SNP to follow.")
    elif genes is None:
        statuses.add("genes", NOT_CONFIGURED, "Set references.genes and references.build.")
    else:
        for snp in snps:
            chromosome, position = str(variants.chromosome[snp.index]), int(variants.position[snp.index])
            near = genes.near(chromosome, position, position, window)
            if position <= 0 or not genes.covers(chromosome):
                reason = f"The gene list does not cover its place, {chromosome}:{position}."
                statuses.add("genes", NOT_APPLICABLE, reason, feature=snp.name)
                continue
            reason = f"Genes within {window // 1000} kb: {len(near)}."
            statuses.add("genes", DONE if len(near) else NO_ASSOCIATION, reason, feature=snp.name)
            near = near.assign(snp=snp.name, evidence=snp.evidence, chromosome=chromosome, position=position)
            parts.append(near.assign(nearest=near["distance"] == near["distance"].min(), build=build))
    return stack(parts, GENE_COLUMNS)


def expression_table(
    mapped: pd.DataFrame, sources: dict[str, Expression | None], statuses: Statuses
) -> pd.DataFrame:
    evidence, parts = dict(mapped.drop_duplicates("gene")[["gene", "evidence"]].to_numpy()), []
    for source, read in sources.items():
        if read is None:
            statuses.add("expression", NOT_CONFIGURED, f"Set references.{source}.", source)
        elif not evidence:
            statuses.add("expression", NOT_APPLICABLE, NO_GENES, source)
        else:
            found = dict(list(read(evidence).groupby("gene")))
            parts += [found[g].assign(source=source, evidence=evidence[g]) for g in evidence if g in found]
            reason = f"The file has {len(found)} of the {len(evidence)} genes."
            if absent := [gene for gene in evidence if gene not in found]:
                reason += f" It lacks {', '.join(absent)}."
            statuses.add("expression", DONE if found else NOT_APPLICABLE, reason, source)
    return stack(parts, EXPRESSION_COLUMNS)
