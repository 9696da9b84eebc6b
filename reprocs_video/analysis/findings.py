"""What the analysis finds. Times are the source's.

The records from `TrackFigures` to `Crossing` are also the rows of their CSV files: a field is a
column, and its annotation gives its format or its significant digits. A recording in segments cuts
an event, a track, a bout or a visit into one record for each segment. The records from `Entrance`
on are never cut: they announce the start or the end of the whole.
"""

import math
from datetime import datetime
from typing import Annotated, NamedTuple

from reprocs_video.analysis.events import Event

SOURCE_TIME = "source time"
"""Marks a column that a segment stores relative to its own start."""
SPEED_DIGITS, LENGTH_DIGITS, AREA_DIGITS = 3, 4, 3
"""Significant digits, not decimals, since the unit may be a km or a micron."""

FrameTime = Annotated[float, ".6f", SOURCE_TIME]
FrameSeconds = Annotated[float, ".6f"]
MeasuredTime = Annotated[float, ".3f", SOURCE_TIME]
MeasuredSeconds = Annotated[float, ".3f"]
Pixels = Annotated[float, ".2f"]
Speed = Annotated[float, SPEED_DIGITS]
OptionalSpeed = Annotated[float | None, SPEED_DIGITS]
SumKey = tuple[str | float, str]
"""Names one of a track's sums, like ("", "distance"), ("nest", "visits") or (2.5, "speed").

The last kind is one bar of a histogram.
"""


def significant(value: float, digits: int) -> float:
    """Round to so many significant digits."""
    return value and round(value, digits - 1 - math.floor(math.log10(abs(value))))


class TrackFigures(NamedTuple):
    """A track's totals. Lengths are in the scale's unit."""

    track: int
    start: MeasuredTime
    end: MeasuredTime
    """When its last frame stops being shown."""
    distance: Annotated[float, LENGTH_DIGITS]
    mean_speed: Speed
    max_speed: Speed
    moving_seconds: MeasuredSeconds
    still_seconds: MeasuredSeconds
    median_area: Annotated[float, AREA_DIGITS]
    arena: str = ""
    """The area in which it stayed, if there is one."""
    mean_speed_kmh: OptionalSpeed = None
    max_speed_kmh: OptionalSpeed = None


class Waypoint(NamedTuple):
    """A corner of a track's path. The path's length is the track's distance."""

    track: int
    leg: int
    """Counts from 0. A new leg begins where the track was lost, or leapt."""
    time: FrameTime
    x: Pixels
    y: Pixels


class Motion(NamedTuple):
    """The speed that decides whether a track is still in one frame."""

    track: int
    time: FrameTime
    motion: Annotated[float | None, ".3f"]
    """In body lengths a second. None if it was seen in one frame only."""


class Bout(NamedTuple):
    """A stretch in which a track was still."""

    track: int
    start: MeasuredTime
    end: MeasuredTime


class Visit(NamedTuple):
    """A track's stay in an area."""

    zone: str
    track: int
    start: MeasuredTime
    end: MeasuredTime


class Crossing(NamedTuple):
    line: str
    track: int
    time: MeasuredTime
    direction: str
    """The side on which it ends: "left", "right", or the user's name for that side."""
    speed: OptionalSpeed = None
    area: Annotated[float | None, AREA_DIGITS] = None
    clock: datetime | None = None
    speed_kmh: OptionalSpeed = None


class Amounts(NamedTuple):
    """What a track adds to its sums, evenly over a stretch of time."""

    track: int
    start: float
    end: float
    amounts: dict[SumKey, float]


class Entrance(NamedTuple):
    zone: str
    track: int
    start: float


class Exit(NamedTuple):
    zone: str
    track: int
    start: float
    end: float


class EventStart(NamedTuple):
    event: Event
    """The event so far."""


class EventEnd(NamedTuple):
    event: Event


_Row = TrackFigures | Waypoint | Motion | Bout | Visit | Crossing
Finding = Event | _Row | Amounts | Entrance | Exit | EventStart | EventEnd
