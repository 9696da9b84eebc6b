"""Find the stretches of a recording that have no frames."""

from collections import deque
from statistics import median_low

_MIN_GAP_SECONDS, _MIN_GAP_STEPS = 0.25, 3
_RECENT_STEPS = 9
_MAX_GAPS = 200


class GapFinder:
    """Give it each frame's time in order. `gaps` has the start and end of the longest ones."""

    def __init__(self, frame_rate: float) -> None:
        self.gaps: list[tuple[float, float]] = []
        self._frame_seconds = 1 / frame_rate
        self._last: float | None = None
        self._steps: deque[float] = deque(maxlen=_RECENT_STEPS)

    def step_to(self, time: float) -> float:
        """Return the seconds since the last frame, or after a gap, the usual step."""
        last, self._last = self._last, time
        if last is None:
            return self._frame_seconds
        step = time - last
        # A camera may be slower than it declares, so the steps seen decide what is usual.
        usual = median_low(self._steps) if self._steps else step
        self._steps.append(step)
        if step <= max(_MIN_GAP_SECONDS, _MIN_GAP_STEPS * max(usual, self._frame_seconds)):
            return step
        self.gaps.append((round(last + usual, 6), round(time, 6)))
        if len(self.gaps) > _MAX_GAPS:
            self.gaps.remove(min(self.gaps, key=lambda gap: gap[1] - gap[0]))
        return usual
