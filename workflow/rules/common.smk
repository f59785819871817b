import math
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(workflow.snakefile).parents[1] / "scripts"))

from pamacro.config.layout import WORKFLOW
from pamacro.config.resolve import input_files, study_settings
from pamacro.methods.registry import ABLATION, METHODS
from pamacro.pipeline import launch
from pamacro.pipeline.fingerprint import stamps, step
from pamacro.pipeline.folder import RECORDS_BEGAN
from pamacro.pipeline.plan import Plan
from pamacro.simulation import files as simulated_files

with launch.plain_errors():
    config = launch.begin(workflow)
    ENTRIES = list(config["data"]["imaging"])
    PLANS = {entry: Plan.of(config, entry) for entry in ENTRIES}

SIMULATED = config["simulated"]


def largest(measure, kind, wildcards):
    plans = [PLANS[wildcards.entry]] if "entry" in wildcards.keys() else PLANS.values()
    return max(measure(plan, kind) for plan in plans)


def threads(kind):
    return lambda wildcards: largest(Plan.threads, kind, wildcards)


def needs(kind):
    """Each retry asks for more. The default profile lets jobs run together up to a `memory_share` of 1,000."""

    def memory(wildcards, attempt):
        return attempt * largest(Plan.memory_mb, kind, wildcards)

    def share(wildcards, attempt):
        return min(math.ceil(1000 * memory(wildcards, attempt) / launch.memory_limit_mb(config)), 1000)

    def minutes(wildcards, attempt):
        return attempt * largest(Plan.minutes, kind, wildcards)

    return {"mem_mb": memory, "memory_share": share, "runtime": minutes}
