"""PheWAS, genes, expression and enrichment for one imaging entry's findings."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from pamacro.data.preprocessing import Preprocessing
from pamacro.followup.annotation import expression_table, gene_table, stack, view_enrichment
from pamacro.followup.enrichment import COLUMNS as ENRICHMENT_COLUMNS
from pamacro.followup.phewas import Phewas
from pamacro.followup.selection import select
from pamacro.followup.status import FAILED, Statuses
from pamacro.io.references.gene_sets import read_gene_sets
from pamacro.io.references.genes import read_genes
from pamacro.io.store import load_study
from pamacro.results import read_table, write_table


def run(
    study: Path,
    biomarkers: Path,
    earlier_status: Path,
    gene_list: list[Path],
    gwas_atlas: list[Path],
    gwas_catalog: list[Path],
    gtex: list[Path],
    brainspan: list[Path],
    gene_sets: list[Path],
    settings: dict[str, Any],
    references: dict[str, Any],
    build: str,
    cache: str,
    failure_stamp: str,
    phewas: Path,
    genes: Path,
    expression: Path,
    enrichment: Path,
    status: Path,
) -> None:
    """Each reference is a list of at most one file, but `gwas_atlas` has one for each SNP that it names."""
    cohort, statuses = load_study(study).cohort, Statuses()
    selection = select(cohort, read_table(biomarkers), settings | {"regions": []})
    snps, window = {snp.name: snp for snp in selection["snp"]}, references["window_kb"] * 1000

    listed = read_genes(gene_list[0]) if gene_list else None
    candidates: set[str] = set()
    if listed is not None:
        listed.check_build(cohort.variants, build)
        eligible = Preprocessing.fit(cohort).snp_scale > 0
        candidates = listed.near_any(
            cohort.variants.chromosome[eligible], cohort.variants.position[eligible], window
        )
    mapped = gene_table(selection["snp"], cohort.variants, listed, window, build, statuses)
    write_table(mapped, genes)
    write_table(
        expression_table(mapped, {"gtex": _only(gtex), "brainspan": _only(brainspan)}, statuses), expression
    )

    sets = read_gene_sets(gene_sets[0]) if gene_sets else None
    near = {gene: snps[snp] for gene, snp in mapped.drop_duplicates("gene")[["gene", "snp"]].to_numpy()}
    proteins = {protein.name: protein for protein in selection["protein"]}
    by_view = [
        view_enrichment("snp", near, candidates, sets, statuses),
        view_enrichment("protein", proteins, set(cohort.proteins.names), sets, statuses),
    ]
    write_table(stack(by_view, ENRICHMENT_COLUMNS), enrichment)

    lookup = Phewas(selection["snp"], statuses)
    exports = dict(zip(references.get("gwas_atlas", {}), gwas_atlas, strict=True))
    lookup.atlas(exports, references["gwas_atlas_studies"])
    lookup.catalog(_only(gwas_catalog), simulated=build == "simulated")
    lookup.catalog_api(references.get("gwas_catalog_api"), Path(cache))
    write_table(lookup.table(), phewas)

    if (statuses.table()["status"] == FAILED).any():
        Path(failure_stamp).write_text(datetime.now(UTC).isoformat())
    write_table(pd.concat([read_table(earlier_status), statuses.table()]), status)


def _only(files: list[Path]) -> Path | None:
    return files[0] if files else None
