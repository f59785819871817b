"""Over-representation of gene sets among the selected genes, against those that could have been selected."""

from collections.abc import Iterable

import pandas as pd
from scipy import stats

from pamacro.followup.associations import q_values
from pamacro.io.references.gene_sets import GeneSets

COLUMNS = (
    "view", "gene_set", "description", "evidence", "overlap", "selected", "set_size", "background",
    "fold_enrichment", "p_value", "q_value", "loci", "genes",
)  # fmt: skip


def enrichment_table(selected: dict[str, str], candidates: Iterable[str], sets: GeneSets) -> pd.DataFrame:
    """Fisher's one-sided exact test of each set that holds a candidate, strongest first.

    `selected` maps each gene to the finding that brought it in. Neighbouring genes come in together, which
    the test does not allow for, so `loci` counts the findings behind an overlap.
    """
    chosen = {gene.upper(): gene for gene in selected}
    background = {gene.upper() for gene in candidates} | chosen.keys()
    rows = []
    for (name, description), members in sets.items():
        if size := len(members & background):
            hits = sorted(chosen[gene] for gene in chosen.keys() & members)
            rows.append(
                (name, description, len(hits), size, len({selected[h] for h in hits}), ",".join(hits))
            )
    table = pd.DataFrame(rows, columns=["gene_set", "description", "overlap", "set_size", "loci", "genes"])
    overlap, size = table["overlap"].to_numpy(int), table["set_size"].to_numpy(int)
    table = table.assign(
        selected=len(chosen),
        background=len(background),
        fold_enrichment=overlap * len(background) / (size * len(chosen)),
        p_value=stats.hypergeom.sf(overlap - 1, len(background), size, len(chosen)),
    )
    return table.assign(q_value=q_values(table["p_value"])).sort_values("p_value", kind="stable")
