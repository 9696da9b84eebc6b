"""Rates and periods in seconds of footage, so that all frame rates behave alike."""

import math
from typing import NamedTuple

MAX_RATE = 0.2  # in a time-lapse, no one frame may replace what was learned
_ROUNDING = 1e-3  # seconds by which timestamps may be off


class Tick(NamedTuple):
    """A frame on a scene's own clock."""

    time: float = 0.0
    elapsed: float = 0.0

    def after(self, elapsed: float) -> "Tick":
        return Tick(self.time + elapsed, elapsed)

    def since(self, earlier: float) -> "Tick":
        """The same frame, for a stage whose last one was at the time `earlier`."""
        return Tick(self.time, self.time - earlier)

    def is_due(self, period: float) -> bool:
        """Whether this frame begins a new `period`. It paces work that not every frame needs."""
        return self.periods_begun(period) > 0

    def periods_begun(self, period: float) -> int:
        """How many have begun since the last frame."""
        now = self.time + _ROUNDING
        return int(now // period - (now - self.elapsed) // period)


def rate(elapsed: float, memory: float) -> float:
    """The weight of a new frame in an average that remembers about `memory` seconds."""
    return min(1 - math.exp(-elapsed / memory), MAX_RATE)
