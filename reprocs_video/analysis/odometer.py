"""Measure a path without its jitter."""

import math
from collections import deque
from typing import NamedTuple, Self

from reprocs_video.separation import Blob

MIN_JITTER = 3.0  # pixels
JITTER_SHARE = 0.2  # of a subject's size
_STEP_SECONDS = 0.2  # for which a small step must last, or else it is a twitch
_SPEED_SECONDS = 0.5  # over which the top speed is taken
_CORNER_GAIN = 0.25  # of the jitter: what a corner must add to the path, to replace a waypoint
_RECENT_SIGHTINGS = 64


class Sighting(NamedTuple):
    time: float
    place: complex
    area: int
    extent: int
    """The longer side of its box."""

    @classmethod
    def of(cls, blob: Blob, time: float) -> Self:
        place = complex(blob.centre_x, blob.centre_y)
        return cls(time, place, blob.area, max(blob.width, blob.height))

    @property
    def size(self) -> float:
        """The side of a square of its area."""
        return math.sqrt(self.area)

    @property
    def jitter(self) -> float:
        """How far the centroid may wander while the subject stays where it is."""
        return max(MIN_JITTER, JITTER_SHARE * self.size)


class Odometer:
    """Takes a step whenever the centroid has left the jitter around the last one.

    Steps alone would cut corners, so each may yet be moved to where the subject turned. Only
    then is it a waypoint.
    """

    def __init__(self, first: Sighting) -> None:
        self.distance = self.max_speed = 0.0
        """Pixels up to the last waypoint, and pixels a second."""
        self._waypoint = self._step = self._last = first
        self._left_at = math.inf
        self._recent: deque[Sighting] = deque(maxlen=_RECENT_SIGHTINGS)
        self._progress = deque([(first.time, 0.0)])

    def add(self, sighting: Sighting) -> list[Sighting]:
        """Return the new waypoints."""
        self._last, step, time = sighting, self._step, sighting.time
        away, slack = abs(sighting.place - step.place), _slack(step, sighting)
        self._left_at = min(self._left_at, time) if away >= slack else math.inf
        steps = away >= 2 * slack or time - self._left_at >= _STEP_SECONDS
        waypoints = self._step_to(sighting) if steps else []
        self._note_progress(sighting, counts=steps)
        self._recent.append(sighting)
        return waypoints

    def finish(self) -> list[Sighting]:
        """Measure up to the last sighting, if the subject went anywhere, and return the rest."""
        if self._step is self._waypoint and self._left_at == math.inf:
            return []
        waypoints = [] if self._step is self._last else self._step_to(self._last)
        return [*waypoints, self._fix(self._last)]

    def _step_to(self, sighting: Sighting) -> list[Sighting]:
        is_first = self._step is self._waypoint
        waypoints = [] if is_first else [self._fix(self._corner_before(sighting))]
        self._step, self._left_at = sighting, math.inf
        return waypoints

    def _corner_before(self, end: Sighting) -> Sighting:
        start, jitter, corner = self._waypoint, end.jitter, self._step
        longest = abs(corner.place - start.place) + abs(corner.place - end.place)
        longest += _CORNER_GAIN * jitter
        for sighting in self._recent:
            there, back = abs(sighting.place - start.place), abs(sighting.place - end.place)
            if there + back > longest and min(there, back) >= _slack(self._step, sighting):
                corner, longest = sighting, there + back
        return corner

    def _fix(self, waypoint: Sighting) -> Sighting:
        self.distance += abs(waypoint.place - self._waypoint.place)
        self._waypoint = waypoint
        while self._recent and self._recent[0].time <= waypoint.time:
            self._recent.popleft()
        return waypoint

    def _note_progress(self, sighting: Sighting, counts: bool) -> None:
        progress, step = self._progress, self._step.place
        gone = self.distance + abs(step - self._waypoint.place) + abs(sighting.place - step)
        progress.append((sighting.time, gone))
        while sighting.time - progress[1][0] >= _SPEED_SECONDS:
            progress.popleft()
        then, before = progress[0]
        if counts and sighting.time - then >= _SPEED_SECONDS:
            self.max_speed = max(self.max_speed, (gone - before) / (sighting.time - then))


def _slack(one: Sighting, other: Sighting) -> float:
    """The jitter, and what a limb that the mask has gained or lost could add to it."""
    larger = one if one.area > other.area else other
    return larger.jitter + abs(one.area - other.area) / larger.area * larger.extent / 2
