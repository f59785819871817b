"""Pa-MACRO: joint diagnosis, severity prediction and biomarker discovery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pamacro.data.cohort import Cohort as Cohort
    from pamacro.estimators import Baseline as Baseline
    from pamacro.estimators import PaMACRO as PaMACRO
    from pamacro.estimators import PaMACROCV as PaMACROCV
    from pamacro.estimators import PaMACROPlus as PaMACROPlus
    from pamacro.estimators import outer_folds as outer_folds
    from pamacro.library.predictor import load_model as load_model
    from pamacro.library.study import find_biomarkers as find_biomarkers
    from pamacro.library.study import read_study as read_study
    from pamacro.model.settings import Penalties as Penalties

_HOMES = {
    "Cohort": "data.cohort",
    "Penalties": "model.settings",
    **dict.fromkeys(["PaMACRO", "PaMACROCV", "PaMACROPlus", "Baseline", "outer_folds"], "estimators"),
    **dict.fromkeys(["read_study", "find_biomarkers"], "library.study"),
    "load_model": "library.predictor",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Imported on first use: the Snakefile and the command line start without loading Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'pamacro' has no attribute {name!r}")
    return getattr(import_module(f"pamacro.{_HOMES[name]}"), name)
