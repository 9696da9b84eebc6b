"""A track's path: where it is in each frame, where it leaps, and how far it goes."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple, Self

from reprocs_video.analysis.findings import Amounts, Waypoint
from reprocs_video.analysis.sums import DISTANCE, FOLLOWED, histogram_key
from reprocs_video.analysis.zones import Zones
from reprocs_video.separation import Blob

_MIN_JITTER = 4.0  # pixels
_JITTER_SHARE = 0.15  # of a subject's size
_MAX_STRAY, _MAX_STRAY_PER_SECOND = 2.0, 4.0  # body lengths off its course; more is a leap
_MAX_AREA_RATIO = 4.0  # between one observation and the next; more is a leap
_AREA_HALF_LIFE = 2.0  # seconds; a subject's full size is remembered while it is partly hidden
_MIN_STEP_SECONDS = 0.2  # a small displacement must last this long to count as a step
_MAX_STEP_SECONDS = 1.0  # a step that took longer began with a rest
_SPEED_SECONDS = 0.5  # over which the top speed is taken
_CORNER_GAIN = 0.5  # length that a corner must add to replace a step, relative to the jitter
_MAX_CORNER_CANDIDATES = 64


class Observation(NamedTuple):
    """A track in one frame. Points are complex numbers, x + iy."""

    time: float
    place: complex
    """Its centroid in pixels, without the camera's motion."""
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
        foot = place + complex(0, blob.y + blob.height - blob.centre_y)
        position, per_pixel = zones.scale.locate(place, foot)
        extent, is_whole = max(blob.width, blob.height), not touches_edge(blob, zones.size)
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
        return max(_MIN_JITTER, _JITTER_SHARE * self.size)


def touches_edge(blob: Blob, picture_size: tuple[int, int]) -> bool:
    left, top, right, bottom = blob.xyxy
    return min(left, top, picture_size[0] - right, picture_size[1] - bottom) <= 0


class LeapDetector:
    """Notices a sudden change of place or size, as when a track passes to another subject."""

    def __init__(self, first: Observation) -> None:
        self._velocity, self._full_area = 0j, float(first.area)

    def judge(self, last: Observation, now: Observation) -> Literal["far", "resized"] | None:
        """Return the kind of leap from `last` to `now`, or None for an ordinary move."""
        move, seconds = now.place - last.place, now.time - last.time
        if seconds <= 0:
            return None
        stray = min(abs(move), abs(move - self._velocity * seconds))
        body_length = max(last.extent, now.extent, self._full_area**0.5)
        smaller, larger = sorted((last.area, now.area))
        # Small areas are exempt: the slivers on either side of a post differ by any ratio.
        is_resized = larger > max(_MAX_AREA_RATIO * smaller, self._full_area / 2)
        # A leap sets the velocity too, so that a small, fast subject loses only its first move.
        self._velocity = move / seconds
        self._full_area = max(now.area, self._full_area * 0.5 ** (seconds / _AREA_HALF_LIFE))
        if stray > body_length * (_MAX_STRAY + _MAX_STRAY_PER_SECOND * seconds):
            return "far"
        return "resized" if is_resized else None


class Odometer:
    """Measures one leg of a path in steps, ignoring movement within the jitter of the last step.

    Straight steps would cut corners. So once the next step is known, a step is moved to where
    the subject turned, and becomes a waypoint.
    """

    def __init__(self, track: int, leg: int, first: Observation) -> None:
        self._track, self._leg = track, leg
        self._corner = self._step = self._last = first
        self._beyond_jitter: list[Observation] = []
        self._corner_candidates: deque[Observation] = deque(maxlen=_MAX_CORNER_CANDIDATES)
        self._speed_window = deque([first])

    @property
    def waypoint(self) -> Waypoint:
        """The latest one. At first, it is the start of the leg."""
        time, place = self._corner.time, self._corner.place
        return Waypoint(self._track, self._leg, time, place.real, place.imag)

    def add(self, now: Observation) -> Iterator[Waypoint | Amounts]:
        """Yield any new waypoint, and what is added to the track's distance and speeds."""
        last, self._last = self._last, now
        away, tolerance = abs(now.place - self._step.place), _tolerance(self._step, now)
        beyond = self._beyond_jitter
        if away < tolerance:
            beyond.clear()
        else:
            beyond.append(now)
        has_lasted = bool(beyond) and now.time - beyond[0].time >= _MIN_STEP_SECONDS
        if is_step := has_lasted or away >= 2 * tolerance:
            yield from self._step_to(_mean(beyond))
        self._corner_candidates.append(now)
        speed = self._speed_up_to(now)
        if now.distance_to(last) is not None:
            speed_key = histogram_key("speed", speed if is_step else 0.0)
            amounts = {FOLLOWED: now.time - last.time, speed_key: 1}
            yield Amounts(self._track, last.time, now.time, amounts)

    def finish(self) -> Iterator[Waypoint | Amounts]:
        """End the leg at the last observation, unless the subject never moved."""
        if self._step is not self._corner or self._beyond_jitter:
            if self._step.time != self._last.time:
                yield from self._step_to(self._last)
            yield from self._turn_at(self._last)

    def _step_to(self, step: Observation) -> Iterator[Waypoint | Amounts]:
        if self._step is not self._corner:
            yield from self._turn_at(self._corner_before(step))
        self._step, self._beyond_jitter = step, []

    def _corner_before(self, end: Observation) -> Observation:
        """Return the last step, or an observation through which the way is clearly longer."""
        start, corner = self._corner, self._step
        longest = abs(corner.place - start.place) + abs(corner.place - end.place)
        longest += _CORNER_GAIN * end.jitter
        for candidate in takewhile(lambda each: each.time < end.time, self._corner_candidates):
            there, back = abs(candidate.place - start.place), abs(candidate.place - end.place)
            if there + back > longest and min(there, back) >= _tolerance(self._step, candidate):
                corner, longest = candidate, there + back
        return corner

    def _turn_at(self, corner: Observation) -> Iterator[Waypoint | Amounts]:
        before, self._corner = self._corner, corner
        while self._corner_candidates and self._corner_candidates[0].time <= corner.time:
            self._corner_candidates.popleft()
        yield self.waypoint
        if length := corner.distance_to(before):
            start = max(before.time, corner.time - _MAX_STEP_SECONDS)
            yield Amounts(self._track, start, corner.time, {DISTANCE: length})

    def _speed_up_to(self, now: Observation) -> float:
        """Slide the window on, and return the speed over it, or 0 until it is full."""
        window = self._speed_window
        window.append(now)
        while now.time - window[1].time >= _SPEED_SECONDS:
            window.popleft()
        seconds = now.time - window[0].time
        return (now.distance_to(window[0]) or 0.0) / seconds if seconds >= _SPEED_SECONDS else 0.0


def _mean(observations: list[Observation]) -> Observation:
    """Average the observations of a step, or their jitter would add up over many steps."""
    count = len(observations)
    return observations[-1]._replace(
        time=sum(each.time for each in observations) / count,
        place=sum(each.place for each in observations) / count,
        position=sum(each.position for each in observations) / count,
    )


def _tolerance(one: Observation, other: Observation) -> float:
    """The displacement to ignore: the jitter, plus the shift from a limb gained or lost."""
    larger = one if one.area > other.area else other
    return larger.jitter + abs(one.area - other.area) / larger.area * larger.extent / 2
