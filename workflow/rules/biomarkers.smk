# Which findings to believe: the tests, refits on half of the subjects, and the tables that join them.


# Test every feature, estimate effects and fine-map. No fit is needed.
use rule fit_job as test_biomarkers with:
    input:
        study=STUDY,
    output:
        **tables("effects", "credible_sets", "ancestry"),
        gwas=directory("results/{entry}/gwas"),
        tests="work/{entry}/tests.pickle",
    log:
        "logs/{entry}/test_biomarkers.log",
    resources:
        **needs("tests"),
    params:
        step=step("biomarkers.discover"),
        settings={key: config["biomarkers"][key] for key in ("fdr", "locus_kb")},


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


# Rank and name the features, beside the fit's weights and their stability unless only the tests were asked for.
use rule job as rank_biomarkers with:
    input:
        study=STUDY,
        tests="work/{entry}/tests.pickle",
        fits=unless_tests_only(fits_of("pamacro")),
        refits=unless_tests_only(refit_files),
        genes=GENE_LIST,
    output:
        **tables("biomarkers", "loci", "snp_protein_pairs", "findings"),
    log:
        "logs/{entry}/rank_biomarkers.log",
    params:
        step=step("biomarkers.rank"),
        window_kb=REFERENCES["window_kb"],
        watched_stamps=stamps(GENE_LIST),


# Test each term of the model on held-out subjects.
use rule job as test_terms with:
    input:
        study=STUDY,
        fits=fits_of("pamacro"),
    output:
        **tables("term_tests"),
    log:
        "logs/{entry}/test_terms.log",
    params:
        step=step("biomarkers.terms"),
