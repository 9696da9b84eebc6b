"""Redraws the support's edges at the input's size, and measures each object."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.detail import FLAT
from reprocs_video.engine.grid import Grid, Plane, box_around, square
from reprocs_video.engine.scene import Finding
from reprocs_video.frame import Bytes, Frame
from reprocs_video.separation import Blob

EDGE_SHARE = 0.4  # of an object's contrast nearby, at which a pixel is on its edge
LEAST_EDGE, MOST_EDGE = 6.0, 30.0  # grey levels: the bounds of that level
SAY = 0.6  # of a pixel's own difference, against the cells' mask, whose say is 1

F = np.float32


def outline(
    frame: Frame,
    picture: Bytes,
    finding: Finding,
    detail: Plane,
    grid: Grid,
    region: Plane | None,
    min_size: int,
) -> tuple[Bytes, tuple[Blob, ...]]:
    """Return the mask at full size, and its objects. Only the cells on an edge cost much."""
    mask = np.zeros(frame.y.shape, np.uint8)
    rectangle = cv2.boundingRect(finding.mask)
    if not rectangle[2]:
        return mask, ()
    box = box_around(rectangle, 2, finding.mask.shape)
    cells = np.ascontiguousarray(finding.mask[box])
    count, labels = cv2.connectedComponents(cells, ltype=cv2.CV_32S)
    labels = cv2.dilate(labels.astype(F), square(3))
    inner = cv2.erode(cells, square(3))
    sums = np.zeros((count, 4), np.int64)
    bounds = np.full((count, 4), np.iinfo(np.int32).min, np.int64)
    top, left = box[0].start, box[1].start
    _draw(
        *map(_any_layout, frame.planes), detail, picture, finding.prediction, finding.mask, finding.moving,
        labels, inner, top, left, grid.factor, _EVERYWHERE if region is None else region,
        mask, sums, bounds,
    )  # fmt: skip
    blobs = []
    for label in np.flatnonzero(sums[:, 0]):
        area, sum_x, sum_y, moving = sums[label].tolist()
        x, y, right, bottom = (bounds[label] * (-1, -1, 1, 1)).tolist()
        if area >= min_size:
            size = right - x + 1, bottom - y + 1
            blobs.append(Blob(x, y, *size, sum_x / area, sum_y / area, area, 2 * moving > area))
        else:
            rows, columns = np.ogrid[y : bottom + 1, x : right + 1]
            own = labels[rows // grid.factor - top, columns // grid.factor - left] == label
            mask[y : bottom + 1, x : right + 1][own] = 0
    return mask, tuple(blobs)


_EVERYWHERE = np.zeros((0, 0), bool)


def _any_layout(plane: Bytes) -> Bytes:
    """Give every plane one array type, so that the kernel is compiled once."""
    view = np.lib.stride_tricks.as_strided(
        plane, (*plane.shape, 2), (*plane.strides, 0), writeable=False
    )
    return view


@kernel
def _draw(
    luma: Bytes, u: Bytes, v: Bytes, detail: Bytes, picture: Bytes, prediction: Bytes,
    support: Bytes, moving: Bytes, labels: Plane, inner: Bytes, top: int, left: int, factor: int,
    region: Plane, mask: Bytes, sums: Plane, bounds: Plane,
) -> None:  # fmt: skip
    height, width = mask.shape
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            label = int(labels[row, column])
            if label == 0:
                continue
            cell_y, cell_x = top + row, left + column
            on_edge = inner[row, column] == 0
            level = _edge_level(picture, prediction, support, cell_y, cell_x) if on_edge else F(0)
            for y in range(cell_y * factor, min((cell_y + 1) * factor, height)):
                for x in range(cell_x * factor, min((cell_x + 1) * factor, width)):
                    if region.size and not region[y, x]:
                        continue
                    if on_edge:
                        at_y, at_x = (
                            F(y + 0.5) / F(factor) - F(0.5),
                            F(x + 0.5) / F(factor) - F(0.5),
                        )
                        belief = _between(support, at_y, at_x) / F(255)
                        if level > 0:
                            expected = (
                                _between(prediction[0], at_y, at_x) + F(detail[y, x]) - F(FLAT)
                            )
                            apart = abs(F(luma[y, x, 0]) - expected)
                            apart += abs(F(u[y // 2, x // 2, 0]) - F(prediction[1, cell_y, cell_x]))
                            apart += abs(F(v[y // 2, x // 2, 0]) - F(prediction[2, cell_y, cell_x]))
                            belief += F(SAY) * min(
                                max(F(2) * (apart / level - F(1)), F(-2)), F(0.8)
                            )
                        if belief <= F(0.5):
                            continue
                    mask[y, x] = 255
                    sums[label, 0] += 1
                    sums[label, 1] += x
                    sums[label, 2] += y
                    sums[label, 3] += moving[cell_y, cell_x] != 0
                    bounds[label, 0] = max(bounds[label, 0], -x)
                    bounds[label, 1] = max(bounds[label, 1], -y)
                    bounds[label, 2] = max(bounds[label, 2], x)
                    bounds[label, 3] = max(bounds[label, 3], y)


@kernel
def _edge_level(picture: Bytes, prediction: Bytes, support: Bytes, row: int, column: int) -> float:
    """The difference at which a pixel near this cell is in the object; 0 if none would tell."""
    contrast = F(0)
    for y in range(max(row - 1, 0), min(row + 2, support.shape[0])):
        for x in range(max(column - 1, 0), min(column + 2, support.shape[1])):
            apart = F(0)
            for c in range(3):
                apart += abs(F(picture[c, y, x]) - F(prediction[c, y, x]))
            contrast = max(contrast, apart)
    return min(max(F(EDGE_SHARE) * contrast, F(LEAST_EDGE)), F(MOST_EDGE))


@kernel
def _between(cells: Bytes, y: float, x: float) -> float:
    """Interpolate as `Grid.enlarge` does."""
    y, x = max(y, F(0)), max(x, F(0))
    top, left = int(y), int(x)
    bottom, right = min(top + 1, cells.shape[0] - 1), min(left + 1, cells.shape[1] - 1)
    down, across = y - F(top), x - F(left)
    upper = F(cells[top, left]) * (F(1) - across) + F(cells[top, right]) * across
    lower = F(cells[bottom, left]) * (F(1) - across) + F(cells[bottom, right]) * across
    return upper + down * (lower - upper)
