"""How each pixel differs between samples that lie a little apart in time."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.samples import Samples
from reprocs_video.frame import Floats

Window = tuple[slice, slice]
Mask = NDArray[np.bool_]
Shorts = NDArray[np.int16]

LEVELS = (6, 12, 24, 48, 96)  # sizes of change, in grey levels; each is twice the one before
_MIN_STRETCHES, _MAX_STRETCHES, _PAIRS_PER_STRETCH = 3, 8, 16
_TICK = 1.0  # seconds; the least gap within a pair, so that a clock has moved on
_MAX_LAG = 12  # samples; more would mostly measure the daylight
_SCENE_CUT = 48  # a pair in which half the picture changes this much spans a cut or a dropout
HIGH = 97  # the percentile that stands in for a maximum, since it ignores outliers
_LARGE = 0.4  # of the largest changes
_SAMPLED_PAIRS = 32
_QUIET = 0.05  # a stretch in which a smaller share of pairs changes counts as quiet
_SAME_PATTERN = 0.9  # squared correlation


@dataclass(frozen=True, eq=False)
class Changes:
    samples: Samples
    pairs: NDArray[np.intp]
    """(count, 2): indices of an earlier and a later sample, in the order of the earlier."""
    rates: Floats
    """(levels, height, width): the share of pairs that differ by more than each of `LEVELS`."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.rates.shape[1], self.rates.shape[2]

    def windows(self, window: Window, pairs: NDArray[np.intp]) -> tuple[Shorts, Shorts]:
        """Return the window before and after, for the pairs with these indices."""
        before, after = self.samples.pictures[self.pairs[pairs].T, *window].astype(np.int16)
        return before, after


def _are_large(sizes: Reals) -> Mask:
    """Mark the pairs that did change. Many pairs find a lamp in the same state twice."""
    return sizes >= _LARGE * np.percentile(sizes, HIGH)


def keeps_changing(sizes: Reals) -> bool:
    """Whether large changes occur in all stretches of the video, or all but one."""
    count = np.clip(len(sizes) // _PAIRS_PER_STRETCH, _MIN_STRETCHES, _MAX_STRETCHES)
    return sum(part.mean() < _QUIET for part in np.array_split(_are_large(sizes), count)) <= 1


def has_one_pattern(differences: Shorts) -> bool:
    """Whether most of the differences are multiples of one picture, as a lamp's are."""
    rows = differences.reshape(len(differences), -1).astype(np.float32)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return bool(np.median(np.square(rows @ rows.T), axis=1).max() > _SAME_PATTERN)


def largest_channel(values: Shorts) -> Shorts:
    """Return the largest magnitude among Y, U and V, which are the last axis."""
    y, u, v = np.moveaxis(np.abs(values), -1, 0)
    return np.maximum(y, np.maximum(u, v))


def sample_of_large(sizes: Reals) -> NDArray[np.intp]:
    """The indices of a few large changes, from all over the video."""
    large = np.flatnonzero(_are_large(sizes))
    return large[:: len(large) // _SAMPLED_PAIRS + 1]


def measure_changes(samples: Samples) -> Changes:
    counts = np.zeros((len(LEVELS), *samples.pictures.shape[1:3]), np.float32)
    pairs = []
    for earlier, later in _pair_up(samples.times):
        y, u, v = cv2.split(cv2.absdiff(samples.pictures[earlier], samples.pictures[later]))
        size = np.maximum(y, np.maximum(u, v))
        if (size > _SCENE_CUT).mean() > 0.5:
            continue
        pairs.append((earlier, later))
        counts += size > np.array(LEVELS, np.uint8)[:, None, None]
    counts /= max(len(pairs), 1)
    return Changes(samples, np.array(pairs, np.intp).reshape(-1, 2), counts)


def _pair_up(times: Reals) -> NDArray[np.intp]:
    """Give each sample a later partner. A fixed lag would miss a blink of that period."""
    gap = min(_TICK, (times[-1] - times[0]) / 4)
    most_lag = min(_MAX_LAG, len(times) // 4 + 1)
    lags = np.random.default_rng(0).integers(most_lag, size=len(times))
    later = np.searchsorted(times, times + gap) + lags
    return np.column_stack([np.arange(len(times)), later])[later < len(times)]
