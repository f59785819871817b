# Follow-up of the top findings: statistics on the cohort, then lookups in reference data.

# A failed lookup does not stop the report, but it must be tried again. The job leaves the time of its
# failure in this file, which changes a param of the next run.
FAILURE_STAMP = Path("work/last_failed_lookup")
LOOKED_UP = [*REFERENCE_FILES.values(), *REFERENCES.get("gwas_atlas", {}).values()]


# ANOVA, correlations and mediation.
use rule job as associations with:
    input:
        study=STUDY,
        biomarkers="results/{entry}/biomarkers.tsv",
        pairs="results/{entry}/snp_protein_pairs.tsv",
    output:
        **tables("anova", "correlations", "mediation"),
        points="work/{entry}/region_scores.tsv",
        status="work/{entry}/associations_status.tsv",
    log:
        "logs/{entry}/associations.log",
    params:
        step=step("followup.associations"),
        settings=config["followup"],
        only_entry=len(ENTRIES) == 1,
        seed=config["seed"],


# PheWAS, nearby genes, their expression, and enrichment.
use rule job as lookups with:
    input:
        study=STUDY,
        biomarkers="results/{entry}/biomarkers.tsv",
        earlier_status="work/{entry}/associations_status.tsv",
        watched_files=LOOKED_UP,
    output:
        **tables("phewas", "genes", "expression", "enrichment", "followup_status"),
    log:
        "logs/{entry}/lookups.log",
    params:
        step=step("followup.lookups"),
        files=REFERENCE_FILES,
        settings=config["followup"],
        references=REFERENCES | {"build": BUILD},
        cache="resources/gwas_catalog_api",
        failure_stamp=str(FAILURE_STAMP),
        watched_stamps=stamps(LOOKED_UP),
        watched_failure=FAILURE_STAMP.read_text() if FAILURE_STAMP.exists() else "",


if "gwas_catalog_api" in REFERENCES:

    localrules:
        lookups,  # compute nodes are often offline
