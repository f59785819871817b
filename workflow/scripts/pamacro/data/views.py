"""A view is a named table of features. Its role, never its name, says how it is treated."""

from dataclasses import dataclass

from pamacro.features import Table

GENOTYPES, OMICS, IMAGING, EXPOSURES = "genotypes", "omics", "imaging", "exposures"
# The paper's tables: from the name of the config key and of the argument, to the view's name and role.
PAPER_VIEWS = {
    "proteins": ("protein", OMICS),
    "imaging": ("imaging", IMAGING),
    "environment": ("exposure", EXPOSURES),
}
# What the `view` column of a result table may hold besides the names of omics views.
RESERVED = ("snp", "gxe", "pair", "imaging", "exposure", "covariate", "score", "diagnosis")


@dataclass(frozen=True)
class View(Table):
    role: str
