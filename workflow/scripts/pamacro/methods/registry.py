"""Every method, from which the schema, the rules, the figures and the library take their lists.

It imports none of them, so reading it is quick, and an edit to one method reruns no other.
"""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    label: str
    fit: str  # `<module>.<function>` under pamacro.methods, from a Study, a Fold and a Search to a Fitted
    standing: Literal["proposed", "baseline", "paper's baseline"] = "baseline"
    term: str | None = None  # the term whose weights speak of disease; None for the outcomes' own


class Variant(NamedTuple):
    """A row of Table 1. But for the full model, methods.pamacro.ablation fits it."""

    row: str
    description: str
    versus: str = ""  # the row that it is tested against


METHODS = {  # in the order of figures and tables, and of preference for predictions
    "pamacro_plus": Method("Pa-MACRO+", "plus.fit.fit_plus", "proposed"),
    "pamacro": Method("Pa-MACRO", "pamacro.tuning.fit_tuned", "proposed", "pathway"),
    "elastic_net": Method("Elastic net", "elastic_net.fit.fit_elastic_net"),
    "smcca": Method("SMCCA", "cca.fit.fit_smcca", "paper's baseline", "canonical"),
    "adasmcca": Method("AdaSMCCA", "cca.fit.fit_adasmcca", "paper's baseline", "canonical"),
    "relpmdcca": Method("RelPMDCCA", "cca.fit.fit_relpmdcca", "paper's baseline", "canonical"),
}
ABLATION = {
    "ablation_ridge": Variant("a", "Separate tasks, ridge penalty"),
    "ablation_sparse": Variant("b", "Separate tasks, sparse penalties", "a"),
    "ablation_separate": Variant("c", "Separate tasks, each with the pathogenesis terms", "b"),
    "ablation_joint": Variant("d", "Both tasks in one fit", "c"),
    "pamacro": Variant("e", "With the unlabelled subjects", "d"),
    "ablation_no_gxe": Variant("no_gxe", "The full model without gene–environment terms", "e"),
}
PROPOSED = [name for name, method in METHODS.items() if method.standing == "proposed"]
