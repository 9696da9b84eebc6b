"""The connected components of the support, and what the tracker needs to know of each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Box, Plane, above, box_around, grown
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.frame import Floats

MARGIN = 3  # cells around an object that teach the scene nothing
MAX_HOLES = 0.1  # share of an object that may be filled in
CHANGE_FLOOR, CHANGE_GRAINS = 8.0, 5.0  # a cell has changed by so many grey levels and grains,
LIGHT_SHARE = 0.2  # plus this share of its contrast, which the light alone may alter

F = np.float32


class Region(NamedTuple):
    box: Box
    """With a margin."""
    cells: Plane
    """255 on the region, in the shape of its box."""


class Component(NamedTuple):
    region: Region
    residual: Floats
    """(3, ...): s, in the region's box."""
    is_at_edge: bool
    area: int
    centre: complex
    """x + iy."""
    spread: float
    """The mean of |z|², where z is a cell less the centre."""
    axis: complex
    """The mean of z². With the spread, it gives the ellipse of the same moments."""
    peak: float
    """Its highest logit."""
    mass: float
    """The sum of its logits."""
    changed: int
    """Cells that look different from before."""


class Evidence(NamedTuple):
    """All that components are measured on."""

    logits: Floats
    fit: Fit
    anchor: Floats | None = None
    """Each cell's luma residual when it last changed."""

    def components(self) -> list[Component]:
        return [self.measure(region) for region in regions(above(self.logits, 0))]

    def measure(self, region: Region) -> Component:
        ((rows, columns), cells), fit = region, self.fit
        luma, (height, width) = fit.residual[0], self.logits.shape
        anchor = luma if self.anchor is None else self.anchor
        is_at_edge = 0 in (rows.start, columns.start, height - rows.stop, width - columns.stop)
        planes = self.logits, luma, anchor
        figures = _measure(cells, rows.start, columns.start, *planes, change_floor(fit))
        return Component(region, fit.residual[:, rows, columns].copy(), is_at_edge, *figures)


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


def change_floor(fit: Fit) -> F:
    return F(CHANGE_FLOOR + CHANGE_GRAINS * fit.grain)


@kernel
def has_changed(now: F, before: F, floor: F) -> np.bool_:
    return abs(now - before) > floor + F(LIGHT_SHARE) * min(abs(now), abs(before))


@kernel
def _measure(
    cells: Plane, top: int, left: int, logits: Floats, luma: Floats, anchor: Floats, floor: F
) -> tuple[int, complex, float, complex, float, float, int]:
    area = changed = 0
    peak = mass = spread = 0.0
    centre = axis = 0j
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column]:
                y, x, z = top + row, left + column, complex(column, row)
                area, centre, axis = area + 1, centre + z, axis + z * z
                spread += row * row + column * column
                peak, mass = max(peak, logits[y, x]), mass + logits[y, x]
                changed += has_changed(luma[y, x], anchor[y, x], floor)
    centre /= area
    spread = spread / area - abs(centre) ** 2 + 1 / 6  # a cell is a square, and not a point
    return area, centre + complex(left, top), spread, axis / area - centre**2, peak, mass, changed
