"""Marks the cells that may belong to objects: smooth, threshold, drop specks and close gaps.

One kernel does it all, on a padded flat copy, since a dozen OpenCV calls cost five times as much.
"""

from typing import NamedTuple

import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.evidence import STEPS
from reprocs_video.engine.grid import Plane

LOW, HIGH = 3.4, 6.0  # ω, in noise units: to belong to an object, and to vouch for one
CERTAIN = 9.0  # noise units at which a speck is kept, however small
SCORE_CAP = 8.0  # noise units: capped before smoothing, so that bold objects don't spread
STRONG, SURE = 1, 2  # bits of `Marks.grades`, for over `HIGH` and over `CERTAIN`

_PAD = 7  # cells: the reach of all the filters together


class Marks(NamedTuple):
    above: Plane
    """255 on every cell over the low threshold."""
    joined: Plane
    """The same after a 5 x 5 vote and a 5 x 5 closing."""
    grades: Plane


def mark_cells(score: Plane, sensitivity: float) -> Marks:
    unit = STEPS / sensitivity
    cap, certain = min(round(SCORE_CAP * unit), 255), min(round(CERTAIN * unit), 254)
    low, high = (round(9 * min(level * unit, 254)) for level in (LOW, HIGH))
    return Marks(*_mark(score, cap, low, high, certain))


@kernel
def _mark(score: Plane, cap: int, low: int, high: int, certain: int) -> tuple[Plane, Plane, Plane]:
    """Each filter writes at its window's top left, so later planes are read further back."""
    height, width = score.shape
    stride = width + 2 * _PAD
    diagonal = stride + 1
    padded = _padded(score)
    above, grades = _graded(padded, stride, cap, low, high, certain)
    joined, spare = np.empty_like(above), np.empty_like(above)
    _sum_of_five(above, 1, spare)
    _sum_of_five(spare, stride, joined)
    centre = grades[2 * diagonal :]
    for i in range(centre.size):
        joined[i] = (joined[i] > 12) | (centre[i] >= SURE)
    for least in (1, 25):  # a dilation, then an erosion
        _sum_of_five(joined, 1, spare)
        _sum_of_five(spare, stride, joined)
        for i in range(joined.size):
            joined[i] = joined[i] >= np.uint8(least)
    return (
        _cropped(above[(_PAD - 1) * diagonal :], stride, height, width, 255),
        _cropped(joined, stride, height, width, 255),
        _cropped(grades[(_PAD - 1) * diagonal :], stride, height, width, 1),
    )


@kernel
def _padded(plane: Plane) -> Plane:
    height, width = plane.shape
    padded = np.empty((height + 2 * _PAD, width + 2 * _PAD), np.uint8)
    for y in range(len(padded)):
        row, inner = plane[min(max(y - _PAD, 0), height - 1)], padded[y, _PAD:]
        for x in range(width):
            inner[x] = row[x]
        for x in range(_PAD):
            padded[y, x], inner[width + x] = row[0], row[width - 1]
    return padded.reshape(-1)


@kernel
def _graded(
    score: Plane, stride: int, cap: int, low: int, high: int, certain: int
) -> tuple[Plane, Plane]:
    """Threshold the 3 x 3 sums of the capped score."""
    rows = np.zeros(score.size, np.uint16)
    centre, right, most = score[1:], score[2:], np.uint8(cap)
    for i in range(right.size):
        rows[i] = np.uint16(min(score[i], most)) + min(centre[i], most) + min(right[i], most)
    above, grades = np.zeros_like(score), np.zeros_like(score)
    middle, below, own = rows[stride:], rows[2 * stride :], score[stride + 1 :]
    least, strong, sure = np.uint16(low), np.uint16(high), np.uint8(certain)
    for i in range(below.size):
        total = np.uint16(rows[i] + middle[i] + below[i])
        above[i] = total > least
        grades[i] = STRONG * (total > strong) + SURE * ((total > least) & (own[i] > sure))
    return above, grades


@kernel
def _sum_of_five(plane: Plane, step: int, sums: Plane) -> None:
    second, third = plane[step:], plane[2 * step :]
    fourth, fifth = plane[3 * step :], plane[4 * step :]
    for i in range(fifth.size):
        sums[i] = plane[i] + second[i] + third[i] + fourth[i] + fifth[i]


@kernel
def _cropped(padded: Plane, stride: int, height: int, width: int, gain: int) -> Plane:
    plane = np.empty((height, width), np.uint8)
    for y in range(height):
        row, out = padded[y * stride :], plane[y]
        for x in range(width):
            out[x] = row[x] * np.uint8(gain)
    return plane
