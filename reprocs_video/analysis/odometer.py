"""Measure a path without its jitter."""

import math
from collections import deque
from itertools import takewhile
from typing import NamedTuple, Self

from reprocs_video.analysis.zones import Zones
from reprocs_video.separation import Blob

MIN_JITTER = 4.0  # pixels
JITTER_SHARE = 0.15  # of a subject's size
_STEP_SECONDS = 0.2  # a small displacement must last this long to count as a step
_SPEED_SECONDS = 0.5  # over which the top speed is taken
_CORNER_GAIN = 0.5  # length that a corner must add to replace a step, relative to the jitter
_RECENT_OBSERVATIONS = 64


class Observation(NamedTuple):
    """A track in one frame. `place` is its centroid, as x + iy."""

    time: float
    place: complex
    area: int
    extent: int
    """The longer side of its box."""
    position: complex
    """Where it is in the scale's unit, or NaN if that is unknown."""
    true_area: float
    """In the scale's square units."""
    is_whole: bool
    """False if the picture's edge may cut it."""

    @classmethod
    def of(cls, blob: Blob, time: float, zones: Zones) -> Self:
        place = complex(blob.centre_x, blob.centre_y) - blob.camera_shift
        left, top, right, bottom = blob.xyxy
        foot = place + 1j * (bottom - blob.centre_y)
        position, per_pixel = zones.scale.locate(place, foot)
        is_whole = min(left, top, zones.size[0] - right, zones.size[1] - bottom) > 0
        extent = max(blob.width, blob.height)
        return cls(time, place, blob.area, extent, position, blob.area * per_pixel**2, is_whole)

    def distance_to(self, other: "Observation") -> float | None:
        """In the scale's unit. None if either position is unknown."""
        distance = abs(self.position - other.position)
        return None if math.isnan(distance) else distance

    @property
    def size(self) -> float:
        """The side of a square of its area."""
        return math.sqrt(self.area)

    @property
    def jitter(self) -> float:
        """How far the centroid may wander while the subject stays where it is."""
        return max(MIN_JITTER, JITTER_SHARE * self.size)


class Odometer:
    """Measures a path in steps, ignoring movement within the jitter around the last step.

    Straight steps would cut corners. So once the next step is known, a step is moved to where
    the subject turned, and becomes a waypoint.
    """

    def __init__(self, first: Observation) -> None:
        self.speed = 0.0
        """In the scale's unit a second, if the last observation was a step. Otherwise 0."""
        self._waypoint = self._step = self._last = first
        self._outside: list[Observation] = []
        self._recent: deque[Observation] = deque(maxlen=_RECENT_OBSERVATIONS)
        self._speed_window = deque([first])

    def add(self, observation: Observation) -> list[Observation]:
        """Return the new waypoints."""
        self._last, step, time = observation, self._step, observation.time
        away, tolerance = abs(observation.place - step.place), _tolerance(step, observation)
        if away < tolerance:
            self._outside.clear()
        else:
            self._outside.append(observation)
        lasts = bool(self._outside) and time - self._outside[0].time >= _STEP_SECONDS
        steps = lasts or away >= 2 * tolerance
        waypoints = self._step_to(_mean(self._outside)) if steps else []
        self._note_speed(observation, counts=steps)
        self._recent.append(observation)
        return waypoints

    def finish(self) -> list[Observation]:
        """End the path at the last observation, and return the remaining waypoints."""
        if self._step is self._waypoint and not self._outside:
            return []
        waypoints = [] if self._step.time == self._last.time else self._step_to(self._last)
        return [*waypoints, self._add_waypoint(self._last)]

    def _step_to(self, observation: Observation) -> list[Observation]:
        is_first = self._step is self._waypoint
        waypoints = [] if is_first else [self._add_waypoint(self._corner_before(observation))]
        self._step, self._outside = observation, []
        return waypoints

    def _corner_before(self, end: Observation) -> Observation:
        start, jitter, corner = self._waypoint, end.jitter, self._step
        longest = abs(corner.place - start.place) + abs(corner.place - end.place)
        longest += _CORNER_GAIN * jitter
        for observation in takewhile(lambda s: s.time < end.time, self._recent):
            there, back = abs(observation.place - start.place), abs(observation.place - end.place)
            if there + back > longest and min(there, back) >= _tolerance(self._step, observation):
                corner, longest = observation, there + back
        return corner

    def _add_waypoint(self, waypoint: Observation) -> Observation:
        self._waypoint = waypoint
        while self._recent and self._recent[0].time <= waypoint.time:
            self._recent.popleft()
        return waypoint

    def _note_speed(self, observation: Observation, counts: bool) -> None:
        window = self._speed_window
        window.append(observation)
        while observation.time - window[1].time >= _SPEED_SECONDS:
            window.popleft()
        self.speed = 0.0
        if counts and (seconds := observation.time - window[0].time) >= _SPEED_SECONDS:
            self.speed = (observation.distance_to(window[0]) or 0.0) / seconds


def _mean(observations: list[Observation]) -> Observation:
    """Average the observations of a step, or their jitter would add up over many steps."""
    count = len(observations)
    return observations[-1]._replace(
        time=sum(s.time for s in observations) / count,
        place=sum(s.place for s in observations) / count,
        position=sum(s.position for s in observations) / count,
    )


def _tolerance(one: Observation, other: Observation) -> float:
    """The displacement to ignore: the jitter, plus the shift from a limb gained or lost."""
    larger = one if one.area > other.area else other
    return larger.jitter + abs(one.area - other.area) / larger.area * larger.extent / 2
