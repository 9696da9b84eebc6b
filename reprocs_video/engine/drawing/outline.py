"""Redraws the support's edges at the input's size, and measures each object."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.drawing.cutout import Cutout
from reprocs_video.engine.drawing.detail import sharpened
from reprocs_video.engine.grid import Plane, grown, square
from reprocs_video.engine.stages.components import Region
from reprocs_video.frame import Bytes, Floats
from reprocs_video.separation import Blob

EDGE_SHARE = 0.5  # of an object's contrast nearby, at which a pixel is on its edge
MIN_EDGE, MAX_EDGE = 10.0, 100.0  # grey levels: the bounds of that level
BAND = 2  # cells inside the edge that are judged again
SAY = 1.2  # of a pixel's own difference, against the cells' mask, whose say is 1
MAX_SAY = 0.48  # for joining an object: too little to reach where no cell of it is near

F = np.float32


def outline(
    cutout: Cutout, identities: dict[int, int], region: Plane | None, min_size: int
) -> tuple[Bytes, tuple[Blob, ...]]:
    """The mask of the tracks in `identities`, and their blobs. Work grows with their area."""
    mask = np.zeros(cutout.frame.y.shape, np.uint8)
    blobs = []
    for patch in cutout.patches:
        pixels = cutout.grid.pixels_of(patch.region.box)
        if patch.track not in identities or not mask[pixels].size:  # or a tiny picture's padding
            continue
        drawn = _redrawn(patch.region, cutout)
        if region is not None:
            drawn *= region[pixels]
        top, left = pixels[0].start, pixels[1].start
        area, sum_x, sum_y = _measure_new(drawn, mask, top, left)
        if area >= max(min_size, 1):
            mask[pixels] |= drawn
            x, y, width, height = cv2.boundingRect(drawn)
            centre = left + sum_x / area, top + sum_y / area
            blobs.append(
                Blob(
                    left + x,
                    top + y,
                    width,
                    height,
                    *centre,
                    area,
                    patch.moving,
                    identities[patch.track],
                )
            )
    return mask, tuple(blobs)


def _redrawn(region: Region, cutout: Cutout) -> Bytes:
    """Each pixel near the edge is in the object if it has half of the object's contrast there."""
    (box, cells), frame, grid = region, cutout.frame, cutout.grid
    if grid.factor == 1:
        return cells[: frame.y[box].shape[0], : frame.y[box].shape[1]].copy()
    pixels, half = grid.pixels_of(box), grid.pixels_of(box, chroma=True)
    picture, prediction = cutout.picture[:, *box].copy(), cutout.background[:, *box].copy()
    on_edge = cv2.absdiff(grown(cells, 1), cv2.erode(cells, square(2 * BAND + 1)))
    belief = np.ascontiguousarray(grid.enlarge_box(cells, box))
    expected = sharpened(grid.enlarge_box(prediction[0], box), cutout.detail[pixels])
    _decide_edges(
        belief, on_edge, picture, prediction, expected,
        frame.y[pixels].copy(), frame.u[half].copy(), frame.v[half].copy(),
        grid.factor, pixels[0].start % 2, pixels[1].start % 2,
    )  # fmt: skip
    return belief


@kernel
def _decide_edges(
    belief: Bytes,
    on_edge: Bytes,
    picture: Bytes,
    prediction: Bytes,
    expected: Bytes,
    luma: Bytes,
    u: Bytes,
    v: Bytes,
    factor: int,
    odd_row: int,
    odd_column: int,
) -> None:
    height, width = belief.shape
    contrast = _contrast_nearby(picture, prediction)
    for row in range(on_edge.shape[0]):
        for column in range(on_edge.shape[1]):
            if on_edge[row, column] == 0:
                continue
            level = min(max(F(EDGE_SHARE) * contrast[row, column], F(MIN_EDGE)), F(MAX_EDGE))
            expected_u, expected_v = F(prediction[1, row, column]), F(prediction[2, row, column])
            for y in range(row * factor, min((row + 1) * factor, height)):
                for x in range(column * factor, min((column + 1) * factor, width)):
                    half = (y + odd_row) >> 1, (x + odd_column) >> 1
                    apart = abs(F(luma[y, x]) - F(expected[y, x]))
                    apart += abs(F(u[half]) - expected_u) + abs(F(v[half]) - expected_v)
                    say = min(F(SAY) * (apart / level - F(1)), F(MAX_SAY))
                    belief[y, x] = 255 if F(belief[y, x]) / F(255) + say > F(0.5) else 0


@kernel
def _contrast_nearby(picture: Bytes, prediction: Bytes) -> Floats:
    """The largest difference within `BAND` cells of each cell."""
    height, width = picture.shape[1:]
    size, margin = height * width, BAND * (width + 1)
    planes = np.zeros((3, size + 2 * margin), np.float32)
    apart, widest, largest = planes[0], planes[1], planes[2]
    inner = apart[margin:]
    for c in range(3):
        seen, lit = picture[c].reshape(-1), prediction[c].reshape(-1)
        for i in range(size):
            inner[i] += abs(F(seen[i]) - F(lit[i]))
    for step in range(2 * BAND + 1):
        beside = apart[step:]
        for i in range(size + 2 * BAND * width):
            widest[i] = max(widest[i], beside[i])
    for step in range(2 * BAND + 1):
        below = widest[step * width :]
        for i in range(size):
            largest[i] = max(largest[i], below[i])
    return largest[:size].reshape(height, width)


@kernel
def _measure_new(drawn: Bytes, mask: Bytes, top: int, left: int) -> tuple[int, int, int]:
    """Take from `drawn` what `mask` has already, and return its area and its sums of x and y."""
    area = sum_x = sum_y = 0
    for y in range(drawn.shape[0]):
        row, taken, count = drawn[y], mask[top + y, left:], 0
        for x in range(row.size):
            row[x] &= ~taken[x]
            count += row[x] & 1
            sum_x += x * (row[x] & 1)
        area, sum_y = area + count, sum_y + y * count
    return area, sum_x, sum_y
