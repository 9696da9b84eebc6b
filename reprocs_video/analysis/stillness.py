"""Find the bouts in which a subject is still, from the movement of its centroid."""

import math
from collections import deque
from itertools import islice
from typing import NamedTuple

from reprocs_video.analysis.findings import Bout, Motion
from reprocs_video.analysis.paths import Observation
from reprocs_video.video.info import TIME_TOLERANCE

_WINDOW_SECONDS = 1.0 - TIME_TOLERANCE  # for the speed, unless the shortest bout is shorter
_SMOOTHING_SECONDS = 0.25  # over which places are averaged, against jitter and breathing


class StillnessRule(NamedTuple):
    speed: float
    """In body lengths a second. Slower is still."""
    min_bout: float
    """In seconds."""


class BoutFinder:
    """One track's motion in each frame, and its bouts, for as long as it stays in sight.

    A frame's motion is the lowest speed of any window that contains it. An average over the
    windows would spread each run into the rest beside it, and shorten every bout.
    """

    def __init__(self, track: int, rule: StillnessRule) -> None:
        self._track, self._still_speed = track, rule.speed
        self._min_bout = rule.min_bout - TIME_TOLERANCE
        self._window_seconds = max(min(_WINDOW_SECONDS, self._min_bout), TIME_TOLERANCE)
        self._latest: deque[Observation] = deque()
        # For each frame of the window: its time, smoothed place, and the speed up to it.
        self._times: deque[float] = deque()
        self._places: deque[complex] = deque()
        self._speeds: deque[float] = deque()
        self._judged_time = self._cut_time = -math.inf
        self._still_since: float | None = None

    def add(self, now: Observation) -> list[Motion | Bout]:
        found: list[Motion | Bout] = []
        times, places, speeds = self._times, self._places, self._speeds
        times.append(now.time)
        places.append(self._smoothed(now))
        while len(times) > 2 and now.time - times[1] >= self._window_seconds:
            found += self._judge(0)
            for column in (times, places, speeds):
                column.popleft()
        is_full = now.time - times[0] >= self._window_seconds
        speeds.append(self._speed() if is_full else math.inf)
        return found

    def cut(self, end: float) -> list[Motion | Bout]:
        """Judge the frames still in the window, and return the bout up to `end`. It stays open."""
        found = [finding for index in range(len(self._times)) for finding in self._judge(index)]
        found += self._bout_until(end)
        self._cut_time = end
        return found

    def _smoothed(self, now: Observation) -> complex:
        latest = self._latest
        latest.append(now)
        while now.time - latest[0].time > _SMOOTHING_SECONDS:
            latest.popleft()
        return sum(observation.place for observation in latest) / len(latest)

    def _speed(self) -> float:
        """In body lengths a second, from the spread of the places, so that going back counts."""
        middle = sum(self._places) / len(self._places)
        width = 2 * max([abs(place - middle) for place in self._places])
        return width / (self._times[-1] - self._times[0]) / self._latest[-1].extent

    def _motion(self, index: int) -> float | None:
        """The lowest speed of the full windows that hold a frame, or else of the partial one."""
        if len(self._times) < 2:
            return None
        speed = min(islice(self._speeds, min(index + 1, len(self._speeds) - 1), None))
        return self._speed() if speed == math.inf else speed

    def _judge(self, index: int) -> list[Motion | Bout]:
        if (time := self._times[index]) <= self._judged_time:
            return []
        self._judged_time, motion = time, Motion(self._track, time, self._motion(index))
        if motion.motion is not None and motion.motion < self._still_speed:
            self._still_since = time if self._still_since is None else self._still_since
            return [motion]
        bouts, self._still_since = self._bout_until(time), None
        return [motion, *bouts]

    def _bout_until(self, end: float) -> list[Bout]:
        if self._still_since is None or end - self._still_since < self._min_bout:
            return []
        start = max(self._still_since, self._cut_time)
        return [Bout(self._track, start, end)] if end - start > TIME_TOLERANCE else []
