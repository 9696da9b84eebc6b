"""Turn each frame's objects into stretches of activity."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from reprocs_video.separation import Blob
from reprocs_video.video.info import TIME_TOLERANCE

Box = tuple[int, int, int, int]
"""x, y, width and height."""

_MIN_BURST = 0.25  # seconds; an isolated burst of movement that is shorter is noise
_BURST_PAUSE = 0.5  # seconds of pause within a burst; slow subjects move only now and then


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
    box: Box
    """Around what moved in the peak frame."""
    start_clock: datetime | None = field(default=None, kw_only=True)
    end_clock: datetime | None = field(default=None, kw_only=True)


_AnyEvent = TypeVar("_AnyEvent", bound=Event)


@dataclass(frozen=True)
class Stretch(Event):
    """An event, or a burst of movement, while it is being followed."""

    moving_seconds: float
    """Its length without its pauses."""
    part: Event | None
    """What it has gained since the last `cut`."""

    @property
    def since_cut(self) -> Event | None:
        """The part that the current segment stores, if there is one."""
        return self.part and replace(self.part, end=self.end)


class EventTracker:
    """Finds events, given every frame in order. Objects at rest don't count.

    Moving frames form bursts, and bursts form events. A very short burst, as when a keyframe
    changes a parked car's pixels, neither starts an event nor prolongs one.
    """

    def __init__(self, min_duration: float, merge_gap: float, frame_rate: float) -> None:
        self._min_duration = min_duration - TIME_TOLERANCE
        self._merge_gap = merge_gap + TIME_TOLERANCE
        self._frame_seconds = 1 / frame_rate
        self._event: Stretch | None = None
        self._burst: Stretch | None = None
        self.current: Stretch | None = None
        """The event under way, once it has moved for long enough to count."""
        self._just_moved = False

    def update(self, frame: int, time: float, blobs: Iterable[Blob]) -> Stretch | None:
        """Take one frame. Return the event that is now known to be over, if there is one."""
        moving = [blob for blob in blobs if blob.moving]
        self._end_last_frame(time, still_moving=bool(moving))
        if self._burst and time - self._burst.end > min(_BURST_PAUSE, self._merge_gap):
            self._event, self._burst = self._with_burst() or self.current, None
        ended = None
        if self._event and not self._burst and time - self._event.end > self._merge_gap:
            ended = self.finish()
        if moving:
            latest = _single_frame(frame, time, self._frame_seconds, moving)
            self._burst = _joined(self._burst, latest)
        self._just_moved = bool(moving)
        self._confirm()
        return ended

    def finish(self) -> Stretch | None:
        """End the event under way, as at the end of the footage, and return it."""
        event = self.current
        self._event = self._burst = self.current = None
        return event

    def cut(self) -> None:
        """Begin a new part, as for the next file of a recording."""
        self._event, self._burst, self.current = (
            stretch and replace(stretch, part=None)
            for stretch in (self._event, self._burst, self.current)
        )

    def _confirm(self) -> None:
        """Confirm the event once it is long enough. It stays confirmed, since it was announced."""
        event = self._with_burst()
        if event and (self.current or event.moving_seconds >= self._min_duration):
            self.current = event

    def _with_burst(self) -> Stretch | None:
        """Return the event, extended by the burst if that is long enough to count."""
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


def box_around(blobs: Iterable[Blob]) -> Box:
    lefts, tops, rights, bottoms = zip(*(blob.xyxy for blob in blobs), strict=True)
    return min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)


def _joined(earlier: Stretch | None, later: Stretch) -> Stretch:
    if earlier is None:
        return later
    first, second = earlier.part, later.part
    return replace(
        _spanning(earlier, later),
        moving_seconds=earlier.moving_seconds + later.moving_seconds,
        part=_spanning(first, second) if first and second else first or second,
    )


def _spanning(earlier: _AnyEvent, later: _AnyEvent) -> _AnyEvent:
    return replace(
        later if later.peak_area > earlier.peak_area else earlier,
        start=earlier.start,
        first_frame=earlier.first_frame,
        end=later.end,
        last_frame=later.last_frame,
    )


def _single_frame(frame: int, time: float, seconds: float, blobs: list[Blob]) -> Stretch:
    area = sum(blob.area for blob in blobs)
    event = Event(time, time + seconds, frame, frame, time, frame, area, box_around(blobs))
    return Stretch(**vars(event), moving_seconds=seconds, part=event)
