"""Turn timestamps that may be missing, repeat or jump back into times that only rise."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median
from typing import Generic, TypeVar

from reprocs_video.video.info import TIME_DIGITS

Item = TypeVar("Item")

_MAX_WAITING = 6  # frames that may wait for a timestamp that makes sense again
_LEAP_FRAMES = 25  # a longer step is believed only if the next frame follows it
_MIN_GAP_SECONDS = 1e-5
_RATE_TOLERANCE = 1.25  # factor by which the timestamps may differ from the header's rate
_OUTLIER_FACTOR = 2  # a mean step this far from the median includes a pause


class FrameTimer(Generic[Item]):
    """Times frames in the order that they are shown. Valid timestamps are kept, gaps included."""

    def __init__(
        self, frame_duration: float, offset: float | None = None, first_time: float = 0.0
    ) -> None:
        """A time is a timestamp plus `offset`. With none, the first frame is at `first_time`."""
        self.repaired = False
        self._step, self._offset = frame_duration, offset
        self._last = first_time - frame_duration
        self._waiting: list[tuple[float, Item]] = []

    def times(self, frames: Iterable[tuple[float | None, Item]]) -> Iterator[tuple[float, Item]]:
        """Replace each item's timestamp by its time."""
        leap: tuple[float, Item] | None = None
        for pts, item in frames:
            if leap is not None:
                # If the next frame goes back again, the leap was one bad timestamp and not a gap.
                if pts is not None and pts < leap[0] - _LEAP_FRAMES * self._step / 2:
                    self._waiting.append((pts, leap[1]))
                else:
                    yield from self._place(*leap)
                leap = None
            if pts is None:
                yield from self._release_waiting(self._step)
                yield self._advance(self._last + self._step), item
            elif self._time_of(pts) > self._last + _LEAP_FRAMES * self._step:
                leap = pts, item
            else:
                yield from self._place(pts, item)
        if leap is not None:
            yield from self._place(*leap)
        yield from self._release_waiting(self._step)

    def predict(self, pts: float | None) -> float | None:
        """The time that a frame with this timestamp will get. None once any had to be repaired."""
        return None if pts is None or self._offset is None or self.repaired else pts + self._offset

    def _time_of(self, pts: float) -> float:
        if self._offset is None:
            self._offset = self._last + self._step - pts
        return pts + self._offset

    def _place(self, pts: float, item: Item) -> Iterator[tuple[float, Item]]:
        """Yield the item after any that wait, or make it wait too if its time does not rise."""
        time = self._time_of(pts)
        gap = (time - self._last) / (len(self._waiting) + 1)
        if gap > min(_MIN_GAP_SECONDS, self._step / 2):
            yield from self._release_waiting(min(gap, self._step))
            yield self._advance(time), item
            return
        self._waiting.append((pts, item))
        if len(self._waiting) > _MAX_WAITING:
            is_advancing = pts > self._waiting[-3][0]
            yield from self._release_waiting(self._step)
            if is_advancing:  # the clock was set back, so carry on from here
                self._offset = self._last - pts

    def _release_waiting(self, gap: float) -> Iterator[tuple[float, Item]]:
        waiting, self._waiting = self._waiting, []
        for _, item in waiting:
            self.repaired = True
            yield self._advance(self._last + gap), item

    def _advance(self, time: float) -> float:
        rounded = round(time, TIME_DIGITS) + 0.0  # the sum turns -0.0 into 0.0
        self._last = max(rounded, math.nextafter(self._last, math.inf))
        return self._last


def true_rate(declared: float | None, timestamps: list[float]) -> float | None:
    """Return the header's frame rate, unless the first timestamps contradict it."""
    gaps = [later - earlier for earlier, later in pairwise(sorted(timestamps))]
    if not any(gaps):
        return declared
    mean = sum(gaps) / len(gaps)
    typical = median(gaps) or mean
    if declared and any(_is_near_one(gap * declared, _RATE_TOLERANCE) for gap in (mean, typical)):
        return declared
    return 1 / (mean if _is_near_one(mean / typical, _OUTLIER_FACTOR) else typical)


def _is_near_one(ratio: float, factor: float) -> bool:
    return 1 / factor < ratio < factor
