from pamacro.config.resolve import input_files, study_settings


rule prepare:
    """Read and check the inputs of one imaging entry."""
    input:
        files=lambda wildcards: input_files(config, wildcards.entry),
        records=RECORDS_BEGAN,
    output:
        study=directory("work/{entry}/study"),
        check="results/{entry}/check.tsv",
        cohort="results/{entry}/cohort.tsv",
        inputs="results/{entry}/inputs.tsv",
    log:
        "logs/{entry}/prepare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory("prepare"),
        runtime=minutes("prepare"),
    params:
        step=step("prepare.run"),
        settings=lambda wildcards: study_settings(config, wildcards.entry),
        stamps=lambda wildcards: stamps(input_files(config, wildcards.entry)),
    script:
        JOB
