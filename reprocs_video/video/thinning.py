"""Choose the frames that `--max-rate` looks at."""

import math
from collections import deque

from reprocs_video.settings import Settings

_ROUNDING = 1e-6  # of a ratio of two rates
_MIN_EVEN_SHARE = 0.8  # of the rate asked for, down to which even steps are preferred
_REORDERED_PACKETS = 16  # the most by which the stored order differs from the order shown


class Thinning:
    """Cuts time into equal slots, and takes the first frame of each. With no `max_rate`, takes all.

    A slot is a whole number of frames, so that motion stays even, unless that would leave the rate
    far below `max_rate`.
    """

    def __init__(self, frame_rate: float | None, max_rate: float | None) -> None:
        self.max_rate, self.rate = max_rate, frame_rate or max_rate
        """`rate` is that of the frames taken, if it is known."""
        self.stride = 1.0
        """The source's frames for each one taken."""
        if frame_rate and max_rate and frame_rate > max_rate:
            least = frame_rate / max_rate
            whole = math.ceil(least - _ROUNDING)
            self.stride = whole if least >= _MIN_EVEN_SHARE * whole else least
            self.rate = max_rate = frame_rate / self.stride
        self.interval = 1 / max_rate if max_rate else 0.0
        # Slots begin half-way between frames, where a jittery timestamp cannot cross over.
        self._half_frame = min(self.interval, 1 / (frame_rate or Settings.frame_rate)) / 2
        self._origin: float | None = None
        self._last_slot: int | None = None
        self._recent_times: deque[float] = deque(maxlen=_REORDERED_PACKETS)

    def restart(self) -> None:
        """Take the next frame whatever its time, as after a seek. The slots stay where they are."""
        self._last_slot = None
        self._recent_times.clear()

    def takes(self, time: float) -> bool:
        """Whether to look at this frame. Ask once for each, in the order that they are shown."""
        if not self.interval:
            return True
        if self._origin is None:
            self._origin = time - self._half_frame
        before, self._last_slot = self._last_slot, self._slot(time)
        return self._last_slot != before

    def will_refuse(self, time: float) -> bool:
        """Whether `takes` is sure to refuse this packet's frame. Ask in the stored order."""
        if self._origin is None:
            return False
        self._recent_times.append(time)
        slot = self._slot(time)
        return any(other < time and self._slot(other) == slot for other in self._recent_times)

    def _slot(self, time: float) -> int:
        assert self._origin is not None
        return math.floor((time - self._origin) / self.interval)
