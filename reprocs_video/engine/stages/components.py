"""The connected components of the support, and what the tracker needs to know of each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Box, Plane, box_around, square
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
    area: int
    centre: complex
    """x + iy."""
    peak: float
    """Its highest logit."""
    mass: float
    """The sum of its logits."""
    changed: int
    """Cells that look different from before."""
    residual: Floats
    """(3, ...): s, in the region's box."""


def find_components(logits: Floats, fit: Fit, anchor: Floats | None) -> list[Component]:
    """`anchor` is each cell's luma residual when it last changed."""
    luma, floor = fit.residual[0], change_floor(fit)
    components = []
    for region in regions(cv2.compare(logits, 0.0, cv2.CMP_GT)):
        corner = region.box[0].start, region.box[1].start
        figures = _measure(
            region.cells, *corner, logits, luma, luma if anchor is None else anchor, floor
        )
        components.append(Component(region, *figures, fit.residual[:, *region.box].copy()))
    return components


def regions(mask: Plane) -> Iterator[Region]:
    """Each connected part of `mask`, with small holes filled."""
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        rows, columns = box = box_around(cv2.boundingRect(contour), MARGIN, mask.shape)
        filled = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
        cv2.drawContours(
            filled, [contour], 0, 255, cv2.FILLED, offset=(-columns.start, -rows.start)
        )
        marked = filled & mask[box]
        is_solid = cv2.countNonZero(marked) >= (1 - MAX_HOLES) * cv2.countNonZero(filled)
        yield Region(box, filled if is_solid else marked)


def mask_of(parts: Iterable[Region], shape: tuple[int, ...], margin: int = 0) -> Plane:
    mask = np.zeros(shape, np.uint8)
    for box, cells in parts:
        mask[box] |= cells
    return cv2.dilate(mask, square(2 * margin + 1)) if margin else mask


def change_floor(fit: Fit) -> F:
    return F(CHANGE_FLOOR + CHANGE_GRAINS * fit.grain)


@kernel
def has_changed(now: F, before: F, floor: F) -> bool:
    return abs(now - before) > floor + F(LIGHT_SHARE) * min(abs(now), abs(before))


@kernel
def _measure(
    cells: Plane, top: int, left: int, logits: Floats, luma: Floats, anchor: Floats, floor: F
) -> tuple[int, complex, float, float, int]:
    area = sum_x = sum_y = changed = 0
    peak = mass = 0.0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column]:
                y, x = top + row, left + column
                area, sum_x, sum_y = area + 1, sum_x + x, sum_y + y
                peak, mass = max(peak, logits[y, x]), mass + logits[y, x]
                changed += has_changed(luma[y, x], anchor[y, x], floor)
    return area, complex(sum_x, sum_y) / area, peak, mass, changed
