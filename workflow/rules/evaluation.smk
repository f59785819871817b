# Held-out predictions and their metrics, the tests between methods, the ablation and the saved model.


# Predict the outer test subjects, tabulate every method's metrics, weights and diagnostics, and compare them.
use rule job as evaluation with:
    input:
        study=STUDY,
        fits=fits_of(*config["methods"]),
    output:
        **tables("predictions", "performance", "summary", "comparison"),
        **tables("weights", "chromosomes", "tuning", "convergence", "trace"),
    log:
        "logs/{entry}/evaluation.log",
    params:
        step=step("evaluation.evaluate"),
        outer=config["cv"]["outer"],


# Table 1 of the paper, and the run without gene-environment terms.
use rule evaluation as ablation_table with:
    input:
        study=STUDY,
        fits=fits_of(*ABLATION),
    output:
        **tables("ablation", "ablation_performance"),
    log:
        "logs/{entry}/ablation_table.log",
    params:
        step=step("evaluation.ablation"),


# Save every method's refit, with its preprocessing and the widths of its prediction intervals.
use rule job as save_model with:
    input:
        study=STUDY,
        fits=fits_of(*config["methods"]),
    output:
        model="results/{entry}/model.npz",
    log:
        "logs/{entry}/save_model.log",
    params:
        step=step("evaluation.save"),
        simulated=SIMULATED,
