# Which findings to believe: refits on half of the subjects, then the tests and the ranked tables.


# Refit from cold on seeded halves of the subjects.
use rule fit_job as resample with:
    input:
        study=STUDY,
        fits=fits_of("pamacro"),
    output:
        refits="work/{entry}/resamples/{first}-{last}.pickle",
    log:
        "logs/{entry}/resample_{first}-{last}.log",
    resources:
        **needs("resample"),
    params:
        step=step("biomarkers.resample"),
        objective=config["objective"],
        seed=config["seed"],


# Test, rank and group the features, test the terms on held-out subjects, and check for structure.
use rule fit_job as biomarkers with:
    input:
        study=STUDY,
        fits=fits_of("pamacro"),
        refits=refit_files,
        genes=GENE_LIST,
    output:
        **tables("biomarkers", "loci", "snp_protein_pairs", "term_tests", "ancestry", "findings"),
    log:
        "logs/{entry}/biomarkers.log",
    params:
        step=step("biomarkers.rank"),
        settings={
            "fdr": config["biomarkers"]["fdr"],
            "locus_kb": config["biomarkers"]["locus_kb"],
            "window_kb": REFERENCES["window_kb"],
        },
        watched_stamps=stamps(GENE_LIST),
