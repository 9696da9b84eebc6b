"""Measure a path without its jitter."""

import math
from collections import deque
from itertools import takewhile
from typing import NamedTuple, Self

from reprocs_video.separation import Blob

MIN_JITTER = 4.0  # pixels
JITTER_SHARE = 0.15  # of a subject's size
_STEP_SECONDS = 0.2  # for which a small step must last, or else it is a twitch
_SPEED_SECONDS = 0.5  # over which the top speed is taken
_CORNER_GAIN = 0.5  # of the jitter: what a corner must add to the path, to replace a waypoint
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
        self._outside: list[Sighting] = []
        self._recent: deque[Sighting] = deque(maxlen=_RECENT_SIGHTINGS)
        self._speed_window = deque([first])

    def add(self, sighting: Sighting) -> list[Sighting]:
        """Return the new waypoints."""
        self._last, step, time = sighting, self._step, sighting.time
        away, slack = abs(sighting.place - step.place), _slack(step, sighting)
        if away < slack:
            self._outside.clear()
        else:
            self._outside.append(sighting)
        lasts = bool(self._outside) and time - self._outside[0].time >= _STEP_SECONDS
        steps = lasts or away >= 2 * slack
        waypoints = self._step_to(_mean(self._outside)) if steps else []
        self._note_speed(sighting, counts=steps)
        self._recent.append(sighting)
        return waypoints

    def finish(self) -> list[Sighting]:
        """Measure up to the last sighting, if the subject went anywhere, and return the rest."""
        if self._step is self._waypoint and not self._outside:
            return []
        waypoints = [] if self._step.time == self._last.time else self._step_to(self._last)
        return [*waypoints, self._fix(self._last)]

    def _step_to(self, sighting: Sighting) -> list[Sighting]:
        is_first = self._step is self._waypoint
        waypoints = [] if is_first else [self._fix(self._corner_before(sighting))]
        self._step, self._outside = sighting, []
        return waypoints

    def _corner_before(self, end: Sighting) -> Sighting:
        start, jitter, corner = self._waypoint, end.jitter, self._step
        longest = abs(corner.place - start.place) + abs(corner.place - end.place)
        longest += _CORNER_GAIN * jitter
        for sighting in takewhile(lambda s: s.time < end.time, self._recent):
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

    def _note_speed(self, sighting: Sighting, counts: bool) -> None:
        window = self._speed_window
        window.append(sighting)
        while sighting.time - window[1].time >= _SPEED_SECONDS:
            window.popleft()
        if counts and (seconds := sighting.time - window[0].time) >= _SPEED_SECONDS:
            self.max_speed = max(self.max_speed, abs(sighting.place - window[0].place) / seconds)


def _mean(sightings: list[Sighting]) -> Sighting:
    """Steps are short, so the jitter of single sightings would add up."""
    time, place = sum(s.time for s in sightings), sum(s.place for s in sightings)
    return sightings[-1]._replace(time=time / len(sightings), place=place / len(sightings))


def _slack(one: Sighting, other: Sighting) -> float:
    """The jitter, and what a limb that the mask has gained or lost could add to it."""
    larger = one if one.area > other.area else other
    return larger.jitter + abs(one.area - other.area) / larger.area * larger.extent / 2
