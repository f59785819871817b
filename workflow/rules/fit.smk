# Pa-MACRO's nested fits, fanned out over packs of inner folds × chunks of the grid × chromosome partitions:
#
#   scan_pairs → solve (round 0) → scan → solve (round 1) → … → refit


# Find the SNPs and interactions of one partition that would improve each fit.
use rule fit_job as scan with:
    input:
        study=STUDY,
        folds=FOLDS,
        before=previous_round,
    output:
        found=temp(NOMINEES),
    log:
        "logs/{entry}/scan_{round}_{pack}_{chunk}_{part}.log",
    params:
        step=step("fit.scan"),
        objective=config["objective"],
        splits=inner_folds,
        parts=lambda wildcards: PLANS[wildcards.entry].partitions,


use rule scan as scan_pairs with:
    output:
        found=temp(PAIRS),
    log:
        "logs/{entry}/scan_pairs_{pack}_{part}.log",


# Merge the partitions' candidates by one genome-wide rule, and solve on them.
use rule fit_job as solve with:
    input:
        **FIT_INPUTS,
        found=scans_of_round,
        before=previous_round,
    output:
        solved=temp(SOLVED),
    log:
        "logs/{entry}/solve_{round}_{pack}_{chunk}.log",
    params:
        step=step("fit.solve"),
        objective=config["objective"],
        splits=inner_folds,
        points=lambda wildcards: PLANS[wildcards.entry].grid_chunks[wildcards.chunk],
        last=lambda wildcards: int(wildcards.round) == PLANS[wildcards.entry].rounds,


# Choose penalties from the inner folds, and fit each outer fold and the whole cohort.
use rule fit_job as refit with:
    input:
        **FIT_INPUTS,
        judged=last_solves,
    output:
        fitted="work/{entry}/fits/pamacro/{batch}.pickle",
    log:
        "logs/{entry}/refit_{batch}.log",
    params:
        step=step("fit.refit"),
        objective=config["objective"],
        names=outer_folds,


# Tune and fit one row of Table 1.
use rule fit_job as fit_ablation with:
    output:
        fitted="work/{entry}/fits/{variant}/{batch}.pickle",
    log:
        "logs/{entry}/{variant}_{batch}.log",
    wildcard_constraints:
        variant="|".join(name for name in ABLATION if name not in METHODS),
    params:
        step=step("fit.ablation"),
        objective=config["objective"],
        names=outer_folds,
