"""What the analysis finds. Times are the source's.

`TrackFigures`, `Waypoint`, `Visit` and `Crossing` are also the rows of their CSV files: a field is
a column, and its annotation says how it is written. A recording in segments stores each segment's
part of an event, a track or a visit. The other findings announce the whole as it starts and ends.
"""

from typing import Annotated, NamedTuple

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.zones import Direction

Time = Annotated[float, ".6f", "a moment, which a segment counts from its own start"]
Duration = Annotated[float, ".6f"]
Pixels = Annotated[float, ".2f"]
Measure = Annotated[float, ".7g"]  # significant digits, since the unit may be a km or a micron


class TrackFigures(NamedTuple):
    """A track's totals. Lengths are in the scale's unit."""

    track: int
    start: Time
    end: Time
    """When its last frame stops being shown."""
    distance: Measure
    mean_speed: Measure
    max_speed: Measure
    moving_seconds: Duration
    still_seconds: Duration
    median_area: Measure


class Waypoint(NamedTuple):
    """A corner of a track's path. The path's length is the track's distance."""

    track: int
    leg: int
    """Counts from 0, and rises where the way from the last waypoint is unknown."""
    time: Time
    x: Pixels
    y: Pixels


class Visit(NamedTuple):
    """A track's stay in an area."""

    zone: str
    track: int
    start: Time
    end: Time


class Crossing(NamedTuple):
    line: str
    track: int
    time: Time
    direction: Direction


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


Finding = (
    Event | TrackFigures | Waypoint | Visit | Crossing | Entrance | Exit | EventStart | EventEnd
)
