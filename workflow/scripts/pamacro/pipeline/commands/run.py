"""`pamacro run`: Snakemake on the packaged workflow."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import yaml

from pamacro.config.layout import WORKFLOW
from pamacro.errors import InputError
from pamacro.pipeline.folder import can_lock


def main(
    configfile: Path | None,
    directory: Path,
    slurm: bool,
    account: str | None,
    partition: str | None,
    passed_on: list[str],
) -> None:
    site = {"slurm_account": account, "slurm_partition": partition}
    if any(site.values()) and not slurm:
        raise InputError("--account and --partition need --slurm.")
    if slurm and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError("--slurm needs Snakemake's plugin: pip install snakemake-executor-plugin-slurm")
    profile = WORKFLOW / "profiles" / ("slurm" if slurm else "default") / "config.yaml"
    command = [sys.executable, "-m", "snakemake", "--workflow-profile", str(profile), *passed_on]
    command += [] if "--logger" in passed_on else ["--logger", "pamacro"]
    if not {"--unlock", "--no-hooks"} & set(passed_on) and can_lock(directory):
        command.append("--nolock")  # the workflow's `onstart` takes a lock that dies with the run
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), "--directory", str(directory.absolute())]
    if any(site.values()):
        command += ["--default-resources", *(f"{key}={value!r}" for key, value in site.items() if value)]
    if configfile and _has_keys(configfile):
        command += ["--configfile", str(configfile.absolute())]
    os.execv(sys.executable, command)


def _has_keys(configfile: Path) -> bool:
    """Snakemake refuses a file of comments alone, and reports bad YAML without its line."""
    try:
        return yaml.safe_load(configfile.read_bytes()) is not None
    except yaml.YAMLError as error:
        raise InputError(f"{configfile} is not valid YAML: {error}") from None
