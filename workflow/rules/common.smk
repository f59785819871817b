import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(workflow.snakefile).parents[1] / "scripts"))

from pamacro.pipeline import launch
from pamacro.pipeline.fingerprint import stamps, step
from pamacro.pipeline.folder import RECORDS_BEGAN
from pamacro.config.layout import WORKFLOW
from pamacro.pipeline.plan import Plan

with launch.plain_errors():
    config = launch.begin(workflow)
    ENTRIES = list(config["data"]["imaging"])
    PLANS = {entry: Plan.of(config, entry) for entry in ENTRIES}

SIMULATED = config["simulated"]
JOB = str(WORKFLOW / "scripts" / "run_job.py")
ENVIRONMENT = str(WORKFLOW.parent / "envs" / "environment.yaml")


onstart:
    with launch.plain_errors():
        launch.limit_memory(workflow, PLANS.values())


wildcard_constraints:
    entry="|".join(map(re.escape, ENTRIES)),
    batch=r"\d+",


def plans_of(wildcards):
    return [PLANS[wildcards.entry]] if "entry" in wildcards.keys() else PLANS.values()


def memory(kind):
    return lambda wildcards, attempt: attempt * max(plan.memory_mb(kind) for plan in plans_of(wildcards))


def minutes(kind):
    return lambda wildcards, attempt: attempt * max(plan.minutes(kind) for plan in plans_of(wildcards))


def threads(kind):
    return lambda wildcards: max(plan.threads(kind) for plan in plans_of(wildcards))
