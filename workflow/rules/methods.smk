# Tune and fit any other method of the registry, on the folds that Pa-MACRO gets.
use rule fit_job as fit_method with:
    output:
        fitted="work/{entry}/fits/{method}/{batch}.pickle",
    log:
        "logs/{entry}/{method}_{batch}.log",
    wildcard_constraints:
        method="|".join(name for name in METHODS if name != "pamacro"),
    params:
        step=lambda wildcards: step("methods.fit", METHODS[wildcards.method].fit),
        function=lambda wildcards: METHODS[wildcards.method].fit,
        names=outer_folds,
        seed=config["seed"],
