"""One line a job on the console, in place of Snakemake's blocks, which stay in .snakemake/log."""

import logging
import time
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from pamacro.pipeline.job import FAILURE

SHOWN = (None, "progress", "error", "job_error", "group_error")  # of Snakemake's events
CHATTER = (
    "Assuming unrestricted", "host: ", "Building DAG", "Using shell", "Conda environments: ignored",
    "Activating conda", "Select jobs", "Removing output files", "Shutting down",
    "WorkflowError:\nAt least one job", "RuleException:\nCalledProcessError",
)  # fmt: skip


class Brief(logging.Formatter):
    def __init__(self, usual: Any) -> None:
        super().__init__()
        self.usual = usual
        self.jobs: dict[int, Any] = {}
        self.finished = 0

    def follow(self, record: Any) -> bool:
        """A filter that remembers the jobs from the records that it drops."""
        event = getattr(record, "event", None)
        if event == "job_info":
            self.jobs[record.jobid] = record
        if event == "job_finished":
            self.finished = record.job_id
        return event in SHOWN and not str(record.msg).startswith(CHATTER)

    def format(self, record: Any) -> str:
        event, now = getattr(record, "event", None), time.strftime("%H:%M:%S")
        if event == "progress" and (job := self.jobs.get(self.finished)):
            return f"{now} [{record.done}/{record.total}] {_name(job)}"
        if event == "job_error" and (job := self.jobs.get(record.jobid)):
            logs = ", ".join(str(Path(log).absolute()) for log in record.log)
            return f"{now} {_name(job)} failed. {_cause(job)}Log: {logs}"
        return self.usual.format(record)


def _name(job: Any) -> str:
    return " ".join([job.rule_name, *job.wildcards.values()])


def _cause(job: Any) -> str:
    """A local job has said it on the console already."""
    text = "".join(Path(log).read_text("utf-8", "replace") for log in job.log if Path(log).is_file())
    _, found, cause = text.rpartition(f"{FAILURE}{job.rule_name}: ")
    if not found:
        return "It logged no cause: it was killed (for memory or time, say), or the disk is full.\n"
    return "" if job.local else cause


def shorten() -> None:
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            brief = Brief(handler.formatter)
            handler.addFilter(brief.follow)
            handler.setFormatter(brief)
