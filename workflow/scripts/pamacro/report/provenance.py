"""The config and the software of a run, without anything that names a subject, a folder or a credential."""

import platform
from importlib.metadata import version
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

import yaml

from pamacro.config.layout import VERSION

PACKAGES = (
    "snakemake",
    "numpy",
    "numba",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "matplotlib",
    "seaborn",
)
WITHHELD = ("where", "recode")  # their values are cells of the user's tables, and can be subject ids


def versions() -> dict[str, str]:
    libraries = {package: version(package) for package in PACKAGES}
    return {"Python": platform.python_version(), "pamacro": VERSION, **libraries}


def folders(value: Any) -> set[str]:
    """Of all the absolute paths in a config."""
    if isinstance(value, dict | list):
        return set().union(*map(folders, value.values() if isinstance(value, dict) else value))
    return {f"{PurePath(value).parent}/"} - {"//"} if str(value).startswith("/") else set()


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        shown = {
            k: dict.fromkeys(v, "(withheld)") if k in WITHHELD and isinstance(v, dict) else _public(v)
            for k, v in value.items()
        }
        return {key: item for key, item in shown.items() if item not in (None, "", [], {})}
    if isinstance(value, list):
        return [_public(item) for item in value]
    if isinstance(value, str) and value.startswith(("http://", "https://")):
        address = urlsplit(value)
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path}"
    return PurePath(value).name if isinstance(value, str) and value.startswith("/") else value


def public_config(config: dict[str, Any]) -> str:
    unused = ("simulated", "data" if config["simulated"] else "simulation")
    shown = _public({key: value for key, value in config.items() if key not in unused})
    return yaml.safe_dump(shown, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100)
