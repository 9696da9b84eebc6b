"""Run a batch's jobs: the task that every worker does, and workers in local processes."""

import math
import signal
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple, Protocol

from reprocs_video.commands.batch.earlier import earlier_outcome
from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, Progress, run_job
from reprocs_video.errors import ReprocsError
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.summary import Summary
from reprocs_video.threads import count_cores

_TICK_SECONDS = 0.2  # between reports of progress, and between checks for a stop


class Advance(NamedTuple):
    """How far an unfinished input has come, from 0 to 1."""

    folder: Path
    share: float
    is_compiling: bool
    """Whether the worker must compile the engine. Only it can tell without loading numba."""


Updates = Generator[Outcome | Advance, None, None]


class Workers(Protocol):
    def run(self, jobs: Sequence[Job], stop: Stop) -> Updates:
        """Yield an outcome for each job as it ends. After a stop, some have none."""


def run_task(job: Job, progress: Callable[[Progress], None], stop: Stop) -> Outcome:
    """Separate the input unless that is done. Safe to repeat after a crash; never raises."""
    try:
        if outcome := earlier_outcome(job):
            return outcome
        job = replace(job, overwrite=Summary.find(job.out) is not None)  # never the user's files
        return Outcome.of(job, run_job(job, progress=progress, stop=stop))
    except KeyboardInterrupt:
        return Outcome(Path(job.input), job.out, "interrupted")
    except ReprocsError as error:
        return Outcome.failed(job, str(error))
    except Exception as error:  # whatever it is, it costs only this input
        return Outcome.failed(job, f"{job.input}: {error!r}")


def record_crash(job: Job, how: str) -> Outcome:
    """Return the outcome of a job whose worker died, and mark its running summary as failed."""
    cause = f"{job.input}: its worker crashed ({how}); run again, with fewer jobs if memory ran out"
    summary = Summary.find(job.out)
    if summary and summary.status == "running":
        with suppress(ReprocsError), FolderLock(job.out):
            replace(summary, status="failed", error=cause).write(job.out)
    return Outcome.failed(job, cause)


def throttled(report: Callable[[Progress], None], seconds: float) -> Callable[[Progress], None]:
    """Return a callback that passes on the first report, and then at most one in `seconds`."""
    due = 0.0

    def report_if_due(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + seconds
            report(progress)

    return report_if_due


@dataclass(frozen=True)
class LocalWorkers:
    """Processes that each have their own pipe and one job at a time, so a crash costs one file.

    The standard pools fail every pending task when one process dies, or hang.
    """

    processes: int

    def run(self, jobs: Sequence[Job], stop: Stop) -> Updates:
        processes = max(1, min(self.processes, len(jobs)))
        cores = max(1, count_cores() // processes)
        waiting = deque(replace(job, cores=cores) for job in jobs)
        workers: list[_Worker] = []
        try:
            while True:
                if stop.requested:
                    waiting.clear()
                while waiting and len(workers) < processes:
                    workers.append(_Worker())
                for worker in workers:
                    if waiting and not worker.job:
                        worker.give(waiting.popleft())
                    elif stop.requested or not worker.job:
                        worker.dismiss()
                if not any(worker.job for worker in workers):
                    return
                ready = wait([worker.pipe for worker in workers if worker.job], _TICK_SECONDS)
                yield from (worker.receive() for worker in workers if worker.pipe in ready)
                workers = [worker for worker in workers if not worker.pipe.closed]
        finally:
            for worker in workers:
                worker.dismiss()
            for worker in workers:
                worker.close()


class _Worker:
    """Our end of one process. It is sent jobs, and at last None."""

    def __init__(self) -> None:
        context = get_context("spawn")
        self.job: Job | None = None
        self.pipe, far_end = context.Pipe()
        self._dismissed = False
        self._process = context.Process(target=_serve, args=(far_end,))
        # The child inherits this, so Ctrl-C cannot break into its imports with a traceback.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
            far_end.close()

    def give(self, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # `receive` reports the death
            self.pipe.send(job)

    def receive(self) -> Outcome | Advance:
        assert self.job
        try:
            update = self.pipe.recv()
        except (EOFError, OSError):
            self.close()
            code = self._process.exitcode or 0
            how = signal.strsignal(-code) if code < 0 else None
            update = record_crash(self.job, how or f"exit code {code}")
        if isinstance(update, Outcome):
            self.job = None
        return update

    def dismiss(self) -> None:
        """Ask the process to close the outputs of its job, if it has one, and to exit."""
        if not self._dismissed:
            self._dismissed = True
            with suppress(OSError):
                self.pipe.send(None)

    def close(self) -> None:
        self.pipe.close()
        self._process.join()


def _serve(pipe: Connection) -> None:
    with suppress(EOFError, OSError):  # the batch was killed
        while job := pipe.recv():
            pipe.send(_work(job, pipe))


def _work(job: Job, pipe: Connection) -> Outcome:
    def report(progress: Progress) -> None:
        from reprocs_video.engine.kernels import are_cached  # the job has loaded it by now

        if pipe.poll():  # a dismissal, or the end of a pipe whose batch was killed
            stop.request()
            return
        share = min(1.0, progress.frames / (progress.expected_frames or math.inf))
        pipe.send(Advance(job.out, share, is_compiling=not (progress.frames or are_cached())))

    with Stop().on_signals() as stop:
        return run_task(job, throttled(report, _TICK_SECONDS), stop)
