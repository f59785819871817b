"""The objective on one training set: which columns U, Q, V and W have, and what each multiplies.

    pathway          ½‖P(Xu₁ + g(Q) + Cv₁ − Yw₁)‖² + τ·½‖P(Yw₁ − s)‖²      Eq. 1, first sum
    pqtl             λ₁·½‖Xu₂ − Cv₂‖²                                       Eq. 1, second sum
    pqtl_unlabelled  λ₂·½‖X′u₃ − C′v₃‖²                                     Eq. 1, third sum
    score:<t>        ½‖YW₂ − Z‖²                                            Eq. 2
    class:<f>        cross-entropy of softmax(YW₃)                          Eq. 2

‖·‖² is a mean over subjects. A constrained column's own square is replaced by 1, and its variance held ≤ 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from pamacro.data.preprocessing import Design, noise_level, residualise
from pamacro.features import Array
from pamacro.model.kernels import Norms
from pamacro.model.settings import Penalties, Settings

PATHWAY, PQTL, UNLABELLED = "pathway", "pqtl", "pqtl_unlabelled"
# U, Q, V and W, in the order of Algorithm 1, by the names of their penalties. V spans every omics view.
BLOCKS = ("snp", "gxe", "protein", "imaging")


@dataclass(frozen=True)
class Column:
    """A term's loss is weight·½‖Σ sign·score‖² − Σ ⟨score, target⟩, plus a constant, over its columns."""

    term: str
    sign: float = 1.0
    constrained: bool = False
    target: Array | None = None
    observed: Array | None = None  # the subjects who have a score, if some do not


class Problem:
    """Features are numbered within a view. A pair of `gxe` is SNP × exposures + exposure, and `imaging`
    starts with the `free` columns of the basis: the intercept and the covariates, unpenalised."""

    def __init__(self, design: Design, unlabelled: tuple[Design, ...], settings: Settings) -> None:
        self.design, self.settings = design, settings
        anchored = settings.objective == "anchored"
        snps, proteins = (settings.pathogenesis * size for size in (len(design.snps), design.omics.shape[1]))
        self.exposures = design.exposures.shape[1] * settings.interactions
        self.free = design.basis.shape[1]
        self.sizes = {
            "snp": snps,
            "gxe": snps * self.exposures,
            "protein": proteins,
            "imaging": design.imaging.shape[1],
        }
        self.varying = {  # the p of the noise level: a constant or filtered feature does not count
            "snp": np.count_nonzero(design.snps.scale),
            "protein": design.omics.any(axis=0).sum(),
            "imaging": design.imaging.any(axis=0).sum(),
        }
        self.varying["gxe"] = self.varying["snp"] * design.exposures.any(axis=0).sum()
        self.predictors = np.hstack([design.basis, design.imaging])
        self.pathway_basis = design.exposure_basis if anchored else design.basis  # P projects this out
        self.severity = residualise(design.severity, self.pathway_basis)
        self.tie = float(anchored)  # τ

        self.cohorts = {PATHWAY: (design,), PQTL: (design,), UNLABELLED: unlabelled}
        self.pqtl_terms = [term for term in (PQTL, UNLABELLED) if snps and proteins and self.cohorts[term]]
        scores = [
            Column(
                f"score:{t}", target=np.nan_to_num(z), observed=np.isfinite(z) if np.isnan(z).any() else None
            )
            for t, z in enumerate(design.scores.T)
        ]
        molecular = [Column(PATHWAY, constrained=not anchored)]
        imaging = [Column(PATHWAY, -1.0, True, self.tie * self.severity)] if snps or proteins else []
        columns = {
            "snp": molecular + [Column(term, constrained=not anchored) for term in self.pqtl_terms],
            "gxe": [Column(PATHWAY)],
            "protein": molecular + [Column(term, -1.0, True) for term in self.pqtl_terms],
            "imaging": imaging + scores,  # then one column per class
        }
        self.columns = {view: columns[view] for view in BLOCKS if self.sizes[view]}
        self.constant = (self.tie * (1 + np.mean(self.severity**2)) / 2 if imaging else 0) + sum(
            np.nansum(z**2) / (2 * len(z)) for z in design.scores.T
        )

    def classes(self, view: str) -> int:
        return self.design.n_classes if view == "imaging" else 0

    def weight(self, term: str, penalties: Penalties) -> float:
        """λ₂ is scaled by √(n′/n), so that the penalties meet the same noise in term 3 as in term 2."""
        if term == UNLABELLED and not penalties.absolute:
            return penalties.pqtl_unlabelled * math.sqrt(sum(map(len, self.cohorts[term])) / len(self.design))
        return float(getattr(penalties, term)) if term in (PQTL, UNLABELLED) else 1.0

    def raw(self, view: str, features: Array, cohort: Design) -> Array:
        """Subjects × features, before any projection."""
        if view in ("snp", "gxe"):
            return cohort.columns(view, self.pairs(features) if view == "gxe" else features)
        if view == "protein":
            return cohort.omics[:, features]
        predictors = self.predictors if cohort is self.design else np.hstack([cohort.basis, cohort.imaging])
        return predictors[:, features]

    def matrices(self, view: str, features: Array) -> list[Array]:
        """What each quadratic column multiplies, subjects × features. Equal ones are the same object."""
        own = self.raw(view, features, self.design)

        def adjusted(values: Array, cohort: Design) -> Array:
            return residualise(values, cohort.basis) if view == "snp" else values

        matrices = []
        for column in self.columns[view]:
            if column.term == PATHWAY:
                matrix = residualise(own, self.pathway_basis)
                matrix[:, : self.free * (view == "imaging")] = 0
            elif column.term == UNLABELLED:
                matrix = np.vstack(
                    [adjusted(self.raw(view, features, c), c) for c in self.cohorts[UNLABELLED]]
                )
            else:
                matrix = (
                    adjusted(own, self.design) if column.observed is None else own * column.observed[:, None]
                )
            matrices.append(matrix)
        return matrices

    def pairs(self, features: Array) -> Array:
        """The (SNP, exposure) rows of `gxe` features."""
        return np.column_stack(np.divmod(features, self.exposures))

    def norms(self, view: str, features: Array, penalties: Penalties) -> Norms:
        noise = noise_level(self.varying[view], len(self.design))
        level = getattr(penalties, view) * (1.0 if penalties.absolute else noise)
        group, fused = (getattr(penalties, f"{view}_{norm}_share", 0.0) for norm in ("group", "fused"))
        linked = np.zeros(len(features), bool)
        if view == "snp":
            places = features + self.design.snps.chromosome[features]  # a gap between chromosomes
            linked[:-1] = places[1:] - places[:-1] == 1
        ridge, free = (float(penalties.imaging_ridge), self.free) if view == "imaging" else (0.0, 0)
        # FGL₂,₁ counts a lone row twice, once with each neighbour.
        return Norms(
            level * max(1 - group - fused, 0.0), level * group, level * fused / 2, ridge, free, linked
        )


def term_loss(weight: float, members: list[tuple[Column, Array]]) -> float:
    """One quadratic term, less its constant, from its columns and their scores."""
    total = sum(column.sign * score for column, score in members)
    loss = weight * np.dot(total, total) / 2
    for column, score in members:
        if column.constrained:
            loss += weight * (len(score) - score @ score) / 2
        if column.target is not None:
            loss -= score @ column.target
    return float(loss) / len(members[0][1])
