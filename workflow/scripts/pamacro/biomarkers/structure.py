"""What the mixed model found, and whether ancestry may still drive the findings."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, fdtrc

from pamacro.association.exact import exact_tests
from pamacro.association.kinship import MIN_MARKERS
from pamacro.association.mixed import Samples
from pamacro.biomarkers.discovery import Discovery
from pamacro.biomarkers.main_effects import MainEffects
from pamacro.data.views import OMICS
from pamacro.features import Array

MAX_INFLATION = 1.1
LEVEL = 0.005
ADJUST = "Raise `ancestry.components`, for example to 10."


def _row(check: str, value: float, concern: bool, verdict: str, p_value: float = np.nan) -> dict[str, Any]:
    return {"check": check, "value": value, "p_value": p_value, "concern": bool(concern), "verdict": verdict}


def _mixed_model(discovery: Discovery) -> dict[str, Any]:
    context, first = discovery.context, discovery.outcomes.reported[0].name
    model = discovery.snps.model if discovery.genetic else discovery.adjusted
    models = [found.model for found in (*discovery.views.values(), *discovery.pairs.values())]
    stopped = any(not each.converged.all() for each in models)
    shares = [f"{name} {share:.0%}" for name, share in zip(model.effects.names, model.shares[0], strict=True)]
    verdict = "The tests are by least squares: there is neither a kinship nor `groups`."
    if shares:
        verdict = f"The tests use a mixed model. Shares of the variance of {first}: {', '.join(shares)}."
        verdict += " They are too rough to quote as a heritability."
    if context.axes and (count := context.axes.ancestral.sum()):
        verdict += f" Axes of ancestry among the fixed effects: {count}."
    verdict += " The shares of some traits did not converge, so their tests are approximate." * stopped
    return _row("mixed_model", model.shares[0].sum(), stopped, verdict)


def _explained(discovery: Discovery, components: Array) -> dict[str, Any]:
    """A matter for the weights and predictions, which have no mixed model."""
    context, outcome = discovery.context, discovery.outcomes.reported[0]
    known = (np.isfinite(outcome.values) & context.genotyped & context.with_covariates)[None]
    before, after = (
        Samples(np.hstack([context.design.basis, c]), known) for c in (components[:, :0], components)
    )
    squares = [
        (fit.project(outcome.values[None], np.zeros(1, int)) ** 2).sum() + 1e-12 for fit in (before, after)
    ]
    count, df = max(before.df[0] - after.df[0], 1), max(after.df[0], 1)
    share, p = 1 - squares[1] / squares[0], fdtrc(count, df, max(squares[0] / squares[1] - 1, 0) * df / count)
    verdict = (
        f"Past the covariates, {len(components.T)} genotype components explain {share:.1%} of {outcome.name}"
    )
    more = f", more than chance. The tests allow for that, but weights and predictions do not. {ADJUST}"
    return _row(
        "phenotype_explained", share, p < LEVEL, verdict + (more if p < LEVEL else ", as by chance."), p
    )


def _weakened(discovery: Discovery, components: Array, fdr: float) -> dict[str, Any]:
    lost, count = [], 0
    for view in ("snp", *discovery.cohort.of_role(OMICS)):
        found = discovery.views[view]
        assert isinstance(found, MainEffects)
        features = found.tests.rows.query(f"lead and q_value <= {fdr}")["index"].to_numpy()
        before = np.nan_to_num(found.found.z[: len(discovery.outcomes.reported), features]) ** 2
        model = replace(found.model, basis=np.hstack([found.model.basis, components]))
        after = (
            exact_tests(model, found.values, features, before.argmax(axis=0), found.left_out(features)).z ** 2
        )
        lost += list(discovery.cohort.describe(view, features[after < before.max(axis=0) / 3])["feature"])
        count += len(features)
    verdict = f"None of the {count} passing loci and omics features depends on those components."
    if lost:
        verdict = (
            f"{len(lost)} of {count} passing loci and omics features lose two thirds of their association "
            f"given those components, first {', '.join(lost[:5])}. {ADJUST}"
        )
    return _row("findings_weakened", len(lost), bool(lost), verdict)


def _inflation(discovery: Discovery) -> dict[str, Any]:
    z = discovery.snps.found.z[0]
    value = float(np.median(z[np.isfinite(z)] ** 2) / chdtri(1, 0.5)) if np.isfinite(z).any() else np.nan
    concern = value > max(MAX_INFLATION, 1 + 14 / np.sqrt(len(z)))
    verdict = f"The SNP tests are not inflated beyond chance (λ = {value:.2f})."
    if concern:
        verdict = (
            f"The SNP tests are inflated (λ = {value:.2f}). Past a mixed model that usually means many "
            "small, true effects or long LD, but a genotyping batch that follows the outcome does the same."
        )
    return _row("genomic_inflation", value, concern, verdict)


def _relatives(discovery: Discovery) -> dict[str, Any]:
    families = discovery.cohort.families
    pairs = families.apart if families else np.nan
    verdict = "No two close relatives can fall in different folds." if families else "Not checked."
    if pairs > 0:
        verdict = f"{pairs} pairs of relatives may fall in different folds: held-out results are optimistic."
    return _row("related_pairs", pairs, pairs > 0, verdict)


def ancestry_table(discovery: Discovery, fdr: float) -> pd.DataFrame:
    """The overall verdict, then each check."""
    axes, checks = discovery.context.axes, [_mixed_model(discovery)]
    verdict = (
        f"Not checked, and not allowed for: a kinship takes {MIN_MARKERS} SNPs besides those of the largest "
        "chromosome. Give families as `groups`, and genotype components as `covariates`."
    )
    if axes and discovery.genetic:
        components = axes.vectors.T * np.sqrt(len(discovery.cohort))
        checks += [_weakened(discovery, components, fdr), _explained(discovery, components)]
        checks += [_inflation(discovery), _relatives(discovery)]
        verdict = (
            "The tests allow for ancestry and relatedness, and there is no sign that either drives them."
        )
    concerns = [check["verdict"] for check in checks if check["concern"]]
    return pd.DataFrame(
        [_row("overall", len(concerns), bool(concerns), " ".join(concerns) or verdict), *checks]
    )
