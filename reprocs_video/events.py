"""Turn each frame's objects into stretches of activity."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from reprocs_video.separation import Blob

_ROUNDING = 1e-6  # seconds; frame times are sums of floats


@dataclass(frozen=True)
class Event:
    """A stretch of activity. Times are the source's, and sizes are its pixels."""

    start: float
    end: float
    """When its last frame stops being shown."""
    first_frame: int
    last_frame: int
    peak_time: float
    peak_frame: int
    peak_area: int
    """The most pixels that moved in one frame."""
    box: tuple[int, int, int, int]
    """x, y, width and height around what moved in the peak frame."""


class EventTracker:
    """Give it every frame in order. Objects that have come to rest are not activity."""

    def __init__(self, min_duration: float, merge_gap: float, frame_rate: float) -> None:
        self._min_duration = min_duration
        self._merge_gap = merge_gap
        self._frame_seconds = 1 / frame_rate
        self._candidate: Event | None = None
        self._active_seconds = 0.0
        self._just_moved = False

    @property
    def current(self) -> Event | None:
        """The event under way, once it has moved for long enough to count."""
        return self._candidate if self._active_seconds + _ROUNDING >= self._min_duration else None

    def update(self, frame: int, time: float, blobs: Iterable[Blob]) -> Event | None:
        """Take one frame. Return the event that is now known to be over, if there is one."""
        moving = [blob for blob in blobs if blob.moving]
        self._end_last_frame(time, still_moving=bool(moving))
        ended = None
        if self._candidate and time - self._candidate.end > self._merge_gap + _ROUNDING:
            ended = self.finish()
        if moving:
            self._extend(_moment(frame, time, time + self._frame_seconds, moving))
        self._just_moved = bool(moving)
        return ended

    def finish(self) -> Event | None:
        """End the event under way, as at the end of the footage, and return it."""
        event = self.current
        self._candidate, self._active_seconds, self._just_moved = None, 0.0, False
        return event

    def _end_last_frame(self, time: float, still_moving: bool) -> None:
        """Correct the last frame's guessed length: frame rates vary."""
        if not (self._candidate and self._just_moved):
            return
        late = time - self._candidate.end
        # A far later frame follows a break in the recording, of which nothing is known.
        if late < 0 or (still_moving and late <= max(self._merge_gap, self._frame_seconds)):
            self._active_seconds += late
            self._candidate = replace(self._candidate, end=time)

    def _extend(self, moment: Event) -> None:
        so_far = self._candidate or moment
        self._active_seconds += self._frame_seconds
        self._candidate = replace(
            moment if moment.peak_area > so_far.peak_area else so_far,
            start=so_far.start,
            first_frame=so_far.first_frame,
            end=moment.end,
            last_frame=moment.last_frame,
        )


def _moment(frame: int, start: float, end: float, blobs: list[Blob]) -> Event:
    left, top = min(b.x for b in blobs), min(b.y for b in blobs)
    right, bottom = max(b.x + b.width for b in blobs), max(b.y + b.height for b in blobs)
    box = (int(left), int(top), int(right - left), int(bottom - top))
    return Event(start, end, frame, frame, start, frame, int(sum(b.area for b in blobs)), box)
