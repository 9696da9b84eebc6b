"""The page that shows a live run: its figures and pictures, and the answers to its requests."""

import time
from collections import deque
from dataclasses import asdict, dataclass, field
from http import HTTPStatus
from importlib.resources import files
from threading import Condition, Event, Lock
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.zones import Zones
from reprocs_video.commands.common.server import Reply, Request
from reprocs_video.commands.live.announcer import Notice
from reprocs_video.frame import Frame
from reprocs_video.results.summary import Totals
from reprocs_video.results.writing.overlay import Canvas, Overlay
from reprocs_video.results.writing.tally import zero_totals
from reprocs_video.separation import Separation
from reprocs_video.settings import Settings
from reprocs_video.video.convert import fitted

State = Literal[
    "connecting", "learning", "watching", "activity", "lost", "ended", "stopped", "failed"
]

_TRACE_SECONDS = 120
_TRACE_STEP = 0.25  # seconds between the points of the activity trace
_TRACE_POINTS = int(_TRACE_SECONDS / _TRACE_STEP)
_STATUS_SECONDS = 0.25  # between two updates of the page
_PICTURE_SECONDS = 2  # the longest that a request waits for a new frame
_FAREWELL_SECONDS = 0.5  # for every open page to fetch the last status
_PANE_SIDE = 960  # pixels, at most
_RATE_SECONDS, _RATE_FRAMES = 3.0, 256  # the most that the frame rate is measured over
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


class Preview:
    """Shared by the session's thread and the server's. Its size never grows."""

    folder = files(__package__) / "page"

    def __init__(self, readout: Readout) -> None:
        self.readout = readout
        self._ended, self._has_viewer = Event(), False
        self._changed = Condition()
        self._latest: Separation | None = None
        self._shown_at: deque[float] = deque(maxlen=_RATE_FRAMES)
        self._trace: deque[tuple[int, float, bool]] = deque(maxlen=_TRACE_POINTS)
        self._events: deque[Notice] = deque(maxlen=_LISTED_EVENTS)
        self._crossings: deque[Notice] = deque(maxlen=_LISTED_EVENTS)
        self._drawing = Lock()
        self._drawn = (0, b"")
        self._overlay: Overlay | None = None
        self._unwatched: NDArray[np.bool_] | None = None

    def set_zones(self, zones: Zones, region: NDArray[np.bool_] | None) -> None:
        """Say what to draw on the input pane. `region` is true where objects count."""
        self.readout.directions, self.readout.totals = zones.directions, zero_totals(zones)
        self._overlay = Overlay(zones.resized(_pane_size(zones.size)))
        if region is not None:
            self._unwatched = fitted(region * np.uint8(255), _pane_size(zones.size)) <= 127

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

    def list_notice(self, notice: Notice) -> None:
        """List a crossing or an event. An event's end replaces the entry of its start."""
        with self._changed:
            if notice["event"] == "crossing":
                self._crossings.appendleft(notice)
            elif notice["event"] in ("start", "end"):
                if self._events and self._events[0]["id"] == notice["id"]:
                    self._events.popleft()
                self._events.appendleft(notice)
                self.readout.events = notice["id"]

    def end(self, state: State, notice: str) -> None:
        """Record how the run ended, and wait a moment so that open pages can fetch that."""
        with self._changed:
            self.readout.state, self.readout.notice = state, notice
            self.readout.recording = self.readout.next_try = None
        self._ended.set()
        if self._has_viewer:
            time.sleep(_FAREWELL_SECONDS)

    def answer(self, request: Request) -> Reply | None:
        match request.method, request.route:
            case "GET", "status":
                return Reply.of_json(self.snapshot())
            case "GET", "next-status":
                # We wait, and not the page, because a hidden tab's timers would miss the end.
                self._has_viewer = True
                self._ended.wait(_STATUS_SECONDS)
                return Reply.of_json(self.snapshot())
            case "GET", "picture":
                return self._picture(after=max(0, int(request.query.get("after", 0))))
            case "POST", "sensitivity":
                checked = Settings(sensitivity=float(request.query.get("value", "")))
                self.readout.sensitivity = checked.sensitivity
                return Reply()
            case "POST", "relearn" if self.readout.can_relearn:
                self.readout.relearning = "asked"
                return Reply()
        return None

    def snapshot(self) -> dict[str, Any]:
        """The readout, with the trace as (seconds ago, foreground fraction, in an event)."""
        now = time.monotonic()
        with self._changed:
            return asdict(self.readout) | {
                "frame_rate": self._frame_rate(now),
                "size": self._latest.frame.size if self._latest else None,
                "trace_seconds": _TRACE_SECONDS,
                "trace": [
                    (round(now - step * _TRACE_STEP, 2), round(share, 6), active)
                    for step, share, active in self._trace
                ],
                "recent_events": list(self._events),
                "recent_crossings": list(self._crossings),
                "has_region": self._unwatched is not None,
            }

    def _picture(self, after: int) -> Reply:
        """Wait for a frame past number `after`, and reply with its three panes as one JPEG.

        The page asks for each picture in turn, so a slow browser builds up no delay. Pictures are
        drawn here, in the server's thread, so they cost nothing while nobody looks.
        """
        with self._changed:
            if not self._changed.wait_for(lambda: self.readout.frames > after, _PICTURE_SECONDS):
                return Reply()
            number, separation = self.readout.frames, self._latest
        with self._drawing:
            if separation and number > self._drawn[0]:
                self._drawn = number, self._draw_panes(separation)
            number, jpeg = self._drawn
        return Reply(HTTPStatus.OK, jpeg, "image/jpeg", {"Frame": str(number)})

    def _frame_rate(self, now: float) -> float:
        recent = [moment for moment in self._shown_at if now - moment < _RATE_SECONDS]
        span = recent[-1] - recent[0] if recent else 0.0
        return (len(recent) - 1) / span if span else len(recent) / _RATE_SECONDS

    def _draw_panes(self, separation: Separation) -> bytes:
        """Stack input, background and foreground, so that all three show the same moment."""
        canvas = Canvas(_reduced(separation.frame))
        if self._unwatched is not None:
            canvas.frame.y[self._unwatched] //= 2  # darkens it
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
