"""Notice when a track's number passes from one thing to another."""

from typing import Literal

from reprocs_video.analysis.odometer import Observation

_REACH, _REACH_PER_SECOND = 2.0, 4.0  # body lengths that a subject may stray from its course
_MAX_AREA_RATIO = 4.0  # between one sighting and the next
_HALF_LIFE = 2.0  # seconds for which a subject's full size is remembered while it is partly hidden


class Leaps:
    """Judges each step of one track."""

    def __init__(self, first: Observation) -> None:
        self._velocity, self._full_area = 0j, float(first.area)

    def judge(self, last: Observation, now: Observation) -> Literal["far", "resized"] | None:
        """Say in which way the step is a leap, if it is one."""
        step, seconds = now.place - last.place, now.time - last.time
        if seconds <= 0:
            return None
        stray = min(abs(step), abs(step - self._velocity * seconds))
        length = max(last.extent, now.extent, self._full_area**0.5)
        smaller, larger = sorted((last.area, now.area))
        # The slivers that show on either side of a post differ by any ratio.
        is_resized = larger > max(_MAX_AREA_RATIO * smaller, self._full_area / 2)
        # A leap sets the course too, so that a small, fast subject loses only its first step.
        self._velocity = step / seconds
        self._full_area = max(now.area, self._full_area * 0.5 ** (seconds / _HALF_LIFE))
        if stray > length * (_REACH + _REACH_PER_SECOND * seconds):
            return "far"
        return "resized" if is_resized else None
