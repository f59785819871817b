"""Result tables of a large, invented study whose features have awkward names."""

from itertools import product

import numpy as np
import pandas as pd

from pamacro.evaluation.ablation_table import ablation_table
from pamacro.evaluation.comparison import comparison_table, summary_table
from pamacro.io.atlases import aal_regions
from pamacro.methods.registry import ABLATION

AWKWARD = [
    "<script>alert(1)</script>",
    r"$\frac{a$ and $b$",
    "=SUM(A1)/2",
    "_hidden",
    "A very long name " * 6 + "x",
]
METHODS = ["pamacro_plus", "pamacro", "elastic_net", "smcca", "adasmcca", "relpmdcca"]
SNPS = AWKWARD[:2] + [f"marker_{i}" for i in range(8)]
PROTEINS = AWKWARD + [f"protein_{i}" for i in range(6751)]
REGIONS = aal_regions()[36:44] + AWKWARD[:2]
SCORES, CLASSES = [AWKWARD[1], "memory"], ["1", "<b>2", "_3"]
CLASS_METRICS = ("accuracy", "f1_macro", "auc", "log_loss")


def tables():
    rng = np.random.default_rng(0)

    def grid(**columns):
        """Lists are crossed, a pair of bounds is drawn uniformly, and anything else is repeated."""
        crossed = {name: values for name, values in columns.items() if isinstance(values, list)}
        table = pd.DataFrame(product(*crossed.values()), columns=list(crossed))
        rest = {name: value for name, value in columns.items() if name not in crossed}
        return table.assign(
            **{k: rng.uniform(*v, len(table)) if isinstance(v, tuple) else v for k, v in rest.items()}
        )

    def performance(methods):
        common = {"method": methods, "repeat": 1, "fold": [1, 2, 3, 4, 5], "value": (0.4, 0.6), "note": ""}
        return pd.concat(
            [
                grid(target=SCORES, metric=["r", "rmse"], **common),
                grid(target="DX", metric=list(CLASS_METRICS), **common),
            ],
            ignore_index=True,
        )

    test = {"p_value": (0, 0.1), "q_value": (0, 0.2), "evidence": "passes", "after_selection": True}
    scores, variants = (
        performance([*METHODS, "covariates_only", "majority_class"]),
        performance(list(ABLATION)),
    )
    scores = scores[(scores.method != "majority_class") | (scores.target == "DX")]
    scores.loc[(scores.method == "covariates_only") & (scores.metric == "r"), "value"] = 0.0
    terms = dict.fromkeys(METHODS, "canonical") | {"pamacro": "pathway"}
    terms |= dict.fromkeys(("pamacro_plus", "elastic_net"), f"score:{SCORES[0]}")
    weight = {"fold_mean": (-0.1, 0.1), "fold_sd": (0, 0.02), "folds_selected": 3}
    chromosomes = [*map(str, range(1, 23)), "X"]
    weights = pd.concat(
        [
            grid(
                method=METHODS[1:],
                view="snp",
                chromosome=chromosomes,
                feature=SNPS * 20,
                position=(1, 1e8),
                **weight,
            ),
            grid(method=METHODS[1:], view="protein", feature=PROTEINS, **weight),
        ]
    )
    weights.loc[weights.feature.isin(AWKWARD), "fold_mean"] *= 3
    ranked = {"weight": (-1, 1), "loading": (-1, 1), "z": (-5, 5), "stability": (0, 1), "lead": True, **test}
    ranked |= {"n": 50, "imaging_q_value": (0, 1), "imaging_p_value": (0, 1)}
    ranked |= {"imaging_evidence": "passes", "imaging_lead": True}
    views = {"snp": SNPS, "gxe": SNPS, "protein": PROTEINS[:30], "imaging": REGIONS}
    biomarkers = pd.concat([grid(view=view, feature=names, **ranked) for view, names in views.items()])
    effects = {
        name + end: bounds
        for name in ("a", "b", "indirect", "direct", "total")
        for end, bounds in {"": (-1, 1), "_low": (-2, -1), "_high": (1, 2), "_p": (0, 0.002)}.items()
    }
    path = {"snp": SNPS[1], "mediator_view": ["imaging", "protein"], "mediator": AWKWARD[4], "note": None}
    path |= {"indirect_q": 0.1, **effects, **test}
    genes = {"gene": AWKWARD, "value": (0, 500), **test}
    fits = {"method": METHODS, "repeat": 0, "fold": 0}
    return {
        "cohort": grid(
            **{"class": [*CLASSES, "all"]}, variable="subjects", role="subjects", n=50, mean=None, sd=None
        ),
        "views": grid(view=["protein"], role="omics"),
        "check": grid(view=["proteins"], status="warning", count=1, reason=f"odd column: {AWKWARD[0]}"),
        "inputs": grid(role=["proteins"], file="plasma.csv", bytes=10, sha256="ab" * 32),
        "performance": scores,
        "summary": summary_table(scores, 5),
        "comparison": comparison_table(scores, 5),
        "ablation_performance": variants,
        "ablation": ablation_table(variants, {"pamacro": "nobody is unlabelled"}, 5),
        "weights": weights.assign(term=weights.method.map(terms)),
        "chromosomes": grid(chromosome=chromosomes, snps=21_740, start=1, end=10**8),
        "tuning": grid(**fits, criterion=[f"score:{s}" for s in SCORES], chosen=[True, False], loss=(0, 1)),
        "convergence": grid(**fits, converged=[True, False]),
        "trace": grid(**fits | {"method": "pamacro"}, iteration=[1, 5, 9], objective=(3, 4), residual=(0, 1)),
        "biomarkers": biomarkers.assign(
            rank=biomarkers.index + 1, exposure=np.where(biomarkers.view == "gxe", AWKWARD[2], None)
        ),
        "findings": grid(
            view=[*views, "pair"], verdict="Some pass.", imaging_verdict="Some follow imaging."
        ).assign(imaging_passing=[1, 1, 1, None, None]),
        "effects": grid(
            view="snp",
            feature=SNPS,
            exposure=None,
            outcome=AWKWARD[1],
            measure="difference",
            per="allele",
            direction="higher",
            effect=(0, 1),
            ci_low=-1.0,
            ci_high=2.0,
            p_value=0.1,
            n=50,
        ),
        "credible_sets": grid(
            view="snp", outcome=AWKWARD[1], locus=SNPS[0], set=1, feature=SNPS, pip=(0, 1), note=None
        ),
        "loci": grid(
            view="snp", locus=SNPS, exposure=None, chromosome="1", position=5, snps=1, genes=None, **ranked
        ),
        "snp_protein_pairs": grid(
            snp=SNPS, protein=AWKWARD[0], correlation=(0, 1), snp_disease_q=0.5, **ranked
        ),
        "term_tests": grid(
            term=["pathway"], part="all", subjects=50, correlation=0.1, p_value=0.4, verdict="No evidence."
        ),
        "ancestry": grid(
            check=["overall"], value=1.0, p_value=0.5, concern=False, verdict="No sign of ancestry."
        ),
        "anova": grid(
            view="snp", feature=SNPS, n=50, f=3.0, partial_eta_squared=0.1, p_bonferroni=1.0, **test
        ),
        "correlations": pd.concat(
            [
                grid(
                    view="snp", feature=SNPS, target_view="protein", target=PROTEINS[:10], r=(-1, 1), **test
                ),
                grid(view="snp", feature=SNPS, target_view="imaging", target=REGIONS, r=(-1, 1), **test),
                grid(view="imaging", feature=REGIONS, target_view="score", target=SCORES, r=(-1, 1), **test),
            ]
        ),
        "region_scores": grid(
            region=REGIONS[-6:],
            target=SCORES,
            diagnosis=CLASSES * 9,
            region_value=(0, 1),
            score_value=(0, 30),
        ),
        "mediation": pd.concat(
            [
                grid(outcome_view="score", outcome=SCORES, **path),
                grid(outcome_view="diagnosis", outcome="DX", outcome_class=CLASSES, **path),
            ]
        ),
        "phewas": grid(
            snp=SNPS[:2],
            source="gwas_atlas",
            trait=AWKWARD,
            minus_log10_p=(2, 400),
            threshold=1e-5,
            significant=True,
            **test,
        ).assign(category=AWKWARD * 2),
        "genes": grid(snp=SNPS[0], distance=0, build="invented", **genes),
        "expression": pd.concat(
            [
                grid(source="gtex", sample=[*AWKWARD, *(f"tissue {i}" for i in range(49))], **genes),
                grid(source="brainspan", sample="age", weeks=[8.0, 40.0, 2000.0], **genes),
            ]
        ),
        "enrichment": grid(
            view=["snp", "protein"],
            gene_set=AWKWARD,
            description=None,
            overlap=2,
            set_size=30,
            loci=1,
            **test,
        ),
        "followup_status": grid(
            analysis=["phewas"],
            source=None,
            feature=None,
            status="failed",
            reason="Cannot read /home/alice/study/traits.tsv.",
        ),
    }
