"""Turn each frame's objects into stretches of activity."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from reprocs_video.separation import Blob

_MIN_BURST = 0.25  # seconds; an isolated burst of movement that is shorter is noise
_BURST_PAUSE = 0.5  # seconds of pause within a burst; slow subjects move only now and then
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
    start_clock: datetime | None = field(default=None, kw_only=True)
    end_clock: datetime | None = field(default=None, kw_only=True)


_AnyEvent = TypeVar("_AnyEvent", bound=Event)


@dataclass(frozen=True)
class _Stretch(Event):
    moving_seconds: float
    """Its length without its pauses."""
    part: Event | None
    """Its part since the last `cut`."""


class EventTracker:
    """Finds events, given every frame in order. Objects at rest don't count.

    Moving frames form bursts, and bursts form events. A very short burst, as when a keyframe
    changes a parked car's pixels, neither starts an event nor prolongs one.
    """

    def __init__(self, min_duration: float, merge_gap: float, frame_rate: float) -> None:
        self._min_duration = min_duration - _ROUNDING
        self._merge_gap = merge_gap + _ROUNDING
        self._frame_seconds = 1 / frame_rate
        self._event: _Stretch | None = None
        self._burst: _Stretch | None = None
        self._confirmed: _Stretch | None = None
        self._just_moved = False

    @property
    def current(self) -> Event | None:
        """The event under way, once it has moved for long enough to count."""
        return self._confirmed

    def update(self, frame: int, time: float, blobs: Iterable[Blob]) -> Event | None:
        """Take one frame. Return the event that is now known to be over, if there is one."""
        moving = [blob for blob in blobs if blob.moving]
        self._end_last_frame(time, still_moving=bool(moving))
        if self._burst and time - self._burst.end > min(_BURST_PAUSE, self._merge_gap):
            self._event, self._burst = self._with_burst() or self._confirmed, None
        ended = None
        if self._event and not self._burst and time - self._event.end > self._merge_gap:
            ended = self.finish()
        if moving:
            latest = _single_frame(frame, time, self._frame_seconds, moving)
            self._burst = _joined(self._burst, latest)
        self._just_moved = bool(moving)
        self._confirm()
        return ended

    def finish(self) -> Event | None:
        """End the event under way, as at the end of the footage, and return it."""
        event = self._confirmed
        self._event = self._burst = self._confirmed = None
        return event

    def cut(self) -> None:
        """Begin a new part, as for the next file of a recording. See `last_part`."""
        self._event, self._burst, self._confirmed = (
            stretch and replace(stretch, part=None)
            for stretch in (self._event, self._burst, self._confirmed)
        )

    def _confirm(self) -> None:
        """Confirm the event once it is long enough. It stays confirmed, since it was announced."""
        event = self._with_burst()
        if event and (self._confirmed or event.moving_seconds >= self._min_duration):
            self._confirmed = event

    def _with_burst(self) -> _Stretch | None:
        if self._burst and self._burst.moving_seconds >= min(_MIN_BURST, self._min_duration):
            return _joined(self._event, self._burst)
        return self._event

    def _end_last_frame(self, time: float, still_moving: bool) -> None:
        """Correct the last frame's guessed length: frame rates vary."""
        if not (self._burst and self._just_moved):
            return
        late = time - self._burst.end
        # Don't stretch the frame over a break in the recording.
        if late < 0 or (still_moving and late <= max(self._merge_gap, self._frame_seconds)):
            seconds = self._burst.moving_seconds + late
            self._burst = replace(self._burst, end=time, moving_seconds=seconds)
            self._confirm()


def last_part(event: Event) -> Event | None:
    """Return the part of a tracker's event since the last `cut`, if it has one."""
    assert isinstance(event, _Stretch)
    return event.part and replace(event.part, end=event.end)


def _joined(earlier: _Stretch | None, later: _Stretch) -> _Stretch:
    if earlier is None:
        return later
    parts = earlier.part, later.part
    return replace(
        _spanning(earlier, later),
        moving_seconds=earlier.moving_seconds + later.moving_seconds,
        part=_spanning(parts[0], parts[1]) if parts[0] and parts[1] else parts[0] or parts[1],
    )


def _spanning(earlier: _AnyEvent, later: _AnyEvent) -> _AnyEvent:
    return replace(
        later if later.peak_area > earlier.peak_area else earlier,
        start=earlier.start,
        first_frame=earlier.first_frame,
        end=later.end,
        last_frame=later.last_frame,
    )


def _single_frame(frame: int, time: float, seconds: float, blobs: list[Blob]) -> _Stretch:
    left, top = min(b.x for b in blobs), min(b.y for b in blobs)
    right, bottom = max(b.x + b.width for b in blobs), max(b.y + b.height for b in blobs)
    box = (int(left), int(top), int(right - left), int(bottom - top))
    area = int(sum(blob.area for blob in blobs))
    facts = time, time + seconds, frame, frame, time, frame, area, box
    return _Stretch(*facts, seconds, Event(*facts))
