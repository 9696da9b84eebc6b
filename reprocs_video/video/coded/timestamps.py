"""Turn timestamps that may be missing, repeat or jump back into times that only rise."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median
from typing import Generic, TypeVar

from reprocs_video.video.coded.packets import Anchor, Coded

Item = TypeVar("Item")

_PATIENCE = 6  # frames that may wait for a timestamp that makes sense again
_LEAP_FRAMES = 25  # a longer step is believed only if the next frame follows it
_MIN_GAP = 1e-5


class FrameTimer(Generic[Item]):
    """Times frames in the order that they are shown. Valid timestamps are kept, gaps included."""

    def __init__(self, step: float, offset: float | None = None, first_time: float = 0.0) -> None:
        """`offset` turns a timestamp into a time. By default the first one is `first_time`."""
        self.repaired = False
        self._step, self._offset = step, offset
        self._last = first_time - step
        self._waiting: list[tuple[float, Item]] = []

    def times(self, frames: Iterable[tuple[float | None, Item]]) -> Iterator[tuple[float, Item]]:
        leap: tuple[float, Item] | None = None
        for stamp, item in frames:
            if leap is not None:
                # If the next frame goes back again, the leap was one bad timestamp and not a gap.
                if stamp is not None and stamp < leap[0] - _LEAP_FRAMES * self._step / 2:
                    self._waiting.append((stamp, leap[1]))
                else:
                    yield from self._place(*leap)
                leap = None
            if stamp is None:
                yield from self._release(self._step)
                yield self._advance(self._last + self._step), item
            elif self._time_of(stamp) > self._last + _LEAP_FRAMES * self._step:
                leap = stamp, item
            else:
                yield from self._place(stamp, item)
        if leap is not None:
            yield from self._place(*leap)
        yield from self._release(self._step)

    def _time_of(self, stamp: float) -> float:
        if self._offset is None:
            self._offset = self._last + self._step - stamp
        return stamp + self._offset

    def _place(self, stamp: float, item: Item) -> Iterator[tuple[float, Item]]:
        time = self._time_of(stamp)
        room = (time - self._last) / (len(self._waiting) + 1)
        if room > min(_MIN_GAP, self._step / 2):
            if self._waiting:
                yield from self._release(min(room, self._step))
            yield self._advance(time), item
            return
        self._waiting.append((stamp, item))
        if len(self._waiting) > _PATIENCE:
            is_advancing = stamp > self._waiting[-3][0]
            yield from self._release(self._step)
            if is_advancing:  # the clock was set back, so carry on from here
                self._offset = self._last - stamp

    def _release(self, gap: float) -> Iterator[tuple[float, Item]]:
        waiting, self._waiting = self._waiting, []
        for _, item in waiting:
            self.repaired = True
            yield self._advance(self._last + gap), item

    def _advance(self, time: float) -> float:
        self._last = max(round(time, 9) + 0.0, math.nextafter(self._last, math.inf))
        return self._last


def packet_times(
    packets: Iterable[Coded], anchor: Anchor, step: float
) -> Iterator[tuple[float, Coded]]:
    """Estimate, without decoding, the times of packets that start at `anchor`."""
    offset = anchor.time - (anchor.stamp or 0.0)
    latest, order = anchor.time - step, -math.inf
    for coded in packets:
        if coded.stamp is None or coded.order == order:
            time = latest + step
        else:
            if coded.order is not None and coded.order < order:
                offset = latest + step - coded.stamp
            time = coded.stamp + offset
        latest, order = max(latest, time), order if coded.order is None else coded.order
        yield round(time, 9), coded


def true_rate(declared: float | None, stamps: list[float]) -> float | None:
    """Return the header's frame rate, unless the first timestamps contradict it."""
    gaps = [later - earlier for earlier, later in pairwise(sorted(stamps))]
    if not any(gaps):
        return declared
    mean = sum(gaps) / len(gaps)
    typical = median(gaps) or mean
    if declared and any(0.8 < gap * declared < 1.25 for gap in (mean, typical)):
        return declared
    return 1 / (mean if 0.5 < mean / typical < 2 else typical)
