"""Regions of cells, and the connected components of a mask."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, Plane, box_around, grown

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

    def part(self, chosen: Plane) -> "Region":
        """Those of its cells that are `chosen`, which has the shape of its box."""
        cells = self.cells * chosen
        inner = box_around(cv2.boundingRect(cells), MARGIN, cells.shape)
        rows, columns = (
            slice(around.start + own.start, around.start + own.stop)
            for own, around in zip(inner, self.box, strict=True)
        )
        return Region((rows, columns), cells[inner].copy())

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


def _within(inner: Box, outer: Box) -> Box:
    rows, columns = (
        slice(own.start - around.start, own.stop - around.start)
        for own, around in zip(inner, outer, strict=True)
    )
    return rows, columns
