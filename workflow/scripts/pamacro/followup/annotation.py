"""The genes near the followed SNPs, their expression, and the gene sets that they fall in."""

from pathlib import Path

import pandas as pd

from pamacro.features import Variants
from pamacro.followup.enrichment import COLUMNS as ENRICHMENT_COLUMNS
from pamacro.followup.enrichment import enrichment_table
from pamacro.followup.selection import Feature
from pamacro.followup.status import DONE, NO_ASSOCIATION, NOT_APPLICABLE, NOT_CONFIGURED, Statuses
from pamacro.io.references.expression import read_brainspan, read_gtex
from pamacro.io.references.gene_sets import GeneSets
from pamacro.io.references.genes import Genes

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
READERS = {"gtex": read_gtex, "brainspan": read_brainspan}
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


def expression_table(mapped: pd.DataFrame, files: dict[str, Path | None], statuses: Statuses) -> pd.DataFrame:
    evidence, parts = dict(mapped.drop_duplicates("gene")[["gene", "evidence"]].to_numpy()), []
    for source, path in files.items():
        if path is None:
            statuses.add("expression", NOT_CONFIGURED, f"Set references.{source}.", source)
        elif not evidence:
            statuses.add("expression", NOT_APPLICABLE, NO_GENES, source)
        else:
            found = dict(list(READERS[source](path, evidence).groupby("gene")))
            parts += [found[g].assign(source=source, evidence=evidence[g]) for g in evidence if g in found]
            reason = f"The file has {len(found)} of the {len(evidence)} genes."
            if absent := [gene for gene in evidence if gene not in found]:
                reason += f" It lacks {', '.join(absent)}."
            statuses.add("expression", DONE if found else NOT_APPLICABLE, reason, source)
    return stack(parts, EXPRESSION_COLUMNS)


def view_enrichment(
    view: str, selected: dict[str, Feature], candidates: set[str], sets: GeneSets | None, statuses: Statuses
) -> pd.DataFrame:
    """Only the sets that hold a selected gene are listed, but the q-values count all that were tested."""
    listed = []
    if sets is None:
        statuses.add("enrichment", NOT_CONFIGURED, "Set references.gene_sets.", view)
    elif not selected:
        statuses.add(
            "enrichment", NOT_APPLICABLE, NO_GENES if view == "snp" else "There are no proteins.", view
        )
    elif candidates <= selected.keys():
        reason = "Every candidate is selected, so there is no background to compare with."
        statuses.add("enrichment", NOT_APPLICABLE, reason, view)
    elif (tested := enrichment_table({g: f.name for g, f in selected.items()}, candidates, sets)).empty:
        reason = "No candidate's name is in any gene set; both must use the same symbols or ids."
        statuses.add("enrichment", NOT_APPLICABLE, reason, view)
    else:
        listed = [
            tested[tested["overlap"] > 0].assign(view=view, evidence=next(iter(selected.values())).evidence)
        ]
        reason = (
            f"Sets tested: {len(tested)}, of which {len(listed[0])} hold a selected gene and "
            f"{(tested['q_value'] <= 0.05).sum()} have q ≤ 0.05."
        )
        statuses.add("enrichment", DONE if len(listed[0]) else NO_ASSOCIATION, reason, view)
    return stack(listed, ENRICHMENT_COLUMNS)
