"""Record a run as a row of result folders."""

import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Self

from reprocs_video.commands.common.threads import count_cores, encoder_threads
from reprocs_video.commands.live.options import LiveOptions
from reprocs_video.commands.separate import Job
from reprocs_video.files import writing_to
from reprocs_video.frame import Frame
from reprocs_video.results.folder import LOCK_NAME, locked
from reprocs_video.results.segments import Retention, find_stored, write_receipt
from reprocs_video.results.summary import SUMMARY_NAME, Source, Status
from reprocs_video.results.writing import ResultWriter
from reprocs_video.separation import Separation
from reprocs_video.video.cameras.feed import Arrival

_CHECK_SECONDS = 0.25
_SHARES = 10  # a segment ends early at a tenth of --keep, so that deleting one loses little
_MAX_HEADROOM = 200e6  # bytes; for what the encoders write between two checks


@dataclass
class _Segment:
    results: ResultWriter
    start: float
    """The run's time at its first frame."""
    span: float = 0.0
    size: int = 0


class Recorder:
    """Writes segments under `out`. Closing and deleting go on beside the frames, in a thread."""

    def __init__(self, out: Path, name: str, options: LiveOptions) -> None:
        self._out, self._name, self._options = out, name, options
        shared = ("settings", "output", "regions", "ignores", "model")
        job = Job(input=name, out=out, **{field: getattr(options, field) for field in shared})
        self._settings = job.describe()
        self._segment: _Segment | None = None
        self._retention: Retention | None = None
        self._housekeeper = ThreadPoolExecutor(1, "live housekeeping")
        self._chores: deque[Future[None]] = deque()
        self._next_check = -math.inf
        self._held = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as held:
            # With one run to a folder, --keep never deletes what another run is writing.
            held.enter_context(locked(self._out))
            held.enter_context(self._housekeeper)
            if self._options.keep:
                with writing_to(self._out):
                    self._retention = Retention(self._out, self._name, self._options.keep)
            self._held = held.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, *_: object) -> None:
        with self._held:
            if self._segment:
                self._segment.results.__exit__(kind, error)
        if error is None:
            self._collect_chores(most_pending=0)

    @property
    def folder(self) -> Path | None:
        """The segment that is being written."""
        return self._segment.results.path if self._segment else None

    def is_full(self, time: float) -> bool:
        """Whether the frame at `time` belongs in a new segment."""
        return self._segment is not None and (
            round(time - self._segment.start, 6) >= self._options.segment
            or self._segment.size >= (self._options.keep or math.inf) / _SHARES
        )

    def begin(self, first: Arrival, rate: float, sensitivity: float) -> Path:
        """Open the segment that starts with this frame, and return its folder."""
        frame, clock = first.frame, first.clock
        width, height = frame.size
        started = clock.isoformat(timespec="milliseconds")
        source = Source(
            name=self._name, width=width, height=height, frame_rate=rate, start_clock=started
        )
        results = ResultWriter(
            self._new_folder(clock),
            source,
            self._options.output,
            settings=self._settings | {"sensitivity": sensitivity},
            threads=encoder_threads(count_cores()),
            time_offset=frame.time,
        )
        self._segment = _Segment(results.__enter__(), frame.time)
        return results.path

    def write(self, separation: Separation) -> None:
        assert self._segment
        self._segment.results.write(separation)
        self._segment.span = separation.time - self._segment.start
        self._collect_chores(most_pending=2)
        if self._retention and not self._chores and time.monotonic() > self._next_check:
            self._next_check = time.monotonic() + _CHECK_SECONDS
            self._later(self._make_room, self._retention, self._segment)

    def warn(self, message: str) -> None:
        if self._segment:
            self._segment.results.warn(message)

    def end(self, status: Status, plate: Frame | None, error: str | None = None) -> None:
        segment, self._segment = self._segment, None
        self._later(self._close, segment, status, plate, error)

    def _new_folder(self, clock: datetime) -> Path:
        """Never one that exists. The UTC offset keeps the hours around a clock change apart."""
        name = clock.strftime("%Y-%m-%dT%H-%M-%S%z")
        with writing_to(self._out):
            for attempt in count(1):
                folder = self._out / (name if attempt == 1 else f"{name}_{attempt}")
                with suppress(FileExistsError):
                    folder.mkdir()
                    break
            files = [*self._options.output.file_names, SUMMARY_NAME, LOCK_NAME]
            write_receipt(folder, self._name, files)
        return folder

    def _later(self, chore: Callable[..., None], *arguments: object) -> None:
        self._chores.append(self._housekeeper.submit(chore, *arguments))

    def _collect_chores(self, most_pending: int) -> None:
        """Raise the housekeeper's errors, and wait for it if it is far behind."""
        while self._chores and (self._chores[0].done() or len(self._chores) > most_pending):
            self._chores.popleft().result()

    def _make_room(self, retention: Retention, segment: _Segment) -> None:
        if stored := find_stored(segment.results.path, self._name):
            segment.size = stored.size
        retention.make_room(segment.size + _headroom(retention))

    def _close(
        self, segment: _Segment, status: Status, plate: Frame | None, error: str | None
    ) -> None:
        with ExitStack() as closing:
            closing.push(segment.results)
            summary = segment.results.finish(status, plate=plate, error=error)
        if segment.span:  # only now is it known what the camera gave and we kept up with
            rate = round((summary.frames - 1) / segment.span, 3)
            source = replace(summary.input, frame_rate=rate, duration=summary.end)
            replace(summary, input=source).write(segment.results.path)
        if self._retention:
            self._retention.add(segment.results.path)
            self._retention.make_room(_headroom(self._retention))


def _headroom(retention: Retention) -> float:
    return min(2 * retention.limit / _SHARES, _MAX_HEADROOM)
