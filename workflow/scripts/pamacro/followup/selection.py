"""Which features are followed up, and on what evidence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pamacro.config.schema import nearest
from pamacro.data.cohort import Cohort
from pamacro.errors import InputError
from pamacro.features import Array
from pamacro.followup.status import NOT_APPLICABLE, Statuses

CONFIG_KEYS = {"snp": "snps", "protein": "proteins", "imaging": "regions"}
PARTNERS = 2
EVIDENCE = ("exploratory", "passes", "named")  # a row about several features takes the first that any has


@dataclass(frozen=True)
class Feature:
    view: str  # snp, protein, imaging, score or diagnosis
    name: str
    index: int
    evidence: str = "named"

    def values(self, cohort: Cohort) -> Array:
        """One per subject, NaN where missing. A diagnosis is the index of its class."""
        if self.view == "snp":
            return cohort.genotypes.dosages(np.array([self.index]))[:, 0].astype(float)
        if self.view == "diagnosis":
            return np.where(cohort.diagnosis < 0, np.nan, cohort.diagnosis)
        tables = {"protein": cohort.proteins, "imaging": cohort.imaging, "score": cohort.scores}
        return tables[self.view].values[:, self.index]


Selection = dict[str, list[Feature]]  # by view, best first


def names(cohort: Cohort, view: str) -> Any:
    return {
        "snp": cohort.variants.id,
        "protein": cohort.proteins.names,
        "imaging": cohort.imaging.names,
        "score": cohort.scores.names,
        "diagnosis": (cohort.diagnosis_name,) if cohort.classes else (),
    }[view]


def everything(cohort: Cohort, view: str) -> list[Feature]:
    return [Feature(view, name, index) for index, name in enumerate(names(cohort, view))]


def find(cohort: Cohort, name: str, *views: str) -> Feature:
    """The feature of that name in the first of `views` to have one."""
    for view in views:
        if len(places := np.flatnonzero(np.asarray(names(cohort, view), str) == name)):
            return Feature(view, name, int(places[0]))
    choices = [choice for view in views for choice in names(cohort, view)[:20_000]]
    hint = nearest(name, choices) if choices else ""
    raise InputError(f"followup: the study has no {' or '.join(views)} feature named {name!r}.{hint}")


def labels(*features: Feature) -> dict[str, Any]:
    """The columns that say how far a row about these features can be trusted."""
    evidence = min((feature.evidence for feature in features), key=EVIDENCE.index)
    return {"evidence": evidence, "after_selection": evidence != "named"}


def with_partners(cohort: Cohort, selection: Selection, pairs: pd.DataFrame) -> Selection:
    """Adds the proteins whose levels the followed SNPs set most clearly, which need not bear on disease."""
    snps, proteins = ([feature.name for feature in selection[view]] for view in ("snp", "protein"))
    pairs = pairs[
        (pairs["evidence"] == "passes") & pairs["snp"].isin(snps) & ~pairs["protein"].isin(proteins)
    ]
    partners = [find(cohort, name, "protein") for name in pairs["protein"].unique()[:PARTNERS]]
    return selection | {"protein": selection["protein"] + [replace(p, evidence="passes") for p in partners]}


def select(
    cohort: Cohort, biomarkers: pd.DataFrame, settings: dict[str, Any], statuses: Statuses | None = None
) -> Selection:
    """In each view the named features, else the findings that pass, else the top ranks. One SNP a locus.

    With `statuses`, a named region that the study lacks is recorded there: another imaging entry may have it.
    """
    selection: Selection = {view: [] for view in CONFIG_KEYS}
    for view, key in CONFIG_KEYS.items():
        for name in settings[key]:
            try:
                selection[view].append(find(cohort, name, view))
            except InputError as error:
                if statuses is None or view != "imaging":
                    raise
                statuses.add("selection", NOT_APPLICABLE, str(error), feature=name)
        if not selection[view]:
            ranked = biomarkers[(biomarkers["view"] == view) & biomarkers["lead"].astype(bool)]
            passing = ranked[ranked["evidence"] == "passes"]
            top = (passing if len(passing) else ranked).sort_values("rank").head(settings["top"])
            rows = top[["feature", "index", "evidence"]].to_numpy()
            selection[view] = [Feature(view, name, int(index), evidence) for name, index, evidence in rows]
    return selection
