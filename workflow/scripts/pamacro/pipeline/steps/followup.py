"""The follow-up of one imaging entry's findings: statistics on the cohort, and lookups in the references."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from pamacro.data.preprocessing import Preprocessing
from pamacro.data.views import OMICS
from pamacro.followup.selection import select, with_partners
from pamacro.followup.status import FAILED, Statuses
from pamacro.io.store import load_study
from pamacro.pipeline.progress import progress
from pamacro.results import read_table


def associations(
    study: Path, biomarkers: Path, pairs: Path, settings: dict[str, Any], only_entry: bool, seed: int
) -> dict[str, Any]:
    from pamacro.followup.associations import anova_table, correlation_table, region_score_points
    from pamacro.followup.mediation import choose_paths, mediation_table

    cohort, statuses = load_study(study).cohort, Statuses()
    elsewhere = None if only_entry else statuses  # where to record names that another entry may have
    selection = select(cohort, read_table(biomarkers), settings, elsewhere)
    basis = Preprocessing.fit(cohort).apply(cohort, trained=True).basis
    paths = progress(choose_paths(cohort, selection, settings["mediation"], elsewhere), "mediation paths")
    anova = anova_table(cohort, basis, selection)
    correlations = correlation_table(cohort, basis, with_partners(cohort, selection, read_table(pairs)))
    mediation = mediation_table(cohort, basis, paths, settings["mediation"]["resamples"], seed)
    statuses.add_tests("anova", anova["p_value"], "The cohort has no diagnosis.")
    statuses.add_tests(
        "correlations", correlations["p_value"], "There are neither SNPs to follow nor scores."
    )
    statuses.add_tests("mediation", mediation["indirect_p"], "There is no SNP to follow through a mediator.")
    tables = {"anova": anova, "correlations": correlations, "mediation": mediation}
    return tables | {"points": region_score_points(cohort, selection), "status": statuses.table()}


def lookups(
    study: Path,
    biomarkers: Path,
    earlier_status: Path,
    files: dict[str, str],
    settings: dict[str, Any],
    references: dict[str, Any],
    cache: str,
    failure_stamp: str,
) -> dict[str, Any]:
    """`files` holds the references that there are, by their keys in the config."""
    from pamacro.followup.annotation import expression_table, gene_table
    from pamacro.followup.enrichment import enrichment_by_view
    from pamacro.followup.phewas import Phewas
    from pamacro.io.references.catalog_api import CatalogApi
    from pamacro.io.references.expression import read_brainspan, read_gtex
    from pamacro.io.references.genes import read_gene_sets, read_genes
    from pamacro.io.references.phewas import read_atlas, read_catalog

    def reader(name: str, read: Any) -> Any:
        return partial(read, Path(files[name])) if name in files else None

    cohort, statuses = load_study(study).cohort, Statuses()
    selection = select(cohort, read_table(biomarkers), settings | {"regions": []})
    variants, window, build = cohort.variants, references["window_kb"] * 1000, references["build"]
    candidates = {name: set(view.names) for name, view in cohort.of_role(OMICS).items()}
    if listed := read_genes(Path(files["genes"])) if "genes" in files else None:
        listed.check_build(variants, build)
        eligible = Preprocessing.fit(cohort).snp_scale > 0
        candidates["snp"] = listed.near_any(
            variants.chromosome[eligible], variants.position[eligible], window
        )
    tables = {"genes": gene_table(selection["snp"], variants, listed, window, build, statuses)}
    sources = {"gtex": reader("gtex", read_gtex), "brainspan": reader("brainspan", read_brainspan)}
    tables["expression"] = expression_table(tables["genes"], sources, statuses)
    sets = read_gene_sets(Path(files["gene_sets"])) if "gene_sets" in files else None
    tables["enrichment"] = enrichment_by_view(selection, tables["genes"], candidates, sets, statuses)

    lookup, url = Phewas(selection["snp"], statuses), references.get("gwas_catalog_api")
    exports = {snp: partial(read_atlas, Path(file)) for snp, file in references.get("gwas_atlas", {}).items()}
    lookup.atlas(exports, references["gwas_atlas_studies"])
    lookup.catalog(reader("gwas_catalog", read_catalog), simulated=build == "simulated")
    lookup.catalog_api(CatalogApi(url, Path(cache)).associations if url else None)
    if (statuses.table()["status"] == FAILED).any():
        Path(failure_stamp).write_text(datetime.now(UTC).isoformat())
    status = pd.concat([read_table(earlier_status), statuses.table()])
    return tables | {"phewas": lookup.table(), "followup_status": status}
