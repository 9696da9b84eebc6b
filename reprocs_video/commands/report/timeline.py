"""Plots over the footage's time, as SVG paths that stretch to any width."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reprocs_video.commands.report.wording import timecode
from reprocs_video.results.tables import Activity

Values = NDArray[np.float64]

COLUMNS = 900  # however long the footage
_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_MAX_TICKS, _MAX_BINS = 8, 40


class Timeline:
    """Gives a value for each column. `outline` draws them."""

    def __init__(self, start: float, end: float) -> None:
        self._start, self._length = start, max(end - start, 0.1)
        self._edges = np.linspace(start, start + self._length, COLUMNS + 1)
        self.bin_seconds = self._step(_MAX_BINS)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each label, with its place in percent."""
        step = self._step(_MAX_TICKS)
        numbers = range(math.ceil(self._start / step), math.floor(self._edges[-1] / step) + 1)
        return [
            (round(100 * (n * step - self._start) / self._length, 2), timecode(n * step, step < 1))
            for n in numbers
        ]

    def peaks(self, activity: Activity) -> Values:
        """The highest foreground, so that a moment shows in hours. NaN where footage is missing."""
        shown = np.searchsorted(activity.times, self._edges[:-1], "right") - 1
        values = activity.foreground[shown.clip(0)]
        values[self.overlap(activity.gaps()) > 0.5] = np.nan
        np.fmax.at(values, self._columns(activity.times), activity.foreground)
        return values

    def touched(self, spans: Iterable[tuple[float, float]]) -> Values:
        """1 wherever a span reaches, however short it is."""
        values = np.zeros(COLUMNS)
        for span in spans:
            first, last = self._columns(span)
            values[first : last + 1] = 1
        return values

    def overlap(self, spans: ArrayLike) -> Values:
        """How many of the (start, end) go on at once, on average."""
        starts, ends = np.reshape(spans, (-1, 2)).T
        seconds = np.diff(self._time_since(starts) - self._time_since(ends))
        return (seconds * COLUMNS / self._length).round(6)

    def histogram(self, times: Sequence[float]) -> Values:
        """The count in each column's bin, but for a blank column between bins."""
        first = self._start // self.bin_seconds
        bins = (self._edges[:-1] // self.bin_seconds - first).astype(int)
        found = (np.asarray(times) // self.bin_seconds - first).astype(int).clip(0, bins[-1])
        counts = np.bincount(found, minlength=bins[-1] + 1)[bins].astype(float)
        return np.where(np.diff(bins, append=bins[-1]), 0, counts)

    def _columns(self, times: ArrayLike) -> NDArray[np.intp]:
        return (np.searchsorted(self._edges, times, "right") - 1).clip(0, COLUMNS - 1)

    def _time_since(self, moments: Values) -> Values:
        """At each edge, the sum of the time that has passed since each of the moments."""
        moments, edges = np.sort(moments) - self._start, self._edges - self._start
        passed = np.searchsorted(moments, edges)
        return np.asarray(passed * edges - np.append(0, moments.cumsum())[passed])

    def _step(self, most: int) -> float:
        least = self._length / most
        return next((s for s in _STEPS if s >= least), 10800 * math.ceil(least / 10800))


def outline(values: Values, top: float = 1.0, floor: float = 0.0) -> str:
    """The area under `values` in a box of `COLUMNS` by 100, at least `floor` high but for NaN."""
    heights = np.nan_to_num(np.maximum(100 * values / top, floor)).round(1)
    steps = (f"V{100 - height:.4g}h{len(list(run))}" for height, run in groupby(heights))
    return f"M0 100{''.join(steps)}V100Z"
