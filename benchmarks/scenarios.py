"""Cohorts with known truth, built to mislead a test. Those on real data need PAMACRO_TEST_DATA."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from pamacro import Cohort
from pamacro.config.resolve import load
from pamacro.data.snp_filters import SnpFilters
from pamacro.io.genotypes.plink import read_genotypes
from pamacro.io.study import read_study
from pamacro.simulation.cohort import simulate, standardise
from pamacro.simulation.recipe import Recipe

DEFAULT = Recipe(unlabelled=0)
NO_INTERACTION = replace(DEFAULT, interaction_effects=())
NO_GENETICS = replace(NO_INTERACTION, locus_effects=(), pqtl_correlations=())
NOTHING = replace(NO_GENETICS, protein_effects=(0,), decoy_pqtl=0, affected_regions=0)
FILTERS = SnpFilters(min_maf=0.01, max_missing=0.1, min_hwe_p=1e-6)  # the config's defaults
APOC1 = ("rs4420638", "rs56131196", "rs12721051")


@dataclass
class Case:
    """The arguments of a `Cohort`, and by view the (index, column) of each true association."""

    given: dict
    truth: dict[str, set]
    in_pattern: dict[str, set] = field(default_factory=dict)  # those with the imaging pattern alone
    polygenic: tuple[str, ...] = ()  # chromosomes on which no locus is false

    @property
    def cohort(self) -> Cohort:
        return Cohort(**self.given, snp_filters=FILTERS)

    def indices(self, view: str) -> list[int]:
        return sorted(index for index, _ in self.truth[view])

    def standard_snps(self, snps) -> np.ndarray:
        return standardise(self.given["genotypes"].dosages(np.array(snps)))


def planted(recipe: Recipe, seed: int, *genome_and_background, **options) -> Case:
    simulated = simulate(recipe, seed, *genome_and_background, **options)
    cohort = simulated.study.cohort
    tables = {
        name: table.values
        for name, role in {"proteins": "omics", "imaging": "imaging", "environment": "exposures"}.items()
        for table in cohort.of_role(role).values()
    }
    given = {
        "genotypes": cohort.genotypes,
        "variants": cohort.variants,
        "scores": cohort.scores.values,
        **tables,
    }
    given |= {"diagnosis": np.array(cohort.classes)[cohort.diagnosis], "classes": cohort.classes}

    def indices(view: str, role: str = "disease") -> list[int]:
        return [row["index"] for row in simulated.planted(view, role)]

    truth = {view: {(index, 0) for index in indices(view)} for view in ("snp", "protein", "imaging")}
    truth["gxe"] = {(snp, exposure) for exposure, snp in enumerate(indices("gxe"))}
    truth["pair"] = {
        *zip(indices("snp")[: len(recipe.pqtl_correlations)], indices("protein"), strict=False),
        *zip(indices("snp", "decoy_pqtl"), indices("protein", "decoy_pqtl"), strict=True),
    }
    return Case(given, truth)


def shared(*path: str) -> Path:
    return Path(os.environ["PAMACRO_TEST_DATA"], "data", *path)


@cache
def real(name: str, table: str) -> tuple:
    """The genome, and a table in its subjects' order."""
    genotypes, variants, subjects = read_genotypes(shared(name, "genotypes"))
    return (genotypes, variants), pd.read_csv(shared(name, table), sep="\t", index_col=0).loc[subjects]


def generator(seed: int) -> np.random.Generator:
    """Independent of the simulator's."""
    return np.random.default_rng([seed, 1])


def skewed_noise_in_the_rare_exposure(recipe: Recipe, seed: int) -> Case:
    exposed = planted(recipe, seed).given["environment"][:, 3]  # one subject in 20
    return planted(recipe, seed, None, exposed * generator(seed).exponential(2, len(exposed)))


def proteins_that_follow_disease(recipe: Recipe, batch: float, seed: int) -> Case:
    """Ten more proteins respond to atrophy, and each to a disease-free SNP. All may share a batch effect."""
    case, rng = planted(recipe, seed), generator(seed)
    imaging, snps = case.given["imaging"], rng.choice(recipe.snps, 10, replace=False)
    atrophy = standardise(imaging.mean(axis=1) - imaging[:, case.indices("imaging")].mean(axis=1))
    x = case.standard_snps(snps)
    extra = 0.4 * atrophy[:, None] + x * np.linspace(0.1, 0.7, 10) + 0.8 * rng.standard_normal(x.shape)
    case.given["proteins"] = np.hstack([case.given["proteins"], extra]) + batch * rng.standard_normal(
        (len(x), 1)
    )
    case.truth["protein"] |= {(recipe.proteins + j, 0) for j in range(10)}
    case.truth["pair"] |= {(snp, recipe.proteins + j) for j, snp in enumerate(snps)}
    return case


def ancestry(recipe: Recipe, components: int, proteins: int, seed: int) -> Case:
    """People of four continents, which differ in atrophy and in some disease-free proteins."""
    genome, samples = real("kg_genomewide", "samples.tsv")
    shift = samples["super_pop"].map({"AFR": 1.0, "EAS": -1.0, "EUR": 0.0, "AMR": -0.3}).to_numpy()
    case = planted(replace(recipe, subjects=len(shift)), seed, genome, shift)
    case.given["proteins"][:, free_proteins(case, proteins, seed)] += 0.7 * shift[:, None]
    case.given["ancestry_components"] = components
    return case


def free_proteins(case: Case, count: int, seed: int) -> np.ndarray:
    free = np.setdiff1d(np.arange(case.given["proteins"].shape[1]), case.indices("protein"))
    return generator(seed).choice(free, count, replace=False)


def caged_mice(recipe: Recipe, seed: int) -> Case:
    """Related mice from 150 cages, with an effect of the cage."""
    (genotypes, variants), outcomes = real("hs_mice", "outcomes.tsv")
    cage, rng = outcomes["cage"].to_numpy(str), generator(seed)
    rows = np.flatnonzero(np.isin(cage, rng.choice(np.unique(cage), 150, replace=False)))
    effect = rng.standard_normal(150)[np.unique(cage[rows], return_inverse=True)[1]]
    case = planted(replace(recipe, subjects=len(rows)), seed, (genotypes.take(rows), variants), effect)
    case.given["groups"] = cage[rows]
    return case


def relatives(recipe: Recipe, seed: int) -> Case:
    """All the mice. 100 SNPs on the odd chromosomes explain half of atrophy."""
    (genotypes, variants), outcomes = real("hs_mice", "outcomes.tsv")
    odd, rng = tuple(map(str, range(1, 20, 2))), generator(seed)
    causal = rng.choice(np.flatnonzero(np.isin(variants.chromosome, odd)), 100, replace=False)
    polygenic = standardise(standardise(genotypes.dosages(causal)) @ rng.standard_normal(100))
    case = planted(replace(recipe, subjects=len(polygenic)), seed, (genotypes, variants), polygenic)
    case.given["groups"] = outcomes["cage"].to_numpy(str)
    return replace(case, polygenic=odd)


def heritable_anatomy(recipe: Recipe, seed: int) -> Case:
    """Three SNPs each shrink six of the affected regions by 0.4, and change no outcome."""
    case, rng = planted(recipe, seed), generator(seed)
    snps = rng.choice(recipe.snps, 3, replace=False)
    for x in case.standard_snps(snps).T:
        case.given["imaging"][:, rng.choice(case.indices("imaging"), 6, replace=False)] -= (
            0.4 * 0.4 * x[:, None]
        )
    return replace(case, in_pattern={"snp": {(snp, 0) for snp in snps}})


def local_factor(recipe: Recipe, seed: int) -> Case:
    """A disease-free factor loads 0.6 on six of the affected regions and on 15 proteins."""
    case, rng = planted(recipe, seed), np.random.default_rng([seed, 2])
    factor, proteins = rng.standard_normal((recipe.subjects, 1)), free_proteins(case, 15, seed)
    case.given["imaging"][:, rng.choice(case.indices("imaging"), 6, replace=False)] -= 0.4 * 0.6 * factor
    case.given["proteins"][:, proteins] = 0.8 * case.given["proteins"][:, proteins] + 0.6 * factor
    return replace(case, in_pattern={"protein": {(protein, 0) for protein in proteins}})


def partly_measured(recipe: Recipe, seed: int) -> Case:
    """The same 100 of 333 subjects, mostly the sicker, have genotypes and proteins."""
    case, rng = planted(replace(recipe, subjects=333), seed), generator(seed)
    absent = np.argsort(standardise(case.given["scores"][:, 0]) + 2 * rng.standard_normal(333))[:233]
    dosages = case.given["genotypes"].dosages(np.arange(recipe.snps))
    dosages[absent] = case.given["proteins"][absent] = np.nan
    case.given["genotypes"] = dosages
    return case


def missing_covariate(recipe: Recipe, seed: int) -> Case:
    """Age drives the scores, every region and half of the proteins, and 30% of the ages are missing."""
    case, age = planted(recipe, seed), generator(seed).standard_normal((recipe.subjects, 1))
    scores = case.given["scores"]
    scores += age * scores.std(axis=0) * np.sign(np.corrcoef(scores.T)[0])
    case.given["imaging"] -= 0.4 * age
    case.given["proteins"][:, ::2] += age
    case.given["covariates"] = np.where(np.arange(len(age))[:, None] < 0.3 * len(age), np.nan, 72 + 6 * age)
    return case


def detection_limit(recipe: Recipe, seed: int) -> Case:
    """Alleles at 1.5%, and proteins that lie at their floor in 97% of the subjects."""
    case = planted(recipe, seed)
    case.given["genotypes"] = generator(seed).binomial(2, 0.015, (recipe.subjects, recipe.snps))
    case.given["proteins"] = np.maximum(
        case.given["proteins"], np.quantile(case.given["proteins"], 0.97, axis=0)
    )
    case.truth["pair"] = set()
    return case


def rare_class(recipe: Recipe, seed: int) -> Case:
    """As above, with no scores and one case in 20."""
    case = detection_limit(recipe, seed)
    first = case.given["scores"][:, 0]
    case.given |= {"scores": None, "diagnosis": first > np.quantile(first, 0.95), "classes": [False, True]}
    return case


def unordered_classes(recipe: Recipe, seed: int) -> Case:
    case = planted(recipe, seed)
    case.given |= {
        "scores": None,
        "diagnosis": generator(seed).integers(5, size=recipe.subjects),
        "classes": None,
    }
    return replace(case, truth={"pair": case.truth["pair"]})


@cache
def abide() -> tuple[Cohort, np.ndarray]:
    config = load(shared("abide1", "config.yaml"))
    cohort = read_study(config, "freesurfer").cohort
    sites = pd.read_csv(shared("abide1", "outcomes.tsv"), sep="\t", index_col=0, dtype=str)["site"]
    return cohort, sites[cohort.subjects].to_numpy(str)


def site(as_groups: bool, seed: int) -> Case:
    """Real imaging. Outcomes are shuffled within site, and cases are thinned until site rates differ."""
    (cohort, sites), rng = abide(), generator(seed)
    source, kept = np.arange(len(cohort)), np.ones(len(cohort), bool)
    for name in np.unique(sites):
        rows = np.flatnonzero(sites == name)
        source[rows] = rng.permutation(rows)
        kept[rows] = (cohort.diagnosis[source[rows]] != rng.integers(2)) | (
            rng.random(len(rows)) < rng.random()
        )
    adjusters = [k for k, name in enumerate(cohort.covariates.names) if not (as_groups and "site" in name)]
    given = {
        "imaging": cohort.of_role("imaging")["imaging"].values[kept],
        "covariates": cohort.covariates.values[kept][:, adjusters],
        "scores": cohort.scores.values[source[kept]],
        "diagnosis": cohort.diagnosis[source[kept]],
        "classes": [0, 1],
        "groups": sites[kept] if as_groups else None,
    }
    return Case(given, {})


def real_omics(recipe: Recipe, seed: int) -> Case:
    """Skewed expression of 608 genes, its rows shuffled against genotypes in full LD."""
    genome, expression = real("geuvadis", "expression.tsv")
    case = planted(replace(recipe, subjects=len(expression), exposures=2), seed, genome)
    case.given["proteins"] = generator(seed).permutation(expression.to_numpy())
    return replace(case, truth={"imaging": case.truth["imaging"]})


def apoe_effect(seed: int) -> Case:
    genome, samples = real("kg_apoe", "samples.tsv")
    return planted(
        replace(NO_INTERACTION, subjects=len(samples), locus_effects=(0.4,), loci=APOC1[:1]), seed, genome
    )


def simulated_nulls(**sizes: int) -> dict[str, Callable[[int], Case]]:
    default, additive, no_genetics, nothing = (
        replace(recipe, **sizes) for recipe in (DEFAULT, NO_INTERACTION, NO_GENETICS, NOTHING)
    )
    noise = replace(nothing, affected_regions=DEFAULT.affected_regions)
    return {
        "No genetic effect": partial(planted, no_genetics),
        "Main effects, a rare exposure's included": partial(
            planted, replace(additive, exposure_effects=(0.3, 0.3, 0.3, 0.6))
        ),
        "Noise that depends on an exposure": partial(planted, additive, noise_by_exposure=0.6),
        "Skewed noise in the rare exposure": partial(skewed_noise_in_the_rare_exposure, additive),
        "Proteins that follow disease, with pQTLs": partial(proteins_that_follow_disease, no_genetics, 0),
        "The same, and a batch effect in all proteins": partial(
            proteins_that_follow_disease, no_genetics, 0.4
        ),
        "Heritable anatomy": partial(heritable_anatomy, default),
        "A local, disease-free factor": partial(local_factor, default),
        "Genotypes and proteins for 100 of 333": partial(partly_measured, noise),
        "A covariate missing in 30%": partial(missing_covariate, nothing),
        "Rare alleles, proteins at a detection limit": partial(detection_limit, noise),
        "The same, and one case in 20": partial(rare_class, noise),
        "30 subjects": partial(planted, replace(no_genetics, subjects=30)),
        "60 subjects": partial(planted, replace(no_genetics, subjects=60)),
        "Five unordered classes": partial(unordered_classes, no_genetics),
    }


LARGER_NULLS = {
    "Heritable anatomy, 1,000 subjects": partial(heritable_anatomy, replace(DEFAULT, subjects=1000)),
    "A local factor, 1,000 subjects": partial(local_factor, replace(DEFAULT, subjects=1000)),
}
REAL_NULLS = {
    "`kg_genomewide`, ancestry effect, 10 components": partial(ancestry, NO_GENETICS, 10, 0),
    "`kg_genomewide`, ancestry in atrophy and 30 proteins": partial(ancestry, NO_GENETICS, 0, 30),
    "`hs_mice`, cage effect": partial(caged_mice, NO_GENETICS),
    "`hs_mice`, polygenic among relatives": partial(relatives, NO_GENETICS),
    "`abide1`, site as a covariate": partial(site, False),
    "`abide1`, site as `groups`": partial(site, True),
    "`geuvadis`, shuffled expression": partial(real_omics, NO_GENETICS),
}
