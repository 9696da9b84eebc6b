"""Keep a camera connected, and hand over its frames while they are fresh."""

import math
import re
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import median
from threading import Condition, Event, Thread
from typing import NamedTuple, Self

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings
from reprocs_video.video.cameras.capture import STALE_SECONDS, Camera, Capture, SourceLost

FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 15.0
SILENCE_SECONDS = 6.0  # just past a network camera's own timeout, which knows more of the cause
_SILENT_FRAMES = 3  # for a source that is slower than that
_STEADY_SECONDS = 10.0  # a connection that lasts this long resets the back-off
_MAX_WAITING = 16
_REMEMBERED_INTERVALS = 5
_CLOSING_SECONDS = 2  # the reader may be stuck in a camera's driver
_LATE_SECONDS = 0.5  # frames that stay this late for this long show that the clocks have drifted
_CATCHING_UP = 0.2  # seconds of lateness made up in a second, while a backlog drains
_MIN_STEP = 0.002  # Matroska counts milliseconds, and times must differ there too
_ADVICE_ON_ADDRESS = re.compile(r"; [^;]*\b(URL|address)\b[^;]*$")


class Arrival(NamedTuple):
    """A frame whose time counts from the run's first frame, across every reconnection."""

    frame: Frame
    arrived: float
    """By `time.monotonic`."""
    connection: int
    """Counts from 0; it changes where footage is missing."""
    origin: float
    """The best estimate so far of when time 0 was, by `time.monotonic`."""

    @property
    def age(self) -> float:
        return time.monotonic() - self.arrived

    def clock_at(self, moment: float) -> datetime:
        """The wall-clock time of a time in the footage."""
        ago = time.monotonic() - self.origin - moment
        return (datetime.now(UTC) - timedelta(seconds=ago)).astimezone()


class Outage(NamedTuple):
    cause: str
    next_try: float | None = None
    """By `time.monotonic`. None for a source that is still connected, and only silent."""


class Feed:
    """Reads a source in a thread of its own, so that a slow consumer never holds the camera up."""

    def __init__(self, source: Camera, tell: Callable[[str], None]) -> None:
        self.source = source
        self.dropped = 0
        self.outage: Outage | None = None
        self._tell = tell
        self._waiting: deque[Arrival] = deque()
        self._changed = Condition()
        self._stop = Event()
        self._origin = OriginEstimator()
        self._ended = False
        self._error: Exception | None = None
        self._last: tuple[Capture, Arrival] | None = None
        self._intervals: deque[float] = deque(maxlen=_REMEMBERED_INTERVALS)
        self._thread = Thread(target=self._read, name="live feed", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(_CLOSING_SECONDS)

    @property
    def finished(self) -> bool:
        """Whether the source has ended well, and every frame was taken."""
        return self._ended and not self._waiting and self._error is None

    def take(self, timeout: float) -> Arrival | None:
        """Return the next frame, or the newest if that is stale; None if none comes in time."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended, timeout)
            behind = self._waiting and self._waiting[0].age > STALE_SECONDS
            while behind and len(self._waiting) > 1:
                self._drop_oldest()
            if self._waiting:
                return self._waiting.popleft()
            if self._error:
                raise self._error
            if self._last and not (self._ended or self.outage):
                self._notice_silence(self._last[1].age)
            return None

    def _notice_silence(self, seconds: float) -> None:
        """Call a long silence an outage, since a frozen pipe or driver raises no error."""
        rate = self.source.frame_rate or Settings.frame_rate
        usual = median(self._intervals) if self._intervals else 1 / rate
        if seconds > max(SILENCE_SECONDS, _SILENT_FRAMES * usual):
            self.outage = Outage(f"{self.source.name}: it has stopped sending pictures")
            self._tell(f"{self.outage.cause}; waiting")

    def _read(self) -> None:
        try:
            self._stay_connected()
            if self._last is None and not self._stop.is_set():
                raise ReprocsError(f"{self.source.name}: it ended without giving a picture")
        except Exception as error:  # raised again in the consumer's thread
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _stay_connected(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while True:
            began = time.monotonic()
            try:
                for count, capture in enumerate(self.source.captures(self._stop)):
                    self._accept(capture, is_first=not count)
                return
            except SourceLost as loss:
                if self._last is None:
                    raise  # more likely a wrong address than an outage
                if self._last[1].arrived - began > _STEADY_SECONDS:
                    pause = FIRST_RETRY_SECONDS
                cause = _ADVICE_ON_ADDRESS.sub("", str(loss))  # the address has just worked
                if not self.outage or cause != self.outage.cause:
                    self._tell(f"{cause}; reconnecting")
                with self._changed:
                    self.outage = Outage(cause, time.monotonic() + pause)
            if self._stop.wait(pause):
                return
            pause = min(2 * pause, LONGEST_RETRY_SECONDS)

    def _accept(self, capture: Capture, is_first: bool) -> None:
        """`is_first` says that it is the first of a connection."""
        frame = replace(capture.frame, time=self._time_of(capture, is_first))
        origin = self._origin.update(frame.time, capture.arrived)
        with self._changed:
            connection = 0
            if self._last:
                connection = self._last[1].connection + bool(self.outage)
                self._intervals.append(capture.arrived - self._last[1].arrived)
            if self.outage:
                self.outage = None
                self._tell(f"{self.source.name}: connected again")
            arrival = Arrival(frame, capture.arrived, connection, origin)
            self._last = capture, arrival
            self.dropped += capture.skipped
            self._waiting.append(arrival)
            if len(self._waiting) > _MAX_WAITING:
                self._drop_oldest()
            self._changed.notify_all()

    def _time_of(self, capture: Capture, is_first: bool) -> float:
        """Follow the source's clock where it has one, and ours across a reconnection."""
        if self._last is None:
            return 0.0
        before, placed = self._last
        if capture.stamp is None or before.stamp is None or is_first:
            step = capture.arrived - before.arrived
        else:
            step = capture.stamp - before.stamp
        return placed.frame.time + max(step, _MIN_STEP)

    def _drop_oldest(self) -> None:
        self._waiting.popleft()
        self.dropped += 1


class OriginEstimator:
    """Estimates the moment of the footage's time 0, by `time.monotonic`.

    The network can only delay a frame, so the least delayed one gives the best estimate. If frames
    stay late, the camera's clock has run slow or stopped, and the estimate moves later.
    """

    def __init__(self) -> None:
        self._origin = math.inf
        self._late_since: tuple[float, float] | None = None

    def update(self, time: float, arrived: float) -> float:
        implied = arrived - time
        self._origin = min(self._origin, implied)
        if implied - self._origin < _LATE_SECONDS:
            self._late_since = None
        elif self._late_since is None:
            self._late_since = arrived, implied
        elif (waited := arrived - self._late_since[0]) >= _LATE_SECONDS:
            if self._late_since[1] - implied < _CATCHING_UP * waited:
                self._origin = implied
            self._late_since = arrived, implied
        return self._origin
