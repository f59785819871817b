"""Phenotypes planted on genotypes: SNPs, proteins and interactions drive atrophy, and atrophy severity."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pamacro.data.cohort import Cohort, Study
from pamacro.data.genotypes import Genotypes
from pamacro.data.preprocessing import Scaler
from pamacro.errors import InputError
from pamacro.features import Array, Table, Variants
from pamacro.io.atlases import aal_regions, desikan_regions
from pamacro.simulation.files import CLASSES, SCORES
from pamacro.simulation.genome import simulate_genome
from pamacro.simulation.recipe import Recipe

# Exposures cycle through these; None is continuous.
PREVALENCES = (0.4, None, 0.3, 0.05, None, 0.5, 0.15, None)
SUBCORTICAL = ("Thalamus", "Caudate", "Putamen", "Pallidum", "Hippocampus", "Amygdala", "Accumbens-area")
DECOY_PROTEINS = 15


@dataclass(frozen=True)
class Simulated:
    study: Study  # with the first imaging set
    imaging: dict[str, Table]
    # Rows of view, feature, index, exposure, entry (for regions), role (disease or decoy_*) and effect.
    truth: list[dict[str, Any]]

    def planted(self, view: str, role: str = "disease", entry: str = "vbm") -> list[dict[str, Any]]:
        return [r for r in self.truth if (r["view"], r["role"]) == (view, role) and r["entry"] in ("", entry)]


def standardise(values: Array) -> Array:
    columns = values.reshape(len(values), -1)
    return Scaler.fit(columns).apply(columns).reshape(values.shape)


def numbered(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}_{number:0{len(str(count))}d}" for number in range(1, count + 1))


def simulate(
    recipe: Recipe,
    seed: int,
    genome: tuple[Genotypes, Variants] | None = None,
    background: Array | float = 0.0,
    noise_by_exposure: float = 0.0,
) -> Simulated:
    """Plant a recipe on new or given genotypes; the subjects past `recipe.subjects` are unlabelled.

    `background` is added to each subject's atrophy, to plant confounding such as ancestry. The noise in
    atrophy is multiplied by exp(`noise_by_exposure` × the first exposure).
    """
    rng = np.random.default_rng(seed)
    genotypes, variants = genome or simulate_genome(
        recipe.subjects + recipe.unlabelled, recipe.snps, recipe.chromosomes, rng
    )
    n, labelled = len(genotypes.rows), recipe.subjects
    loci = len(recipe.locus_effects)
    pairs = len(recipe.interaction_effects)
    causal = len(recipe.protein_effects)
    if (
        labelled > n
        or recipe.proteins <= causal
        or recipe.exposures < max(pairs, len(recipe.exposure_effects))
    ):
        raise InputError(
            f"simulation: {n} genotyped people, {recipe.proteins} proteins and {recipe.exposures} exposures "
            f"cannot hold {labelled} subjects, {causal + 1} planted proteins and the planted exposures"
        )
    snps = _choose_snps(genotypes, variants, loci + pairs + 1, recipe, rng)
    x = standardise(genotypes.dosages(snps))
    environment = np.zeros((n, recipe.exposures))
    for j in range(recipe.exposures):
        prevalence = PREVALENCES[j % len(PREVALENCES)]
        environment[:, j] = rng.standard_normal(n) if prevalence is None else rng.random(n) < prevalence
    e = standardise(environment)

    order = rng.permutation(recipe.proteins)
    disease, decoy, shared = order[:causal], order[causal], order[causal + 1 :][:DECOY_PROTEINS]
    proteins, factor = rng.standard_normal((n, recipe.proteins)), rng.standard_normal(n)
    sources = [
        *zip(disease, x[:, :loci].T, recipe.pqtl_correlations, strict=False),
        (decoy, x[:, -1], recipe.decoy_pqtl),
    ]
    for protein, source, r in [*sources, *((protein, factor, recipe.decoy_factor) for protein in shared)]:
        proteins[:, protein] = r * source + np.sqrt(1 - r**2) * proteins[:, protein]

    atrophy = standardise(
        x[:, :loci] @ recipe.locus_effects
        + proteins[:, disease] @ recipe.protein_effects
        + x[:, loci:-1] * e[:, :pairs] @ recipe.interaction_effects
        + e[:, : len(recipe.exposure_effects)] @ recipe.exposure_effects
        + background
        + 0.75 * rng.standard_normal(n) * np.exp(noise_by_exposure * e[:, :1].sum(axis=1))
    )
    direct = x[:, :loci][:, :1] @ np.not_equal(recipe.locus_effects[:1], 0)
    direct += proteins[:, disease[2:3]] @ np.not_equal(recipe.protein_effects[2:3], 0)
    severity = standardise(atrophy + recipe.direct_effect * direct + 0.9 * rng.standard_normal(n))[:labelled]
    scores = [
        mean + slope * (severity + 0.7 * rng.standard_normal(labelled)) for mean, slope in SCORES.values()
    ]
    rank = np.argsort(np.argsort(severity + 0.4 * rng.standard_normal(labelled)))
    bounds = np.cumsum(list(CLASSES.values())) / sum(CLASSES.values())
    diagnosis = np.array(list(CLASSES))[np.searchsorted(bounds, (rank + 0.5) / labelled)]

    protein_names = numbered("protein", recipe.proteins)
    exposure_names = numbered("exposure", recipe.exposures)
    truth = [
        *_record("snp", variants.id, snps[:loci], recipe.locus_effects),
        *_record("snp", variants.id, snps[-1:], [recipe.decoy_pqtl], role="decoy_pqtl"),
        *_record("protein", protein_names, disease, recipe.protein_effects),
        *_record("protein", protein_names, [decoy], [recipe.decoy_pqtl], role="decoy_pqtl"),
        *_record("protein", protein_names, shared, [recipe.decoy_factor] * len(shared), role="decoy_factor"),
    ]
    for j, effect in enumerate(recipe.interaction_effects):
        truth += _record("gxe", variants.id, [snps[loci + j]], [effect], exposure=exposure_names[j])
    imaging = {}
    for entry, names in _region_names(recipe.regions).items():
        regions = rng.permutation(len(names))[: recipe.affected_regions]
        loadings = -rng.uniform(0.5, 0.9, len(regions))  # atrophy shrinks a region
        values = _healthy_regions(factor[:labelled] * (recipe.decoy_factor != 0), len(names), rng)
        values[:, regions] += np.outer(atrophy[:labelled], loadings)
        imaging[entry] = Table(5 + 0.4 * values, names)
        truth += _record("imaging", names, regions, loadings, entry=entry)

    proteins[rng.random(proteins.shape) < recipe.missing_rate] = np.nan
    everyone = Cohort(
        genotypes, Table(proteins, protein_names), subjects=numbered("sim", n), variants=variants
    )
    known = everyone.take(np.arange(labelled))
    cohort = Cohort(
        known.genotypes,
        known.views["protein"],
        imaging["vbm"],
        Table(environment[:labelled], exposure_names),
        Table(np.column_stack(scores), tuple(SCORES)),
        diagnosis,
        classes=list(CLASSES),
        subjects=known.subjects,
        variants=variants,
    )
    return Simulated(
        Study(cohort, (everyone.take(np.arange(labelled, n)),) if n > labelled else ()), imaging, truth
    )


def _record(view: str, names: Any, indices: Any, effects: Any, **details: str) -> list[dict[str, Any]]:
    blank = {"exposure": "", "entry": "", "role": "disease"}
    return [
        {"view": view, "feature": str(names[j]), "index": int(j), **blank, **details, "effect": float(effect)}
        for j, effect in zip(indices, effects, strict=True)
        if effect
    ]


def _choose_snps(
    genotypes: Genotypes, variants: Variants, count: int, recipe: Recipe, rng: np.random.Generator
) -> Array:
    """The named loci, then common SNPs at random that are not linked to one already chosen."""
    if absent := [name for name in recipe.loci if name not in variants.id]:
        raise InputError(f"simulation.loci: {absent} are not among the SNPs")
    chosen = [
        int(np.flatnonzero(variants.id == name)[0]) for name in recipe.loci[: len(recipe.locus_effects)]
    ]
    frequency = genotypes.moments(genotypes.counts())[0] / 2
    for snp in rng.permutation(np.flatnonzero(np.abs(frequency - 0.5) <= 0.35)):
        if len(chosen) == count:
            break
        near = (variants.chromosome[chosen] == variants.chromosome[snp]) & (
            np.abs(variants.position[chosen] - variants.position[snp]) < 60_000
        )
        x = standardise(genotypes.dosages(np.array([*chosen, snp])))
        if not near.any() and (np.abs(x[:, -1] @ x[:, :-1]) < 0.3 * len(x)).all():
            chosen.append(snp)
    if len(chosen) < count:
        raise InputError(
            f"simulation: needs {count} common, unlinked SNPs to plant on, and found {len(chosen)}"
        )
    return np.array(chosen)


def _region_names(regions: int) -> dict[str, tuple[str, ...]]:
    aal = aal_regions()
    freesurfer = [f"{side}-{region}" for side in ("Left", "Right") for region in SUBCORTICAL]
    freesurfer += [f"{side}_{region}_thickness" for side in ("lh", "rh") for region in desikan_regions()]
    vbm = tuple(aal[:regions]) if regions <= len(aal) else numbered("region", regions)
    return {"vbm": vbm, "freesurfer": tuple(freesurfer[:regions])}


def _healthy_regions(nuisance: Array, regions: int, rng: np.random.Generator) -> Array:
    """A global factor, three weaker ones, the factor shared with proteins, and noise."""
    factors = np.column_stack([rng.standard_normal((len(nuisance), 4)), nuisance])
    loadings = np.vstack(
        [np.full(regions, 0.6), rng.normal(0, 0.2, (3, regions)), rng.uniform(0, 0.8, regions)]
    )
    return factors @ loadings + 0.7 * rng.standard_normal((len(nuisance), regions))
