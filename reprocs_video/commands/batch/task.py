"""The work on one input, which is the same in a local process and on a cluster."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.separate import Job, Progress, Stop, Summary, run_job
from reprocs_video.errors import ReprocsError
from reprocs_video.results.folder import locked


def earlier_outcome(job: Job) -> Outcome | None:
    """The outcome, if the folder holds a finished result that is to be left alone."""
    summary = _stored_summary(job)
    if summary is None or not summary.finished:
        return None
    if job.fingerprint() is None:
        return None  # the input is gone, which the reader will say before anything is written
    if changes := job.changes_since(summary):
        names = ", ".join(c if c == "input" else "--" + c.replace("_", "-") for c in changes)
        cause = (
            f"{job.input}: {names} changed since its result was made; add --overwrite to redo it"
        )
        kept = replace(Outcome.of(job, summary, skipped=True), status="changed", cause=cause)
        return None if job.overwrite else kept
    whole = all(os.path.exists(job.out / name) for name in summary.files)
    return Outcome.of(job, summary, skipped=True) if whole else None


def run_task(job: Job, progress: Callable[[Progress], None], stop: Stop) -> Outcome:
    """Separate the input unless that is done. Safe to repeat after a crash; never raises."""
    try:
        if outcome := earlier_outcome(job):
            return outcome
        if _stored_summary(job):
            job = replace(job, overwrite=True)
        return Outcome.of(job, run_job(job, progress=progress, stop=stop))
    except KeyboardInterrupt:
        return Outcome(Path(job.input), job.out, "interrupted")
    except ReprocsError as error:
        return Outcome.failed(job, str(error))
    except Exception as error:  # whatever it is, it costs only this input
        return Outcome.failed(job, f"{job.input}: {error!r}")


def record_crash(job: Job, how: str) -> Outcome:
    """Say that the worker died, also in the summary that it left running."""
    cause = f"{job.input}: its worker crashed ({how}); run again, with fewer jobs if memory ran out"
    summary = _stored_summary(job)
    if summary and summary.status == "running":
        with suppress(ReprocsError), locked(job.out):
            replace(summary, status="failed", error=cause).write(job.out)
    return Outcome.failed(job, cause)


def _stored_summary(job: Job) -> Summary | None:
    try:
        return Summary.read(job.out)
    except ReprocsError:
        return None
