"""Over-representation of gene sets among the selected genes, against those that could have been selected."""

from collections.abc import Iterable

import pandas as pd
from scipy import stats

from pamacro.data.genes import GeneSets
from pamacro.evaluation.multiplicity import q_values
from pamacro.followup.annotation import NO_GENES, stack
from pamacro.followup.selection import Feature, Selection
from pamacro.followup.status import DONE, NO_ASSOCIATION, NOT_APPLICABLE, NOT_CONFIGURED, Statuses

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


def view_enrichment(
    view: str, selected: dict[str, Feature], candidates: set[str], sets: GeneSets | None, statuses: Statuses
) -> pd.DataFrame:
    """Only the sets that hold a selected gene are listed, but the q-values count all that were tested."""
    listed, status = pd.DataFrame(), NOT_APPLICABLE
    if sets is None:
        status, reason = NOT_CONFIGURED, "Set references.gene_sets."
    elif not selected:
        reason = NO_GENES if view == "snp" else "There are no proteins."
    elif candidates <= selected.keys():
        reason = "Every candidate is selected, so there is no background to compare with."
    elif (tested := enrichment_table({g: f.name for g, f in selected.items()}, candidates, sets)).empty:
        reason = "No candidate's name is in any gene set; both must use the same symbols or ids."
    else:
        listed = tested[tested["overlap"] > 0].assign(evidence=next(iter(selected.values())).evidence)
        status = DONE if len(listed) else NO_ASSOCIATION
        reason = (
            f"Sets tested: {len(tested)}, of which {len(listed)} hold a selected gene and "
            f"{(tested['q_value'] <= 0.05).sum()} have q ≤ 0.05."
        )
    statuses.add("enrichment", status, reason, view)
    return listed.assign(view=view)


def enrichment_by_view(
    selection: Selection,
    genes: pd.DataFrame,
    candidates: dict[str, set[str]],
    sets: GeneSets | None,
    statuses: Statuses,
) -> pd.DataFrame:
    """For the genes near the followed SNPs, and for the followed features of each view in `candidates`."""
    snps, nearest = {snp.name: snp for snp in selection["snp"]}, genes.drop_duplicates("gene")
    omics = {view: {f.name: f for f in selection[view]} for view in candidates if view != "snp"}
    chosen = {"snp": {row.gene: snps[row.snp] for row in nearest.itertuples()}} | (omics or {"protein": {}})
    parts = [view_enrichment(v, own, candidates.get(v, set()), sets, statuses) for v, own in chosen.items()]
    return stack(parts, COLUMNS)
