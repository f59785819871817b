"""A Snakemake logger plugin: one line a job, in place of the blocks, which stay in .snakemake/log."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase

from pamacro.pipeline.job import FAILURE

SHOWN = (None, "progress", "error", "job_error", "group_error")  # of Snakemake's events
CHATTER = (
    "Assuming unrestricted", "host: ", "Building DAG", "Using shell", "Conda environments: ignored",
    "Activating conda", "Select jobs", "Removing output files", "Removing temporary", "Shutting down",
    "WorkflowError:\nAt least one job", "RuleException:\nCalledProcessError",
)  # fmt: skip


class LogHandler(LogHandlerBase):
    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter = has_formatter = False  # so Snakemake gives it the usual ones

    def __post_init__(self) -> None:
        self.jobs: dict[int, Any] = {}
        self.finished = 0

    def emit(self, record: Any) -> None:
        settings = self.common_settings
        text = self.format(record) if settings.dryrun or settings.verbose else self.brief(record)
        if text not in ("", "None"):
            with suppress(OSError):  # a closed pipe must not end the thread that Snakemake logs through
                print(text, file=sys.stdout if settings.stdout else sys.stderr, flush=True)

    def brief(self, record: Any) -> str:
        event, now = getattr(record, "event", None), time.strftime("%H:%M:%S")
        if event == "job_info":
            self.jobs[record.jobid] = record
        if event == "job_finished":
            self.finished = record.job_id
        if event == "progress" and (job := self.jobs.get(self.finished)):
            return f"{now} [{record.done}/{record.total}] {_name(job)}"
        if event == "job_error" and (job := self.jobs.get(record.jobid)):
            logs = ", ".join(str(Path(log).absolute()) for log in record.log)
            return f"{now} {_name(job)} failed. {_cause(job)}Log: {logs}"
        return self.format(record) if event in SHOWN and not str(record.msg).startswith(CHATTER) else ""


def _name(job: Any) -> str:
    return " ".join([job.rule_name, *job.wildcards.values()])


def _cause(job: Any) -> str:
    """A local job has said it on the console already."""
    text = "".join(Path(log).read_text("utf-8", "replace") for log in job.log if Path(log).is_file())
    _, found, cause = text.rpartition(f"{FAILURE}{job.rule_name}: ")
    if not found:
        return "It logged no cause: it was killed (for memory or time, say), or the disk is full.\n"
    return "" if job.local else cause
