"""What the analysis finds. Times are the source's.

The records from `TrackFigures` to `Crossing` are also the rows of their CSV files: a field is a
column, and its annotation says how it is written. A recording in segments stores each segment's
part of an event, a track, a bout or a visit. The findings from `Entrance` on announce the whole as
it starts and ends.
"""

import math
from datetime import datetime
from typing import Annotated, NamedTuple

from reprocs_video.analysis.events import Event

SOURCE_TIME = "a moment, which a segment counts from its own start"
SPEED_DIGITS, LENGTH_DIGITS, AREA_DIGITS = 3, 4, 3
"""Significant ones, since the unit may be a km or a micron."""

Time = Annotated[float, ".6f", SOURCE_TIME]
Duration = Annotated[float, ".6f"]
"""These two are a frame's, and exact. The next two are measured."""
Moment = Annotated[float, ".3f", SOURCE_TIME]
Seconds = Annotated[float, ".3f"]
Pixels = Annotated[float, ".2f"]
Speed = Annotated[float, SPEED_DIGITS]
OptionalSpeed = Annotated[float | None, SPEED_DIGITS]
Key = tuple[str | float, str]
"""Names a sum: a zone's name, a histogram's value or nothing, and then what is summed."""


def significant(value: float, digits: int) -> float:
    """Round to so many significant digits."""
    return value and round(value, digits - 1 - math.floor(math.log10(abs(value))))


class TrackFigures(NamedTuple):
    """A track's totals. Lengths are in the scale's unit."""

    track: int
    start: Moment
    end: Moment
    """When its last frame stops being shown."""
    distance: Annotated[float, LENGTH_DIGITS]
    mean_speed: Speed
    max_speed: Speed
    moving_seconds: Seconds
    still_seconds: Seconds
    median_area: Annotated[float, AREA_DIGITS]
    arena: str = ""
    """The area in which it stayed, if there is one."""
    mean_speed_kmh: OptionalSpeed = None
    max_speed_kmh: OptionalSpeed = None


class Waypoint(NamedTuple):
    """A corner of a track's path. The path's length is the track's distance."""

    track: int
    leg: int
    """Counts from 0, and rises where the way from the last waypoint is unknown."""
    time: Time
    x: Pixels
    y: Pixels


class Motion(NamedTuple):
    """The value by which a track is judged still in one frame."""

    track: int
    time: Time
    motion: Annotated[float | None, ".3f"]
    """In body lengths a second. None for a lone sighting."""


class Bout(NamedTuple):
    """A stretch in which a track was still."""

    track: int
    start: Moment
    end: Moment


class Visit(NamedTuple):
    """A track's stay in an area."""

    zone: str
    track: int
    start: Moment
    end: Moment


class Crossing(NamedTuple):
    line: str
    track: int
    time: Moment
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
    amounts: dict[Key, float]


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
    """As far as it is known."""


class EventEnd(NamedTuple):
    event: Event


TrackFinding = TrackFigures | Waypoint | Motion | Bout | Amounts
ZoneFinding = Visit | Crossing | Entrance | Exit
Finding = Event | EventStart | EventEnd | TrackFinding | ZoneFinding
