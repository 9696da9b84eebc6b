"""The state that the live session and its page share: figures, pictures and requests."""

import time
from collections import deque
from dataclasses import asdict, dataclass, field
from threading import Condition, Event, Lock
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.zones import Zones
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.summary import Totals
from reprocs_video.results.writing.overlay import Canvas, Overlay
from reprocs_video.results.writing.tally import zero_totals
from reprocs_video.separation import Separation
from reprocs_video.video.convert import fitted

State = Literal[
    "connecting", "learning", "watching", "activity", "lost", "ended", "stopped", "failed"
]

TRACE_SECONDS = 120
_TRACE_STEP = 0.25
_STATUS_SECONDS = 0.25
_FAREWELL_SECONDS = 0.5  # for every open page to fetch the last status
_PANE_SIDE = 960
_RATE_SECONDS = 3.0
_RATE_FRAMES = 256
_LISTED_EVENTS = 6
_JPEG_QUALITY = 85


@dataclass
class Readout:
    """The figures that the page shows."""

    source: str
    sensitivity: float
    state: State = "connecting"
    notice: str | None = None
    """Why the camera is lost, or how the run ended."""
    next_try: float | None = None
    """Seconds until the next attempt to reconnect. None if it is connected, but silent."""
    can_relearn: bool = True
    relearning: Literal["asked", "learning", "done"] | None = None
    """The progress of the last press of Relearn."""
    out: str | None = None
    """The folder of the recording."""
    recording: str | None = None
    """The name of the segment that is being written."""
    totals: Totals = field(default_factory=lambda: Totals({}, {}))
    directions: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each line's names for its left and its right."""
    frames: int = 0
    dropped: int = 0
    events: int = 0
    objects: int = 0
    delay: float = 0.0


class PreviewState:
    """Shared by the session's thread and the server's. Its size never grows."""

    def __init__(self, readout: Readout) -> None:
        self.readout = readout
        self._ended, self._is_watched = Event(), False
        self._changed = Condition()
        self._latest: Separation | None = None
        self._shown_at: deque[float] = deque(maxlen=_RATE_FRAMES)
        self._trace: deque[tuple[int, float, bool]] = deque(maxlen=int(TRACE_SECONDS / _TRACE_STEP))
        self._events: deque[dict[str, Any]] = deque(maxlen=_LISTED_EVENTS)
        self._crossings: deque[dict[str, Any]] = deque(maxlen=_LISTED_EVENTS)
        self._drawing = Lock()
        self._drawn = (0, b"")
        self._overlay: Overlay | None = None
        self._watched: Bytes | None = None

    def set_zones(self, zones: Zones, region: NDArray[np.bool_] | None) -> None:
        """Say what to draw on the input pane. `region` is true where objects count."""
        self.readout.directions, self.readout.totals = zones.directions, zero_totals(zones)
        self._overlay = Overlay(zones.resized(_pane_size(zones.size)))
        if region is not None:
            self._watched = fitted(region * np.uint8(255), _pane_size(zones.size))

    def show(self, separation: Separation, delay: float) -> None:
        now = time.monotonic()
        step, share = int(now / _TRACE_STEP), separation.foreground_fraction
        with self._changed:
            if self._trace and self._trace[-1][0] == step:
                share = max(share, self._trace.pop()[1])
            self._trace.append((step, share, self.readout.state == "activity"))
            self._shown_at.append(now)
            self._latest = separation
            self.readout.frames += 1
            self.readout.objects, self.readout.delay = len(separation.blobs), delay
            self._changed.notify_all()

    def list_event(self, event: dict[str, Any]) -> None:
        """List an event that starts, or replace its entry when it ends."""
        with self._changed:
            if self._events and self._events[0]["id"] == event["id"]:
                self._events.popleft()
            self._events.appendleft(event)
            self.readout.events = event["id"]

    def list_crossing(self, crossing: dict[str, Any]) -> None:
        with self._changed:
            self._crossings.appendleft(crossing)

    def end(self, state: State, notice: str) -> None:
        """Record how the run ended, and wait a moment so that open pages can fetch that."""
        with self._changed:
            self.readout.state, self.readout.notice = state, notice
            self.readout.recording = self.readout.next_try = None
        self._ended.set()
        if self._is_watched:
            time.sleep(_FAREWELL_SECONDS)

    def next_snapshot(self) -> dict[str, Any]:
        """Return a snapshot after a short wait, or at once when the run ends.

        The server waits, and not the page, because a hidden tab's timers would miss the end.
        """
        self._is_watched = True
        self._ended.wait(_STATUS_SECONDS)
        return self.snapshot()

    def snapshot(self) -> dict[str, Any]:
        """The readout, with the trace as (seconds ago, foreground fraction, in an event)."""
        now = time.monotonic()
        with self._changed:
            return asdict(self.readout) | {
                "frame_rate": self._frame_rate(now),
                "size": self._latest.frame.size if self._latest else None,
                "trace_seconds": TRACE_SECONDS,
                "trace": [
                    (round(now - step * _TRACE_STEP, 2), round(share, 6), active)
                    for step, share, active in self._trace
                ],
                "recent_events": list(self._events),
                "recent_crossings": list(self._crossings),
                "has_region": self._watched is not None,
            }

    def picture(self, after: int, timeout: float) -> tuple[int, bytes] | None:
        """Wait for a frame past number `after`; return its number and its three panes as a JPEG.

        Pictures are drawn here, in the server's thread, so they cost nothing while nobody looks.
        """
        with self._changed:
            if not self._changed.wait_for(lambda: self.readout.frames > after, timeout):
                return None
            number, separation = self.readout.frames, self._latest
        with self._drawing:
            if separation and number > self._drawn[0]:
                self._drawn = number, self._draw_panes(separation)
            return self._drawn

    def _frame_rate(self, now: float) -> float:
        recent = [moment for moment in self._shown_at if now - moment < _RATE_SECONDS]
        span = recent[-1] - recent[0] if recent else 0.0
        return (len(recent) - 1) / span if span else len(recent) / _RATE_SECONDS

    def _draw_panes(self, separation: Separation) -> bytes:
        """Stack input, background and foreground, so that all three show the same moment."""
        canvas = Canvas(_reduced(separation.frame))
        if self._watched is not None:
            canvas.frame.y[self._watched < 128] //= 2
        if self._overlay:
            self._overlay.draw_zones(canvas, self.readout.totals)
        others = map(_reduced, (separation.background_frame, separation.foreground_frame))
        stack = np.vstack([frame.rgb() for frame in (canvas.frame, *others)])
        pixels = cv2.cvtColor(stack, cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


def _pane_size(size: tuple[int, int]) -> tuple[int, int]:
    scale = _PANE_SIDE / max(size)
    width, height = (2 * max(1, round(side * scale / 2)) for side in size)
    return size if scale >= 1 else (width, height)


def _reduced(frame: Frame) -> Frame:
    width, height = size = _pane_size(frame.size)
    if size == frame.size:
        return frame
    u, v = (fitted(plane, (width // 2, height // 2)) for plane in (frame.u, frame.v))
    return Frame(fitted(frame.y, size), u, v, matrix=frame.matrix)
