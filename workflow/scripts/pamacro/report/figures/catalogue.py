"""Every figure, in the order of the paper."""

from collections.abc import Callable
from functools import partial

from pamacro.report.figures import brain, diagnostics, lookups, performance, style, weights
from pamacro.report.figures.correlations import correlations, regions_and_score
from pamacro.report.figures.mediation import mediation
from pamacro.report.figures.source import Source, noun


def catalogue(source: Source, first_entry: bool = True) -> dict[str, tuple[str, Callable[..., style.Drawn]]]:
    """Each file's name, with its title and what draws it. Each omics view has its own Fig. 4 and Fig. 8."""
    number = 2 if first_entry else 9  # the paper's Fig. 9 is its Fig. 2 for the second imaging set
    omics, mediators = {}, {}
    for view in source.omics():
        omics[f"fig4_{view}_weights"] = f"Fig. 4. Weights of {noun(view)}", partial(weights.omics, view=view)
        title = f"Fig. 8. Mediation through {noun(view)}"
        mediators[f"fig8_mediation_{view}"] = title, partial(mediation, view=view)
    return {
        f"fig{number}_performance": (f"Fig. {number}. Performance by method", performance.performance),
        "table1_ablation": ("Table 1. Ablation", performance.ablation),
        "fig3_snp_weights": ("Fig. 3. SNP weights", weights.snp_weights),
        **omics,
        "fig5a_regions": ("Fig. 5a. Imaging features", brain.regions),
        "fig5b_correlations": ("Fig. 5b. Correlations with the top SNPs", correlations),
        "fig6_phewas": ("Fig. 6. PheWAS", lookups.phewas),
        "fig7_regions_and_score": ("Fig. 7. Imaging against a score", regions_and_score),
        "fig8_mediation": ("Fig. 8. Mediation through imaging", mediation),
        **mediators,
        "interactions": ("Gene–environment interactions", weights.interactions),
        "expression_tissues": ("Expression by tissue", lookups.tissues),
        "expression_ages": ("Expression by age", lookups.ages),
        "enrichment": ("Enrichment", lookups.enrichment),
        "tuning": ("Tuning", diagnostics.tuning),
        "convergence": ("Convergence", diagnostics.convergence),
    }
