"""Record a live run as a series of result folders, called segments."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from reprocs_video.analysis.findings import Finding
from reprocs_video.commands.live.options import LiveOptions
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.results.lock import FolderLock, OutputDeleted
from reprocs_video.results.segments import Retention, make_segment, read_segment
from reprocs_video.results.summary import Status, StoredInput
from reprocs_video.results.writing.writer import FolderWriter, Setup
from reprocs_video.separation import Separation
from reprocs_video.threads import count_cores, encoder_threads
from reprocs_video.video.cameras.capture import Camera
from reprocs_video.video.cameras.feed import Arrival

TIME_DIGITS = 6  # times are compared to the microsecond, since they are sums of floats
_CHECK_SECONDS = 0.25  # between measurements of the segment's size
_MIN_SEGMENTS = 10  # a segment ends early at a tenth of --keep, so deleting one loses little
_MAX_PENDING_CHORES = 2
_MAX_HEADROOM = 200e6  # bytes; for what the encoders write between two checks


@dataclass
class _Segment:
    results: FolderWriter
    folder: Path
    """Where it was made. The user may have moved it since."""
    start: float
    """The run's time at its first frame."""
    least_delayed: Arrival
    """The frame that arrived with the least delay, and so dates the segment best."""
    span: float = 0.0  # seconds from its first frame to its latest
    size: int = 0  # bytes


class Recorder:
    """Writes segments under `out`. A background thread closes them, and deletes old ones."""

    def __init__(
        self, out: Path, camera: Camera, options: LiveOptions, tell: Callable[[str], None]
    ) -> None:
        self._out, self._name, self._options, self._tell = out, camera.name, options, tell
        self._identity = f"named {options.name}" if options.name else camera.identity
        self._segment: _Segment | None = None
        self._retention: Retention | None = None
        self._housekeeper = ThreadPoolExecutor(1, "live housekeeping")
        self._chores: deque[Future[None]] = deque()
        self._next_check = -math.inf
        self._held = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as held:
            # With one run to a folder, --keep never deletes what another run is writing.
            held.enter_context(FolderLock(self._out))
            held.enter_context(self._housekeeper)
            if self._options.keep:
                self._retention = Retention(self._out, self._identity, self._options.keep)
                self._explain_retention(self._retention.doubtful)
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
        return self._segment.folder if self._segment else None

    def is_full(self, time: float) -> bool:
        """Whether the frame at `time` belongs in a new segment."""
        return self._segment is not None and (
            round(time - self._segment.start, TIME_DIGITS) >= self._options.segment
            or self._segment.size >= (self._options.keep or math.inf) / _MIN_SEGMENTS
            or self._segment.results.has_moved
        )

    def begin(self, first: Arrival, rate: float, setup: Setup) -> Path:
        """Open the segment that starts with this frame, and return its folder."""
        frame, clock = first.frame, first.clock_at(first.frame.time)
        width, height = frame.size
        started = clock.isoformat(timespec="milliseconds")
        source = StoredInput(
            name=self._name, width=width, height=height, frame_rate=rate, start_clock=started
        )
        names = self._options.output.file_names
        folder = make_segment(self._out, clock, self._name, self._identity, names)
        threads = encoder_threads(count_cores())
        results = FolderWriter(folder, source, setup, threads=threads, time_offset=frame.time)
        self._segment = _Segment(results.__enter__(), folder, frame.time, first)
        return folder

    def write(self, separation: Separation, arrival: Arrival, in_event: bool) -> None:
        assert self._segment
        with self._tolerating_removal(self._segment):
            self._segment.results.write(separation, in_event)
        self._segment.span = separation.time - self._segment.start
        if arrival.origin < self._segment.least_delayed.origin:
            self._segment.least_delayed = arrival
        self._collect_chores(most_pending=_MAX_PENDING_CHORES)
        if self._retention and not self._chores and time.monotonic() > self._next_check:
            self._next_check = time.monotonic() + _CHECK_SECONDS
            self._add_chore(self._make_room, self._retention, self._segment)

    def add_findings(self, findings: list[Finding]) -> None:
        if self._segment:
            self._segment.results.add_findings(findings)

    def warn(self, message: str) -> None:
        if self._segment:
            self._segment.results.warn(message)

    def end(self, status: Status, plate: Frame | None, error: str | None = None) -> None:
        segment, self._segment = self._segment, None
        self._add_chore(self._close, segment, status, plate, error)

    def _explain_retention(self, unattributed: int) -> None:
        if unattributed:
            self._tell(
                f"--keep neither counts nor deletes {unattributed} of the earlier segments in "
                f"{self._out}, which may be another camera's; delete those that you don't need"
            )
        if self._identity is None:
            self._tell(
                f"{self._name} does not say which camera it is, so --keep deletes only this "
                "run's segments; add --name to let later runs delete them too"
            )

    @contextmanager
    def _tolerating_removal(self, segment: _Segment) -> Iterator[None]:
        """Keep recording if the user has moved or deleted this segment."""
        try:
            yield
        except ReprocsError as error:
            if segment.folder.exists() and not isinstance(error, OutputDeleted):
                raise
            self._tell(f"{segment.folder}: taken away before it was finished; recording goes on")

    def _add_chore(self, chore: Callable[..., None], *arguments: object) -> None:
        self._chores.append(self._housekeeper.submit(chore, *arguments))

    def _collect_chores(self, most_pending: int) -> None:
        """Raise the housekeeper's errors, and wait for it if it is far behind."""
        while self._chores and (self._chores[0].done() or len(self._chores) > most_pending):
            self._chores.popleft().result()

    def _make_room(self, retention: Retention, segment: _Segment) -> None:
        if stored := read_segment(segment.folder):
            segment.size = stored.size
        retention.make_room(segment.size + _headroom(retention))

    def _close(
        self, segment: _Segment, status: Status, plate: Frame | None, error: str | None
    ) -> None:
        results, clock = segment.results, segment.least_delayed.clock_at(segment.start)
        results.correct_source(start_clock=clock.isoformat(timespec="milliseconds"))
        if segment.span:  # the true frame rate, without dropped frames, is known only now
            rate = round((results.frames - 1) / segment.span, 3)
            results.correct_source(frame_rate=rate, duration=round(results.end, TIME_DIGITS))
        is_in_place = not results.has_moved
        with self._tolerating_removal(segment), ExitStack() as closing:
            closing.push(results)
            results.finish(status, plate=plate, error=error)
        if self._retention and is_in_place:
            self._retention.add(segment.folder)
            self._retention.make_room(_headroom(self._retention))


def _headroom(retention: Retention) -> float:
    """Return the bytes to keep free under the limit: enough for two segments."""
    return min(2 * retention.limit / _MIN_SEGMENTS, _MAX_HEADROOM)
