"""Run jobs in local processes.

The standard pools fail every pending task when one process dies, or hang. Here each worker has
its own pipe and one job at a time, so a crash names its file and costs no other.
"""

import signal
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import get_context
from multiprocessing.connection import Connection, wait

from reprocs_video.commands.batch.outcome import Advance, Outcome, Updates
from reprocs_video.commands.batch.task import record_crash, run_task
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.common.threads import count_cores
from reprocs_video.commands.separate import Job, Progress

_TICK_SECONDS = 0.2  # between reports of progress, and between checks for a stop


@dataclass(frozen=True)
class LocalWorkers:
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
        """Have it close the outputs of its job, if any, and exit."""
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
    stop, due = Stop(), 0.0

    def report(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + _TICK_SECONDS
        if pipe.poll():  # a dismissal, or the end of a pipe whose batch was killed
            stop.request()
        elif progress.expected_frames:
            pipe.send(Advance(job.out, min(1.0, progress.frames / progress.expected_frames)))

    with stop.on_signals():
        return run_task(job, report, stop)
