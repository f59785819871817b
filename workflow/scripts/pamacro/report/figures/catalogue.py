"""Every figure, in the order of the paper, and the drawing of them all."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.style
import pandas as pd

from pamacro.report.figures import brain, diagnostics, lookups, mediation, performance, style, weights
from pamacro.report.figures import correlations as associations
from pamacro.report.figures.source import Skipped, Source

FIGURES: dict[str, tuple[str, Callable[[Source], style.Drawn]]] = {
    "fig2_performance": ("Fig. 2. Performance by method", performance.performance),
    "fig9_performance": ("Fig. 9. Performance by method", performance.performance),
    "table1_ablation": ("Table 1. Ablation", performance.ablation),
    "fig3_snp_weights": ("Fig. 3. SNP weights", weights.snp_weights),
    "fig4_protein_weights": ("Fig. 4. Protein weights", weights.protein_weights),
    "fig5a_regions": ("Fig. 5a. Imaging features", brain.regions),
    "fig5b_correlations": ("Fig. 5b. Correlations with the top SNPs", associations.correlations),
    "fig6_phewas": ("Fig. 6. PheWAS", lookups.phewas),
    "fig7_regions_and_score": ("Fig. 7. Imaging against a score", associations.regions_and_score),
    "fig8_mediation": ("Fig. 8. Mediation through imaging", mediation.mediation),
    "fig8_mediation_protein": (
        "Fig. 8. Mediation through a protein",
        partial(mediation.mediation, view="protein"),
    ),
    "interactions": ("Gene–environment interactions", weights.interactions),
    "expression_tissues": ("Expression by tissue", lookups.tissues),
    "expression_ages": ("Expression by age", lookups.ages),
    "enrichment": ("Enrichment", lookups.enrichment),
    "tuning": ("Tuning", diagnostics.tuning),
    "convergence": ("Convergence", diagnostics.convergence),
}


def draw_all(source: Source, folder: Path, first_entry: bool, simulated: bool) -> pd.DataFrame:
    """Saves each figure that applies. Returns their captions, and for the others the reason."""
    rows = []
    with matplotlib.style.context(["default", style.RC]):
        for name, (title, draw) in FIGURES.items():
            # The paper's Fig. 9 is its Fig. 2 for the second imaging set.
            if name == ("fig9_performance" if first_entry else "fig2_performance"):
                continue
            try:
                figure, caption = draw(source)
            except Skipped as reason:
                rows.append((name, title, "skipped", str(reason)))
            else:
                style.save(figure, folder / name, simulated)
                rows.append((name, title, "drawn", "Simulated data. " * simulated + caption))
    return pd.DataFrame(rows, columns=["figure", "title", "status", "caption"])
