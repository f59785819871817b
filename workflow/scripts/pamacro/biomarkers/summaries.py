"""The table of loci, and what passed in each view in plain words."""

from collections.abc import Sequence

import pandas as pd

from pamacro.biomarkers.evidence import Tests
from pamacro.biomarkers.selections import Refit, selections
from pamacro.data.genes import Genes

LOCUS_COLUMNS = [
    "view", "locus", "exposure", "rank", "chromosome", "position", "start", "end", "snps", "members", "genes",
    "stability", "p_value", "q_value", "evidence",
]  # fmt: skip
NOUNS = {
    "snp": ("locus", "loci"),
    "protein": ("protein", "proteins"),
    "imaging": ("region", "regions"),
    "gxe": ("interaction", "interactions"),
    "pair": ("SNP–protein pair", "SNP–protein pairs"),
}


def loci_table(biomarkers: pd.DataFrame, genes: Genes | None, window_bp: int) -> pd.DataFrame:
    """In rank order. Members come strongest first, and genes nearest to the lead SNP first."""
    members = biomarkers[biomarkers["locus"].notna()]
    loci = members.groupby(["view", "locus", "exposure"], sort=False, dropna=False)
    table = loci.head(1).assign(
        start=loci["position"].transform("min"),
        end=loci["position"].transform("max"),
        snps=loci["feature"].transform("size"),
        members=loci["feature"].transform(",".join),
        stability=members["locus_stability"],
    )
    places = table[["chromosome", "start", "end", "position"]].itertuples(index=False)
    table["genes"] = [
        ",".join(genes.near(chromosome, start, end, window_bp, centre=lead)["gene"]) if genes else ""
        for chromosome, start, end, lead in places
    ]
    return table[LOCUS_COLUMNS].reset_index(drop=True)


def findings_table(
    tests: dict[str, Tests], refits: Sequence[Refit], fdr: float, confounded: bool
) -> pd.DataFrame:
    rows, weights = [], [refit.weights for refit in refits]
    stopped = sum(not refit.converged for refit in refits)
    for view, (one, many) in NOUNS.items():
        passing = int((tests[view].rows["lead"] & (tests[view].rows["q_value"] <= fdr)).sum())
        chosen = selections(weights, *(("pqtl", "snp") if view == "pair" else ("pathway", view)))
        if not tests[view].tested:
            verdict = f"No {many} were tested: the data have none that vary."
        elif not passing:
            verdict = f"No {one} passes at a false discovery rate of {fdr:g}: the ranks are exploratory."
        else:
            subject = f"1 {one} passes" if passing == 1 else f"{passing} {many} pass"
            verdict = f"{subject} at a false discovery rate of {fdr:g}."
            verdict += " Ancestry or relatedness may drive this: see ancestry.tsv." * confounded
        if stopped and tests[view].tested:
            verdict += f" Stability is approximate: {stopped} of {len(refits)} resamples did not converge."
        counts = {"resamples": len(refits), "empty_resamples": len(refits) - chosen["fit"].nunique()}
        rows.append(
            {
                "view": view,
                "tested": tests[view].tested,
                "passing": passing,
                "fdr": fdr,
                **counts,
                "verdict": verdict,
            }
        )
    return pd.DataFrame(rows)
