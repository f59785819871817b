# What all rules share. Each other rule is a `use rule` of one of these two, which make nothing themselves.


onstart:
    with launch.plain_errors():
        launch.start(config, PLANS.values(), workflow.local_exec)


wildcard_constraints:
    **dict.fromkeys(["batch", "round", "pack", "chunk", "part", "first", "last"], r"\d+"),
    entry="|".join(map(re.escape, ENTRIES)),


rule job:
    log:
        "logs/job.log",
    conda:
        str(WORKFLOW.parent / "envs" / "environment.yaml")
    resources:
        **needs("study"),
    script:
        str(WORKFLOW / "scripts" / "run_job.py")


use rule job as fit_job with:
    input:
        **FIT_INPUTS,
    threads: threads("fit")
    resources:
        **needs("fit"),
