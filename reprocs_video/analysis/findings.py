"""What following the tracks finds. Times are the source's."""

from typing import NamedTuple

from reprocs_video.analysis.zones import Direction


class TrackFigures(NamedTuple):
    """Of a track that is over, or of its part in one segment. Lengths are in the scale's unit."""

    track: int
    start: float
    end: float
    """When its last frame stops being shown."""
    distance: float
    mean_speed: float
    max_speed: float
    moving_seconds: float
    still_seconds: float
    median_area: float


class Waypoint(NamedTuple):
    """A corner of the path whose length is the track's distance, in pixels."""

    track: int
    leg: int
    """Counts from 0, and rises where the way from the last waypoint is unknown."""
    time: float
    x: float
    y: float


class Entrance(NamedTuple):
    """A visit has begun."""

    zone: str
    track: int
    start: float


class Visit(NamedTuple):
    zone: str
    track: int
    start: float
    end: float
    part_start: float
    """Where the last cut left it, if there was one, or else `start`."""


class Crossing(NamedTuple):
    line: str
    track: int
    time: float
    direction: Direction


Finding = TrackFigures | Waypoint | Entrance | Visit | Crossing
