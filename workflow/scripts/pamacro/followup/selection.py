"""Which features are followed up, and on what evidence."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pamacro.data.cohort import Cohort
from pamacro.data.views import GENOTYPES, IMAGING, OMICS
from pamacro.errors import InputError, nearest
from pamacro.features import Array
from pamacro.followup.status import NOT_APPLICABLE, Statuses

CONFIG_KEYS = {GENOTYPES: "snps", OMICS: "proteins", IMAGING: "regions"}
PARTNERS = 2
EVIDENCE = ("exploratory", "passes", "named")  # a row about several features takes the first that any has


@dataclass(frozen=True)
class Feature:
    view: str  # one of the cohort's, score or diagnosis
    name: str
    index: int
    evidence: str = field(default="named", compare=False)

    def values(self, cohort: Cohort) -> Array:
        """One per subject, NaN where missing. A diagnosis is the index of its class."""
        if self.view == "snp":
            return cohort.genotypes.dosages(np.array([self.index]))[:, 0].astype(float)
        if self.view == "diagnosis":
            return np.where(cohort.diagnosis < 0, np.nan, cohort.diagnosis)
        return cohort.views.get(self.view, cohort.scores).values[:, self.index]


Selection = dict[str, list[Feature]]  # by view, best first


def names(cohort: Cohort, view: str) -> Any:
    return {
        "snp": cohort.variants.id,
        **{name: table.names for name, table in cohort.views.items()},
        "score": cohort.scores.names,
        "diagnosis": (cohort.diagnosis_name,) if cohort.classes else (),
    }[view]


def of_role(cohort: Cohort, selection: Selection, *roles: str) -> list[Feature]:
    return [feature for role in roles for view in cohort.of_role(role) for feature in selection[view]]


def everything(cohort: Cohort, view: str) -> list[Feature]:
    return [Feature(view, name, index) for index, name in enumerate(names(cohort, view))]


def find(cohort: Cohort, name: str, *views: str) -> Feature:
    """The feature of that name in the first of `views` to have one."""
    for view in views:
        if len(places := np.flatnonzero(np.asarray(names(cohort, view), str) == name)):
            return Feature(view, name, int(places[0]))
    choices = [choice for view in views for choice in names(cohort, view)[:20_000]]
    hint = nearest(name, choices) if choices else ""
    raise InputError(
        f"followup: the study has no {' or '.join(views) or 'omics'} feature named {name!r}.{hint}"
    )


def labels(*features: Feature) -> dict[str, Any]:
    """The columns that say how far a row about these features can be trusted."""
    evidence = min((feature.evidence for feature in features), key=EVIDENCE.index)
    return {"evidence": evidence, "after_selection": evidence != "named"}


def with_partners(cohort: Cohort, selection: Selection, pairs: pd.DataFrame) -> Selection:
    """Adds the proteins whose levels the followed SNPs set most clearly, which need not bear on disease."""
    snps, widened = [feature.name for feature in selection["snp"]], dict(selection)
    linked = pairs.loc[(pairs["evidence"] == "passes") & pairs["snp"].isin(snps), "protein"]
    followed = [feature.name for feature in of_role(cohort, selection, OMICS)]
    for name in linked[~linked.isin(followed)].unique()[:PARTNERS]:
        partner = replace(find(cohort, name, *cohort.of_role(OMICS)), evidence="passes")
        widened[partner.view] = [*widened[partner.view], partner]
    return widened


def select(
    cohort: Cohort, biomarkers: pd.DataFrame, settings: dict[str, Any], statuses: Statuses | None = None
) -> Selection:
    """In each view the named features, else the findings that pass, else the top ranks. One SNP a locus.

    With `statuses`, a named region that the study lacks is recorded there: another imaging entry may have it.
    """
    selection: Selection = {}
    for role, key in CONFIG_KEYS.items():
        views = ["snp"] if role == GENOTYPES else list(cohort.of_role(role))
        selection |= {view: [] for view in views}
        for name in settings[key]:
            try:
                feature = find(cohort, name, *views)
                selection[feature.view].append(feature)
            except InputError as error:
                if statuses is None or role != IMAGING:
                    raise
                statuses.add("selection", NOT_APPLICABLE, str(error), feature=name)
        for view in (view for view in views if not selection[view]):
            ranked = biomarkers[(biomarkers["view"] == view) & biomarkers["lead"].astype(bool)]
            passing = ranked[ranked["evidence"] == "passes"]
            top = (passing if len(passing) else ranked).sort_values("rank").head(settings["top"])
            rows = top[["feature", "index", "evidence"]].to_numpy()
            selection[view] = [Feature(view, name, int(index), evidence) for name, index, evidence in rows]
    return selection
