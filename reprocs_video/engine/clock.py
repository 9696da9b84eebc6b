"""Rates and periods in seconds of footage, so that all frame rates behave alike."""

import math

MOST_PER_FRAME = 0.2  # share: in a time-lapse, no one frame may replace what was learned
_SLACK = 1e-3  # seconds by which timestamps are rounded


def rate(elapsed: float, memory: float) -> float:
    """The weight of a new frame in an average that remembers about `memory` seconds."""
    return min(1 - math.exp(-elapsed / memory), MOST_PER_FRAME)


class Every:
    """Paces work that need not be done on each frame."""

    def __init__(self, period: float) -> None:
        self._period, self._waited = period, 0.0

    def due(self, elapsed: float) -> float:
        """Let `elapsed` seconds pass. Return the time since the last turn if one is due, else 0."""
        self._waited += elapsed
        if self._waited < self._period - _SLACK:
            return 0.0
        waited, self._waited = self._waited, 0.0
        return waited
