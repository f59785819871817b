# Which files the rules read. Snakemake's lint wants functions apart from rules.

REFERENCES = config["references"]
URLS = REFERENCES["urls"]
# A cohort planted on real genotypes has real SNPs, to which no invented gene or trait may be attached.
SIMULATED_GENOME = SIMULATED and not config.get("simulation", {}).get("genotypes")
SIMULATED_REFERENCES = {
    "genes": "results/simulated/references/genes.txt",
    "gwas_catalog": "results/simulated/references/gwas_catalog.tsv",
    "gtex": "results/simulated/references/gtex.gct",
    "brainspan": "results/simulated/references/brainspan.zip",
    "gene_sets": "results/simulated/references/gene_sets.gmt",
}
BUILD = "simulated" if SIMULATED_GENOME else REFERENCES.get("build", "")

STUDY, FOLDS, GRID = "work/{entry}/study", "work/{entry}/folds.pickle", "work/{entry}/grid.pickle"
FIT_INPUTS = {"study": STUDY, "folds": FOLDS, "grid": GRID}
PAIRS = "work/{entry}/tuning/pairs_{pack}_{part}.pickle"
NOMINEES = "work/{entry}/tuning/nominees_{round}_{pack}_{chunk}_{part}.pickle"
SOLVED = "work/{entry}/tuning/solved_{round}_{pack}_{chunk}.pickle"

# The file of each reference that there is.
REFERENCE_FILES = {name: f"resources/references/{name}" for name in URLS}
REFERENCE_FILES |= {name: REFERENCES[name] for name in SIMULATED_REFERENCES if name in REFERENCES}
REFERENCE_FILES |= SIMULATED_REFERENCES if SIMULATED_GENOME else {}
GENE_LIST = [REFERENCE_FILES["genes"]] if "genes" in REFERENCE_FILES else []


def tables(*names):
    return {name: f"results/{{entry}}/{name}.tsv" for name in names}


def fits_of(*methods):
    pattern = "work/{entry}/fits/{method}/{batch}.pickle"
    return lambda w: expand(pattern, entry=w.entry, method=methods, batch=PLANS[w.entry].fold_batches)


def inner_folds(wildcards):
    return PLANS[wildcards.entry].packs[wildcards.pack]


def outer_folds(wildcards):
    return PLANS[wildcards.entry].fold_batches[wildcards.batch]


def previous_round(wildcards):
    before = dict(wildcards.items(), round=int(wildcards.get("round", 0)) - 1)
    return [SOLVED.format(**before)] if before["round"] >= 0 else []


def scans_of_round(wildcards):
    pattern = PAIRS if wildcards.round == "0" else NOMINEES
    return [pattern.format(**wildcards, part=part + 1) for part in range(PLANS[wildcards.entry].partitions)]


def last_solves(wildcards):
    plan, names = PLANS[wildcards.entry], outer_folds(wildcards)
    packs = [pack for pack, keys in plan.packs.items() if any(fold in names for fold, _ in keys)]
    return expand(SOLVED, entry=wildcards.entry, round=plan.rounds, pack=packs, chunk=plan.grid_chunks)


def refit_files(wildcards):
    """A file's name says which resamples it holds, so another packing never reuses it for different ones."""
    count = config["biomarkers"]["resamples"]
    jobs = PLANS[wildcards.entry].resample_jobs(count)
    return [
        f"work/{wildcards.entry}/resamples/{count * job // jobs + 1}-{count * (job + 1) // jobs}.pickle"
        for job in range(jobs)
    ]


def unless_tests_only(files):
    """The targets are known only once the rules have been read."""
    return lambda wildcards: [] if launch.wants_tests_only(workflow) else files(wildcards)
