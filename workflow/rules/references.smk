# Reference data: a local file, a download that the config asks for, or the simulated cohort's own.

if SIMULATED_GENOME and any(
    map(REFERENCES.get, [*SIMULATED_REFERENCES, "urls", "gwas_atlas", "gwas_catalog_api"])
):
    sys.exit("pamacro: a simulated genome has no real genes or SNPs. Remove `references`, or give `data`.")
if GENE_LIST and not BUILD:
    sys.exit("pamacro: set references.build to the build of the genotypes and the gene list, such as hg19.")


if SIMULATED_GENOME:

    # Invented genes, traits, expression and gene sets, in the real files' layouts.
    use rule job as simulate_references with:
        input:
            bim=simulated_files.FILES["bim"],
            truth=simulated_files.FILES["truth"],
        output:
            **SIMULATED_REFERENCES,
        log:
            "logs/simulate_references.log",
        localrule: True
        params:
            step=step("references.simulate"),
            seed=config["seed"],


if URLS:

    # Fetch one reference file, on the submitting host, since compute nodes are often offline.
    use rule job as download_reference with:
        output:
            file="resources/references/{name}",
        log:
            "logs/download_{name}.log",
        wildcard_constraints:
            name="|".join(URLS),
        localrule: True
        params:
            step="references.download",  # no fingerprint: an edit to the source is no reason to download again
            url=lambda wildcards: URLS[wildcards.name],
