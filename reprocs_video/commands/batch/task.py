"""The work on one input, which is the same in a local process and on a cluster."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reprocs_video.commands.batch.earlier import earlier_outcome
from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, Progress, run_job
from reprocs_video.errors import ReprocsError
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.summary import Summary


def run_task(job: Job, progress: Callable[[Progress], None], stop: Stop) -> Outcome:
    """Separate the input unless that is done. Safe to repeat after a crash; never raises."""
    try:
        if outcome := earlier_outcome(job):
            return outcome
        job = replace(job, overwrite=Summary.find(job.out) is not None)  # only ever a result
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
    summary = Summary.find(job.out)
    if summary and summary.status == "running":
        with suppress(ReprocsError), FolderLock(job.out):
            replace(summary, status="failed", error=cause).write(job.out)
    return Outcome.failed(job, cause)
