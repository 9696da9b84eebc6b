"""Redraws the support's edges at the input's size, and measures each object."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.detail import FLAT
from reprocs_video.engine.finding import Finding
from reprocs_video.engine.grid import Box, Grid, Plane, box_around, square
from reprocs_video.frame import Bytes, Frame
from reprocs_video.separation import Blob

EDGE_SHARE = 0.5  # of an object's contrast nearby, at which a pixel is on its edge
LEAST_EDGE, MOST_EDGE = 10.0, 60.0  # grey levels: the bounds of that level
BAND = 2  # cells inside the edge that are judged again
SAY = 1.2  # of a pixel's own difference, against the cells' mask, whose say is 1
MOST_SAY = 0.48  # for joining an object: too little to reach where no cell of it is near

F = np.float32


def outline(
    frame: Frame, finding: Finding, detail: Plane, grid: Grid, region: Plane | None, min_size: int
) -> tuple[Bytes, tuple[Blob, ...]]:
    """Return the mask at full size, and its objects. The work is in proportion to their area."""
    mask = np.zeros(frame.y.shape, np.uint8)
    blobs = []
    for contour in cv2.findContours(finding.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        rows, columns = box_around(cv2.boundingRect(contour), 1, finding.mask.shape)
        cells = np.zeros_like(finding.mask[rows, columns])
        cv2.drawContours(cells, [contour], 0, 255, -1, offset=(-columns.start, -rows.start))
        cells &= finding.mask[rows, columns]
        pixels = grid.pixels_of((rows, columns))
        if not mask[pixels].size:
            continue
        patch = _redrawn(cells, (rows, columns), frame, finding, detail, grid)
        patch &= ~mask[pixels]
        if region is not None:
            patch *= region[pixels]
        moments = cv2.moments(patch, binaryImage=True)
        if moments["m00"] >= max(min_size, 1):
            mask[pixels] |= patch
            moving = cv2.hasNonZero(cells & finding.moving[rows, columns])
            blobs.append(_blob(patch, moments, pixels, moving))
    return mask, tuple(blobs)


def _blob(patch: Plane, moments: dict[str, float], pixels: Box, moving: bool) -> Blob:
    top, left = (span.start for span in pixels)
    x, y, width, height = cv2.boundingRect(patch)
    area = moments["m00"]
    centre = left + moments["m10"] / area, top + moments["m01"] / area
    return Blob(left + x, top + y, width, height, *centre, round(area), moving)


def _redrawn(
    cells: Plane, box: Box, frame: Frame, finding: Finding, detail: Plane, grid: Grid
) -> Bytes:
    """Each pixel near the edge is in the object if it has half of the object's contrast there."""
    pixels, half = grid.pixels_of(box), grid.pixels_of(box, chroma=True)
    prediction = np.ascontiguousarray(finding.prediction[:, *box])
    y, u, v = map(cv2.absdiff, finding.picture[:, *box], prediction)
    contrast = cv2.dilate(cv2.add(y, cv2.add(u, v)), square(2 * BAND + 1))
    on_edge = cv2.dilate(cells, square(3)) ^ cv2.erode(cells, square(2 * BAND + 1))
    luma = frame.y[pixels].copy()
    belief, expected = (
        np.ascontiguousarray(grid.enlarge_box(plane, box)) for plane in (cells, prediction[0])
    )
    if grid.factor > 1:
        expected = cv2.addWeighted(expected, 1, detail[pixels], 1, -FLAT)
    _decide_edges(
        belief, on_edge, contrast, luma, expected, frame.u[half].copy(), frame.v[half].copy(),
        prediction, grid.factor, pixels[0].start % 2, pixels[1].start % 2,
    )  # fmt: skip
    return belief


@kernel
def _decide_edges(
    belief: Bytes,
    on_edge: Bytes,
    contrast: Bytes,
    luma: Bytes,
    expected: Bytes,
    u: Bytes,
    v: Bytes,
    prediction: Bytes,
    factor: int,
    odd_row: int,
    odd_column: int,
) -> None:
    height, width = belief.shape
    for row in range(on_edge.shape[0]):
        for column in range(on_edge.shape[1]):
            if on_edge[row, column] == 0:
                continue
            level = min(max(F(EDGE_SHARE) * F(contrast[row, column]), F(LEAST_EDGE)), F(MOST_EDGE))
            expected_u, expected_v = F(prediction[1, row, column]), F(prediction[2, row, column])
            for y in range(row * factor, min((row + 1) * factor, height)):
                for x in range(column * factor, min((column + 1) * factor, width)):
                    half = (y + odd_row) // 2, (x + odd_column) // 2
                    apart = abs(F(luma[y, x]) - F(expected[y, x]))
                    apart += abs(F(u[half]) - expected_u) + abs(F(v[half]) - expected_v)
                    say = min(F(SAY) * (apart / level - F(1)), F(MOST_SAY))
                    belief[y, x] = 255 if F(belief[y, x]) / F(255) + say > F(0.5) else 0
