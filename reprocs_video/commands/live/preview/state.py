"""What the session shows to the page, and what the page asks of the session."""

import time
from collections import deque
from dataclasses import asdict, dataclass
from threading import Condition, Event, Lock
from typing import Any, Literal

import cv2
import numpy as np

from reprocs_video.frame import Bytes, Frame
from reprocs_video.separation import Separation

State = Literal[
    "connecting", "learning", "watching", "activity", "lost", "ended", "stopped", "failed"
]

TRACE_SECONDS = 120
_TRACE_STEP = 0.25
_STATUS_SECONDS = 0.25
_FAREWELL_SECONDS = 0.5  # for every open page to fetch the last status
_PANE_SIDE = 960
_RATE_SECONDS = 3.0
_LISTED_EVENTS = 6


@dataclass
class Readout:
    """The figures that the page shows."""

    source: str
    sensitivity: float
    state: State = "connecting"
    notice: str | None = None
    """Why the camera is lost, or how the run ended."""
    next_try: float | None = None
    """Seconds until a lost camera is called again. None if it is only waited for."""
    can_relearn: bool = True
    relearning: Literal["asked", "learning", "done"] | None = None
    """How far the page's last request has come."""
    recording: str | None = None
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
        self._shown_at: deque[float] = deque(maxlen=256)
        self._trace: deque[tuple[int, float, bool]] = deque(maxlen=int(TRACE_SECONDS / _TRACE_STEP))
        self._events: deque[dict[str, Any]] = deque(maxlen=_LISTED_EVENTS)
        self._drawing = Lock()
        self._drawn = (0, b"")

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

    def end(self, state: State, notice: str) -> None:
        """Say how the run ended, and stay until the pages know."""
        with self._changed:
            self.readout.state, self.readout.notice = state, notice
            self.readout.recording = self.readout.next_try = None
        self._ended.set()
        if self._is_watched:
            time.sleep(_FAREWELL_SECONDS)

    def next_snapshot(self) -> dict[str, Any]:
        """The page pauses here, and not on a timer: a hidden tab's are too slow to see the end."""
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
            }

    def picture(self, after: int, timeout: float) -> tuple[int, bytes] | None:
        """Wait for a frame past number `after`; return its number and its three panes as a JPEG.

        Pictures are drawn here, in the asker's thread, so they cost nothing while nobody looks.
        """
        with self._changed:
            if not self._changed.wait_for(lambda: self.readout.frames > after, timeout):
                return None
            number, separation = self.readout.frames, self._latest
        with self._drawing:
            if separation and number > self._drawn[0]:
                self._drawn = number, _draw_panes(separation)
            return self._drawn

    def _frame_rate(self, now: float) -> float:
        recent = [moment for moment in self._shown_at if now - moment < _RATE_SECONDS]
        span = recent[-1] - recent[0] if recent else 0.0
        return (len(recent) - 1) / span if span else len(recent) / _RATE_SECONDS


def _draw_panes(separation: Separation) -> bytes:
    """Stack input, background and foreground, so that the page shows one moment in all three."""
    frames = separation.frame, separation.background_frame, separation.foreground_frame
    stack = cv2.cvtColor(np.vstack([_reduced(frame) for frame in frames]), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", stack, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _reduced(frame: Frame) -> Bytes:
    scale = _PANE_SIDE / max(frame.size)
    if scale >= 1:
        return frame.rgb()
    width, height = (max(1, round(side * scale / 2)) for side in frame.size)
    y, u, v = (
        np.asarray(cv2.resize(plane, (width * n, height * n), interpolation=cv2.INTER_AREA), "u1")
        for plane, n in zip(frame.planes, (2, 1, 1), strict=True)
    )
    return Frame(y, u, v, matrix=frame.matrix).rgb()
