"""Run jobs on a Dask cluster whose machines share our file system."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from uuid import uuid4

from distributed import Client, Event, Future, KilledWorker

from reprocs_video.commands.batch.outcome import Outcome
from reprocs_video.commands.batch.workers import Updates, record_crash, run_task, throttled
from reprocs_video.commands.common.stop import Stop
from reprocs_video.commands.separate import Job, Progress
from reprocs_video.errors import ReprocsError

_CONNECT_SECONDS = 5
_TICK_SECONDS = 0.5  # between checks for a stop
_CLOSING_SECONDS = 10  # how long a stopped batch waits for the workers to close their outputs


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ReprocsError(
            f"{address}: no Dask scheduler answers there; give the address that it printed"
        ) from error
    with client:
        yield Cluster(client)


@dataclass(frozen=True)
class Cluster:
    client: Client

    def has_workers(self) -> bool:
        return bool(self.client.nthreads())

    def run(self, jobs: Sequence[Job], stop: Stop) -> Updates:
        # Dask moves a dead worker's tasks elsewhere, but after a few deaths it gives up on them
        # all, even those that were only queued. So each of those is tried again alone.
        suspects = []
        for job, future in self._completed(jobs, stop):
            if future.status == "error" and isinstance(future.exception(), KilledWorker):
                suspects.append(job)
            else:
                yield _outcome(job, future)
        for suspect in suspects:
            yield from (_outcome(*done) for done in self._completed([suspect], stop))

    def _completed(self, jobs: Sequence[Job], stop: Stop) -> Iterator[tuple[Job, Future]]:
        if stop.requested:
            return
        halt, name = Event(client=self.client), f"separate-{uuid4().hex}"
        done: SimpleQueue[Future] = SimpleQueue()
        pending = {}
        for number, job in enumerate(jobs):
            future = self.client.submit(_task, replace(job, cores=1), halt, key=f"{name}-{number}")
            future.add_done_callback(done.put)
            pending[future] = job
        deadline = math.inf
        try:
            while pending and time.monotonic() < deadline:
                if stop.requested and deadline == math.inf:
                    halt.set()
                    deadline = time.monotonic() + _CLOSING_SECONDS
                with suppress(Empty):
                    future = done.get(timeout=_TICK_SECONDS)
                    yield pending.pop(future), future
        except GeneratorExit:
            halt.set()
            raise


def _outcome(job: Job, future: Future) -> Outcome:
    if future.cancelled():
        return Outcome.failed(job, f"{job.input}: the scheduler was lost; start it and run again")
    try:
        return future.result()
    except KilledWorker:
        return record_crash(job, "on every try")
    except Exception as error:
        advice = "install the same reprocs-video on the scheduler and every worker"
        return Outcome.failed(job, f"{job.input}: Dask reports {error!r}; {advice}")


def _task(job: Job, halt: Event) -> Outcome:
    stop = Stop()

    def check_halt(_: Progress | None = None) -> None:
        if halt.is_set():
            stop.request()

    check_halt()
    return run_task(job, throttled(check_halt, _TICK_SECONDS), stop)
