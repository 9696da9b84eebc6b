"""Regions of cells, and the connected components of a mask."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Box, Plane, box_around, box_from, grown, shrunk

MARGIN = 3  # cells around an object that teach the scene nothing
MAX_HOLES = 0.1  # share of an object that may be filled in


class Region(NamedTuple):
    box: Box
    """With a margin."""
    cells: Plane
    """255 on the region, in the shape of its box."""

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of its cells."""
        (rows, columns), (x, y, width, height) = self.box, cv2.boundingRect(self.cells)
        return columns.start + x, rows.start + y, columns.start + x + width, rows.start + y + height

    @property
    def centre(self) -> complex:
        """Of its cells, as x + iy."""
        (rows, columns), moments = self.box, cv2.moments(self.cells)
        inside = complex(moments["m10"], moments["m01"]) / moments["m00"]
        return complex(columns.start, rows.start) + inside

    def part(self, chosen: Plane) -> "Region":
        """Those of its cells that are `chosen`, which has the shape of its box."""
        cells = self.cells * chosen
        inner = box_around(cv2.boundingRect(cells), MARGIN, cells.shape)
        return Region(box_from(inner, self.box), cells[inner].copy())

    def joined(self, other: "Region") -> "Region":
        rows, columns = (
            slice(min(a.start, b.start), max(a.stop, b.stop))
            for a, b in zip(self.box, other.box, strict=True)
        )
        cells = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
        for region in (self, other):
            cells[_within(region.box, (rows, columns))] |= region.cells
        return Region((rows, columns), cells)


def regions(mask: Plane) -> Iterator[Region]:
    """Each connected part of `mask`, with small holes filled."""
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        rows, columns = box = box_around(cv2.boundingRect(contour), MARGIN, mask.shape)
        filled = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
        cv2.drawContours(
            filled, [contour], 0, 255, cv2.FILLED, offset=(-columns.start, -rows.start)
        )
        marked = cv2.bitwise_and(filled, mask[box])
        is_solid = cv2.countNonZero(marked) >= (1 - MAX_HOLES) * cv2.countNonZero(filled)
        yield Region(box, filled if is_solid else marked)


def mask_of(parts: Iterable[Region], shape: tuple[int, ...], margin: int = 0) -> Plane:
    mask = np.zeros(shape, np.uint8)
    for box, cells in parts:
        mask[box] |= cells
    return grown(mask, margin) if margin else mask


def attached(cover: Plane, others: Plane) -> Plane:
    """`cover`, with the parts of `others` that touch it. Half the size is enough to trace them."""
    if not cv2.hasNonZero(cover):
        return cover
    reached = grown(_flooded(shrunk(cover, 2), shrunk(others, 2)), 1)
    height, width = cover.shape
    larger = cv2.resize(reached, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    return cover | others & larger[:height, :width]


@kernel
def _flooded(seeds: Plane, others: Plane) -> Plane:
    """255 on `seeds`, and on the cells of more than 127 in `others` that are connected to them."""
    height, width = seeds.shape
    reached, waiting, count = np.zeros_like(seeds), np.empty((seeds.size, 2), np.int32), 0
    for y in range(height):
        for x in range(width):
            if seeds[y, x]:
                reached[y, x], waiting[count, 0], waiting[count, 1] = 255, y, x
                count += 1
    while count:
        count -= 1
        row, column = waiting[count, 0], waiting[count, 1]
        for y in range(max(row - 1, 0), min(row + 2, height)):
            for x in range(max(column - 1, 0), min(column + 2, width)):
                if not reached[y, x] and others[y, x] > 127:
                    reached[y, x], waiting[count, 0], waiting[count, 1] = 255, y, x
                    count += 1
    return reached


def _within(inner: Box, outer: Box) -> Box:
    rows, columns = (
        slice(own.start - around.start, own.stop - around.start)
        for own, around in zip(inner, outer, strict=True)
    )
    return rows, columns
