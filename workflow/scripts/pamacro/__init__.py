"""Pa-MACRO: joint diagnosis, severity prediction and biomarker discovery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pamacro.data.cohort import Cohort
    from pamacro.estimators import PaMACRO
    from pamacro.model.settings import Penalties

__all__ = ["Cohort", "PaMACRO", "Penalties"]
_HOMES = {"Cohort": "data.cohort", "PaMACRO": "estimators", "Penalties": "model.settings"}


def __getattr__(name: str) -> Any:
    # Imported on first use: the Snakefile and the command line start without loading Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'pamacro' has no attribute {name!r}")
    return getattr(import_module(f"pamacro.{_HOMES[name]}"), name)
