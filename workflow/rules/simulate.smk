PLANTED_ON = expand(
    "{prefix}.{end}", prefix=config["simulation"].get("genotypes", []), end=["bed", "bim", "fam"]
)

if SIMULATED:

    # Write a cohort with planted, recorded truth.
    use rule job as simulate with:
        input:
            watched_files=[*PLANTED_ON, RECORDS_BEGAN],
        output:
            **simulated_files.FILES,
        log:
            "logs/simulate.log",
        resources:
            **needs("prepare"),
        params:
            step=step("simulate.cohort"),
            simulation={key: value for key, value in config["simulation"].items() if key != "imaging"},
            watched_stamps=stamps(PLANTED_ON),
            seed=config["seed"],
