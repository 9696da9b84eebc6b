"""Judge from the body's place whether a subject is still."""

import math
from collections import deque
from itertools import islice
from typing import NamedTuple

from reprocs_video.analysis.findings import Bout, Motion
from reprocs_video.analysis.odometer import Observation

_WINDOW_SECONDS = 1.0  # over which the speed is taken, unless the shortest bout is shorter
_SMOOTHING_SECONDS = 0.25  # over which places are averaged, against jitter and breathing
_ROUNDING = 1e-6  # seconds; frame times are sums of floats


class StillnessRule(NamedTuple):
    speed: float
    """In body lengths a second. Slower is still."""
    min_bout: float
    """In seconds."""


class Stillness:
    """One track's motion in each frame, and its bouts, for as long as it stays in sight.

    A frame's motion is the lowest speed of any window that contains it. An average over the
    windows would spread each run into the rest beside it, and shorten every bout.
    """

    def __init__(self, track: int, rule: StillnessRule) -> None:
        self._track, self._rule = track, rule
        self._window_seconds = max(min(_WINDOW_SECONDS, rule.min_bout) - _ROUNDING, _ROUNDING)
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
        """Judge the waiting frames now, and return the bout's part up to `end`. It may go on."""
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
        """The width of the window's places over its length in time, so that going back counts."""
        middle = sum(self._places) / len(self._places)
        width = 2 * max([abs(place - middle) for place in self._places])
        return width / (self._times[-1] - self._times[0]) / self._latest[-1].extent

    def _motion(self, index: int) -> float | None:
        """The lowest speed of the full windows that go on past a frame, or else the only one."""
        if len(self._times) < 2:
            return None
        speed = min(islice(self._speeds, min(index + 1, len(self._speeds) - 1), None))
        return self._speed() if speed == math.inf else speed

    def _judge(self, index: int) -> list[Motion | Bout]:
        if (time := self._times[index]) <= self._judged_time:
            return []
        self._judged_time, motion = time, Motion(self._track, time, self._motion(index))
        if motion.motion is not None and motion.motion < self._rule.speed:
            self._still_since = time if self._still_since is None else self._still_since
            return [motion]
        bouts, self._still_since = self._bout_until(time), None
        return [motion, *bouts]

    def _bout_until(self, end: float) -> list[Bout]:
        if self._still_since is None or end - self._still_since < self._rule.min_bout - _ROUNDING:
            return []
        start = max(self._still_since, self._cut_time)
        return [Bout(self._track, start, end)] if end - start > _ROUNDING else []
