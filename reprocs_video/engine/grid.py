"""The reduced size that the engine works at.

A *picture* in the engine is (3, h, w): Y, U and V, all at that size. A *cell* is one of its pixels.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from math import ceil
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.compiling import kernel
from reprocs_video.frame import Bytes, Frame

Plane = NDArray[Any]
Box = tuple[slice, slice]

MIN_SIDE = 16  # cells: smaller pictures are padded, so that every filter fits


@dataclass(frozen=True)
class Grid:
    """Cells of `factor` x `factor` pixels, which cover a frame of `size` (width, height)."""

    size: tuple[int, int]
    factor: int

    @classmethod
    def within(cls, size: tuple[int, int], longest_side: int) -> "Grid":
        return cls(size, ceil(max(size) / longest_side))

    @cached_property
    def shape(self) -> tuple[int, int]:
        width, height = (max(ceil(side / self.factor), MIN_SIDE) for side in self.size)
        return height, width

    def reduce(self, frame: Frame) -> Bytes:
        picture = np.empty((3, *self.shape), np.uint8)
        picture[0] = self.reduce_luma(frame.y)
        for plane, chroma in zip(picture[1:], (frame.u, frame.v), strict=True):
            chroma = _padded(chroma, *((side * self.factor + 1) // 2 for side in self.shape))
            if self.factor % 2 == 0:
                plane[:] = shrunk(chroma, self.factor // 2)
            elif self.factor == 1:
                cv2.pyrUp(chroma, plane, self.shape[::-1])
            else:
                cv2.resize(chroma, self.shape[::-1], plane)
        return picture

    def reduce_luma(self, luma: Plane) -> Plane:
        return shrunk(_padded(luma, *(side * self.factor for side in self.shape)), self.factor)

    def enlarge(self, cells: Plane, chroma: bool = False) -> Plane:
        """Scale cells to the size of the frame's luma, or of its chroma."""
        return self.enlarge_box(cells, whole(cells), chroma)

    def enlarge_box(self, cells: Plane, box: Box, chroma: bool = False) -> Plane:
        """The same for the cells of one box."""
        rows, columns = self.pixels_of(box, chroma)
        larger = enlarged(cells, self.factor, chroma)
        return larger[: rows.stop - rows.start, : columns.stop - columns.start]

    def pixels_of(self, box: Box, chroma: bool = False) -> Box:
        """The pixels under a box of cells. For chroma the box must start at even cells."""
        (rows, columns), (width, height), factor = box, self.size, self.factor
        top, bottom = rows.start * factor, min(rows.stop * factor, height)
        left, right = columns.start * factor, min(columns.stop * factor, width)
        if chroma:
            return slice(top // 2, (bottom + 1) // 2), slice(left // 2, (right + 1) // 2)
        return slice(top, bottom), slice(left, right)


def enlarged(cells: Plane, factor: int, chroma: bool = False) -> Plane:
    if factor == (2 if chroma else 1):
        return cells.copy()
    if chroma and factor % 2:
        cells = _padded(cells, *(side + side % 2 for side in cells.shape))
    height, width = (side * factor // (2 if chroma else 1) for side in cells.shape)
    return cv2.resize(cells, (width, height))


def whole(plane: Plane) -> Box:
    return slice(0, plane.shape[0]), slice(0, plane.shape[1])


def box_around(rectangle: Any, margin: int, shape: tuple[int, ...]) -> Box:
    """Widen OpenCV's (x, y, width, height), within a plane of `shape`."""
    x, y, width, height = rectangle
    return (
        slice(max(y - margin, 0), min(y + height + margin, shape[0])),
        slice(max(x - margin, 0), min(x + width + margin, shape[1])),
    )


def box_from(inner: Box, outer: Box) -> Box:
    """The place in the whole plane of a box that is given within `outer`."""
    rows, columns = (
        slice(around.start + own.start, around.start + own.stop)
        for own, around in zip(inner, outer, strict=True)
    )
    return rows, columns


def as_bytes(picture: Plane) -> Bytes:
    """Rounded, and clipped to their range."""
    rows = picture.reshape(-1, picture.shape[-1])
    levels = cv2.addWeighted(rows, 1, rows, 0, 0, dtype=cv2.CV_8U)
    return np.asarray(levels, np.uint8).reshape(picture.shape)


def flat(planes: Plane) -> Plane:
    """A view with each plane as one row."""
    return planes.reshape(*planes.shape[:-2], planes.shape[-2] * planes.shape[-1])


@cache
def square(side: int) -> Bytes:
    return np.ones((side, side), np.uint8)


def _padded(plane: Plane, height: int, width: int) -> Plane:
    below, beside = height - plane.shape[0], width - plane.shape[1]
    if not (below or beside):
        return plane
    return cv2.copyMakeBorder(plane, 0, below, 0, beside, cv2.BORDER_REPLICATE)


def shrunk(plane: Plane, factor: int) -> Plane:
    """The mean of each square of `factor`. Those at the edge are filled with its values.

    Unless `factor` is a power of 2, `plane` must hold bytes.
    """
    height, width = plane.shape
    plane = _padded(plane, height + -height % factor, width + -width % factor)
    while factor % 2 == 0:  # OpenCV halves several times faster than it does anything else
        size = plane.shape[1] // 2, plane.shape[0] // 2
        plane, factor = cv2.resize(plane, size, interpolation=cv2.INTER_AREA), factor // 2
    return plane if factor == 1 else _means(np.ascontiguousarray(plane), factor)


@kernel
def _means(plane: Bytes, factor: int) -> Bytes:
    means = np.empty((len(plane) // factor, plane.shape[1] // factor), np.uint8)
    sums, share = np.empty(plane.shape[1], np.uint32), np.float32(1 / factor**2)
    for row in range(len(means)):
        sums[:] = 0
        for y in range(row * factor, (row + 1) * factor):
            line = plane[y]
            for x in range(sums.size):
                sums[x] += line[x]
        for column in range(plane.shape[1] // factor):
            total = 0
            for x in range(factor):
                total += sums[np.uint64(column * factor + x)]
            means[row, column] = np.int32(np.float32(total) * share + np.float32(0.5))
    return means


def above(plane: Plane, level: float) -> Bytes:
    """255 where `plane` exceeds `level`."""
    return np.negative((plane > level).view(np.uint8))


def grown(plane: Plane, cells: int) -> Plane:
    """Dilated by so many cells on each side."""
    return cv2.dilate(plane, square(2 * cells + 1))
