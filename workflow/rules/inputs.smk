# Read and check the inputs of one imaging entry.
use rule job as prepare with:
    input:
        watched_files=lambda wildcards: [*input_files(config, wildcards.entry), RECORDS_BEGAN],
    output:
        **tables("check", "cohort", "views", "inputs"),
        study=directory(STUDY),
    log:
        "logs/{entry}/prepare.log",
    resources:
        **needs("prepare"),
    params:
        step=step("inputs.prepare"),
        settings=lambda wildcards: study_settings(config, wildcards.entry),
        watched_stamps=lambda wildcards: stamps(input_files(config, wildcards.entry)),


# Draw the folds and the candidate penalties, once for all fits.
use rule job as draw_folds with:
    input:
        study=STUDY,
    output:
        folds=FOLDS,
        grid=GRID,
    log:
        "logs/{entry}/draw_folds.log",
    params:
        step=step("inputs.draw"),
        cv=config["cv"],
        tuning=config["tuning"],
        seed=config["seed"],
