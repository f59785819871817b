"""The table of loci, and what passed in each view in plain words."""

from collections.abc import Sequence

import pandas as pd

from pamacro.biomarkers.rates import Tests
from pamacro.biomarkers.selections import Refit, selections
from pamacro.biomarkers.tables import Findings
from pamacro.data.genes import Genes

LOCUS_COLUMNS = [
    "view", "locus", "exposure", "rank", "chromosome", "position", "start", "end", "snps", "members", "genes",
    "stability", "p_value", "q_value", "evidence", "imaging_q_value", "imaging_evidence",
]  # fmt: skip
NOUNS = {
    "snp": ("locus", "loci"),
    "protein": ("protein", "proteins"),
    "imaging": ("region", "regions"),
    "gxe": ("interaction", "interactions"),
    "pair": ("SNP–protein pair", "SNP–protein pairs"),
}
DISEASE, PATTERN = "associated with the clinical outcomes", "associated with the disease-like imaging pattern"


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


def _passing(tests: Sequence[Tests], claim: str, fdr: float) -> int:
    return sum(int((t.rows[f"{claim}lead"] & (t.rows[f"{claim}q_value"] <= fdr)).sum()) for t in tests)


def _sentence(count: int, nouns: tuple[str, str], claim: str, fdr: float) -> str:
    subject = f"{count} {nouns[1]} are" if count > 1 else f"{count or 'No'} {nouns[0]} is"
    return f"{subject} {claim} at a false discovery rate of {fdr:g}."


def findings_table(findings: Findings, refits: Sequence[Refit]) -> pd.DataFrame:
    rows, weights, fdr = [], [refit.weights for refit in refits], findings.fdr
    stopped = sum(not refit.converged for refit in refits)
    by_view = {view: [tests] for view, tests in findings.views.items()} | {
        "pair": list(findings.pairs.values())
    }
    for view in NOUNS | by_view:
        tests, nouns = by_view.get(view, []), NOUNS.get(view, (f"{view} feature", f"{view} features"))
        tested, passing = sum(t.tested for t in tests), _passing(tests, "", fdr)
        verdict = _sentence(passing, nouns, "found" if view == "pair" else DISEASE, fdr)
        verdict += " The ranks are exploratory." * (not passing)
        verdict += (
            f" Stability is approximate: {stopped} of {len(refits)} resamples did not converge."
            * bool(stopped)
        )
        if not tested:
            verdict = f"No {nouns[1]} were tested: none vary in enough subjects with outcomes and covariates."
        chosen = selections(weights, *(("pqtl", "snp") if view == "pair" else ("pathway", view)))
        row = {"view": view, "tested": tested, "passing": passing, "fdr": fdr, "resamples": len(refits)}
        row |= {"empty_resamples": len(refits) - chosen["fit"].nunique(), "verdict": verdict}
        row |= {"imaging_passing": None, "imaging_verdict": None}
        if tested and view != "pair" and tests[0].rows["imaging_q_value"].notna().any():
            row["imaging_passing"] = count = _passing(tests, "imaging_", fdr)
            row["imaging_verdict"] = _sentence(count, nouns, PATTERN, fdr)
        elif tested and view not in ("pair", "imaging"):
            row["imaging_verdict"] = "There is no imaging claim: imaging does not predict an ordered outcome."
        rows.append(row)
    return pd.DataFrame(rows).astype({"imaging_passing": "Int64"})
