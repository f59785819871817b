# The figures and the report. Both read result tables only, and only those that this config produces.

TABLES = [
    *"check cohort views inputs performance summary comparison weights chromosomes".split(),
    *"tuning convergence trace findings biomarkers loci snp_protein_pairs term_tests ancestry".split(),
    *"effects credible_sets".split(),
    *"anova correlations mediation phewas genes expression enrichment followup_status".split(),
    *(["ablation", "ablation_performance"] if config["ablation"] else []),
]

if config["figures"].get("score") not in (None, *config["scores"]):
    sys.exit(f"pamacro: config: figures.score must be one of the scores, {config['scores']}")


# Every figure that applies to this study, as PDF and PNG.
use rule job as draw_figures with:
    input:
        tables=[*tables(*TABLES).values(), "work/{entry}/region_scores.tsv"],
    output:
        figures=report(
            directory("results/{entry}/figures"),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="{entry}",
            labels={"figure": "{name}"},
        ),
    log:
        "logs/{entry}/draw_figures.log",
    resources:
        **needs("table"),
    params:
        step=step("report.draw"),
        options=config["figures"],
        first=lambda wildcards: wildcards.entry == ENTRIES[0],
        simulated=SIMULATED,


# One offline page that covers every imaging entry.
use rule job as write_report with:
    input:
        tables=expand("results/{entry}/{table}.tsv", entry=ENTRIES, table=TABLES),
        figures=expand("results/{entry}/figures", entry=ENTRIES),
    output:
        page=report("results/report.html", caption="../report/report.rst", category="Report"),
    log:
        "logs/write_report.log",
    resources:
        **needs("table"),
    params:
        step=step("report.write"),
        config=config,
