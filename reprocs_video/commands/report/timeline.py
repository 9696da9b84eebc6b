"""Plots over the footage's time, as SVG paths that stretch to any width."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reprocs_video.commands.report.wording import timecode
from reprocs_video.results.tables import Activity

Values = NDArray[np.float64]

COLUMNS = 900  # however long the footage
_MIN_SECONDS = 0.1  # that the axis spans
_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_LONG_STEP = 10_800  # longer steps are multiples of three hours
_MAX_TICKS, _MAX_BINS = 8, 40
_ACTIVITY_TOPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class Plot(NamedTuple):
    path: str
    top: float
    """The value at its top edge."""


class Timeline:
    """Divides the footage into `COLUMNS` equal parts, and computes a value for each."""

    def __init__(self, start: float, end: float) -> None:
        self._start, self._length = start, max(end - start, _MIN_SECONDS)
        self._edges = np.linspace(start, start + self._length, COLUMNS + 1)
        self.bin_seconds = self._step(_MAX_BINS)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The position in percent, and the text, of each label of the time axis."""
        step = self._step(_MAX_TICKS)
        numbers = range(math.ceil(self._start / step), math.floor(self._edges[-1] / step) + 1)
        return [
            (round(100 * (n * step - self._start) / self._length, 2), timecode(n * step, step < 1))
            for n in numbers
        ]

    def activity_plot(self, activity: Activity, gaps: ArrayLike) -> Plot:
        top = next(top for top in _ACTIVITY_TOPS if top >= activity.foreground.max())
        return Plot(svg_path(self.peaks(activity, gaps), top, floor=1), top)

    def peaks(self, activity: Activity, gaps: ArrayLike) -> Values:
        """Each column's highest foreground fraction, or NaN where it has no frames."""
        shown = np.searchsorted(activity.times, self._edges[:-1], "right") - 1
        values = activity.foreground[shown.clip(0)]
        values[self.overlap(gaps) > 1 / 2] = np.nan  # mostly within a gap
        np.fmax.at(values, self._columns(activity.times), activity.foreground)
        return values

    def bars(self, spans: Iterable[tuple[float, float]]) -> str:
        """Return a path that fills every column that a (start, end) span touches at all."""
        values = np.zeros(COLUMNS)
        for span in spans:
            first, last = self._columns(span)
            values[first : last + 1] = 1
        return svg_path(values)

    def overlap(self, spans: ArrayLike) -> Values:
        """The mean number of (start, end) spans that are under way in each column."""
        starts, ends = np.reshape(spans, (-1, 2)).T
        seconds = np.diff(self._time_since(starts) - self._time_since(ends))
        return (seconds * COLUMNS / self._length).round(6)

    def histogram(self, times: ArrayLike) -> Values:
        """Count the times in bins of `bin_seconds`. A blank column separates the bins."""
        first = self._start // self.bin_seconds
        bins = (self._edges[:-1] // self.bin_seconds - first).astype(int)
        found = (np.asarray(times) // self.bin_seconds - first).astype(int).clip(0, bins[-1])
        counts = np.bincount(found, minlength=bins[-1] + 1)[bins].astype(float)
        return np.where(np.diff(bins, append=bins[-1]), 0, counts)

    def _columns(self, times: ArrayLike) -> NDArray[np.intp]:
        return (np.searchsorted(self._edges, times, "right") - 1).clip(0, COLUMNS - 1)

    def _time_since(self, moments: Values) -> Values:
        """For each column's edge, sum `edge - moment` over the moments before it."""
        moments, edges = np.sort(moments) - self._start, self._edges - self._start
        passed = np.searchsorted(moments, edges)
        return np.asarray(passed * edges - np.append(0, moments.cumsum())[passed])

    def _step(self, most: int) -> float:
        """Return the shortest round duration that cuts the footage into at most `most` parts."""
        least = self._length / most
        return next((s for s in _STEPS if s >= least), _LONG_STEP * math.ceil(least / _LONG_STEP))


def svg_path(values: Values, top: float = 1.0, floor: float = 0.0) -> str:
    """Draw bars in a box of `COLUMNS` by 100. Each is at least `floor` high, but NaN has none."""
    heights = np.nan_to_num(np.maximum(100 * values / top, floor)).round(1)
    steps = (f"V{100 - height:.4g}h{len(list(run))}" for height, run in groupby(heights))
    return f"M0 100{''.join(steps)}V100Z"
