"""Would population structure or relatedness drive the findings?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pamacro.biomarkers.evidence import Evidence
from pamacro.biomarkers.scan import GENOME_WIDE, MOST
from pamacro.biomarkers.selections import feature_columns
from pamacro.biomarkers.tails import standard_residuals
from pamacro.data.genotypes import StandardSnps, tiles
from pamacro.data.preprocessing import ANCESTRY_SNPS, principal_axes, residualise, whitener
from pamacro.features import Array

COMPONENTS = 10
SECOND_DEGREE = 0.0884  # the lower bound of its kinship coefficient
MAX_INFLATION = 1.1
LEVEL = 0.005
ADJUST = "Raise `ancestry.components`, for example to 10."


def _row(check: str, value: float, concern: bool, verdict: str, p_value: float = np.nan) -> dict[str, Any]:
    return {"check": check, "value": value, "p_value": p_value, "concern": bool(concern), "verdict": verdict}


def kinship(snps: StandardSnps, markers: Array) -> Array:
    """KING-robust coefficients, subjects × subjects. Shared ancestry does not raise them."""
    n = len(snps.genotypes.rows)
    distance, heterozygous = np.zeros((2, n, n), np.float32)
    for tile in tiles(range(len(markers))):
        centred = snps.genotypes.dosages(markers[tile]).astype(np.float32) - 1
        called, centred = (~np.isnan(centred)).astype(np.float32), np.nan_to_num(centred)
        homozygous = centred**2 @ called.T
        distance += homozygous + homozygous.T - 2 * (centred @ centred.T)
        heterozygous += called @ called.T - homozygous
    return 0.5 - distance / (4 * np.maximum(np.minimum(heterozygous, heterozygous.T), 1))


def _relatives(evidence: Evidence) -> dict[str, Any]:
    markers = evidence.design.snps.spaced(MOST)
    groups = np.unique(evidence.cohort.groups, return_inverse=True)[1]
    bound = max(SECOND_DEGREE, 9 / np.sqrt(len(markers)))  # above the noise of a small panel
    related = (kinship(evidence.design.snps, markers) > bound) & (groups[:, None] != groups)
    pairs = int(related.sum()) // 2
    verdict = f"No two subjects of different groups have a kinship above {bound:.2f}."
    if pairs:
        verdict = (
            f"{related.any(axis=0).sum()} subjects have a relative (kinship above {bound:.2f}) outside their "
            "group, so held-out results are optimistic. Name the families in `groups`."
        )
    return _row("related_pairs", pairs, pairs > 0, verdict)


def _inflation(evidence: Evidence) -> dict[str, Any]:
    sides = standard_residuals(evidence.phenotypes.values, evidence.design.basis)
    value = float(evidence.scan.strongest(sides[:, None, :])[1].max())
    concern = value > max(MAX_INFLATION, 1 + 14 / np.sqrt(evidence.scan.tested))
    verdict = f"The SNP tests are not inflated beyond chance (λ = {value:.2f})."
    if concern:
        verdict = (
            f"The SNP tests are inflated (λ = {value:.2f}) by structure, relatives or many small effects. "
            "The q-values correct for the average inflation, but the weights and stability do not."
        )
    return _row("genomic_inflation", value, concern, verdict)


def _explained(evidence: Evidence, components: Array) -> dict[str, Any]:
    phenotypes = standard_residuals(evidence.phenotypes.values, evidence.design.basis)
    n, count = components.shape
    share = float(((components.T @ phenotypes / n) ** 2).sum(axis=0).max())
    df = evidence.scan.df + 1 - count
    p = min(
        2 * fdtrc(count, df, share / max(1 - share, 1e-12) * df / count), 1
    )  # the better of two phenotypes
    verdict = f"The next {count} genotype components explain {share:.1%} of the disease phenotype"
    verdict += f", more than chance. {ADJUST}" if p < LEVEL else ", no more than chance."
    return _row("phenotype_explained", share, p < LEVEL, verdict, p)


def _weakened(evidence: Evidence, components: Array, passing: dict[str, pd.DataFrame]) -> dict[str, Any]:
    design, names = evidence.design, np.concatenate([rows["feature"] for rows in passing.values()])
    features = np.hstack([feature_columns(design, view, rows) for view, rows in passing.items()])
    before, after = (
        (standard_residuals(evidence.phenotypes.values, basis).T @ standard_residuals(features, basis)) ** 2
        for basis in (design.basis, np.hstack([design.basis, components]))
    )
    lost = names[after.max(axis=0) < before.max(axis=0) / 3]
    verdict = f"None of the {len(names)} passing loci and proteins depends on those components."
    if len(lost):
        verdict = (
            f"{len(lost)} of {len(names)} passing loci and proteins lose two thirds of their association "
            f"given those components, first {', '.join(lost[:5])}. {ADJUST}"
        )
    return _row("findings_weakened", len(lost), len(lost) > 0, verdict)


def ancestry_table(evidence: Evidence, biomarkers: pd.DataFrame) -> pd.DataFrame:
    """The overall verdict, then each check. All are of what is left after the covariates and components."""
    design = evidence.design
    if not evidence.scan.genome_wide or evidence.scan.df < 3 * COMPONENTS:
        verdict = (
            f"Not checked: it takes {GENOME_WIDE[0]} SNPs on {GENOME_WIDE[1]} chromosomes, and more than "
            f"{3 * COMPONENTS} subjects, to tell ancestry from signal. Give components as `covariates`."
        )
        return pd.DataFrame([_row("overall", np.nan, False, verdict)])
    markers = residualise(design.snps.columns(design.snps.spaced(ANCESTRY_SNPS)), design.basis)
    components = markers @ principal_axes(markers, COMPONENTS)
    components = components @ whitener(components)
    leads = biomarkers[biomarkers["lead"] & (biomarkers["evidence"] == "passes")]
    passing = {view: leads[leads["view"] == view] for view in design.roles if view in ("snp", "protein")}
    checks = [
        _explained(evidence, components),
        _weakened(evidence, components, passing),
        _inflation(evidence),
        _relatives(evidence),
    ]
    concerns = [check["verdict"] for check in checks if check["concern"]]
    verdict = "No sign that ancestry or relatedness drives the findings."
    if concerns:
        verdict = f"Ancestry or relatedness may drive the findings. {concerns[0]}"
    return pd.DataFrame([_row("overall", len(concerns), bool(concerns), verdict), *checks])
