"""From scores to the support T: whole objects, and the cover that adds their shadows."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.evidence import STEPS
from reprocs_video.engine.grid import Box, Plane, box_around, square

LOW, HIGH = 3.4, 6.0  # ω, in noise units: to belong to an object, and to vouch for one
CERTAIN = 9.0  # noise units at which a speck is kept, however small
STRONG_SHARE = 0.1  # of an object's cells, that must be over `HIGH`
LEAST_AREA = 20  # cells, for an object without certain ones
LEAST_CERTAIN = 3  # certain cells that vouch for a smaller object
SCORE_CAP = 8.0  # noise units: capped before smoothing, so that bold objects don't spread
MAJORITY = 5  # cells: the side of the vote that removes specks
GAP = 5  # cells: narrower gaps in an object are closed
LARGEST_HOLE = 0.25  # share of an object that may be filled in
MARGIN = 3  # cells around an object that teach the model nothing
HALVINGS = 2  # of the size, before shadows are traced


class Piece(NamedTuple):
    """One connected part of the support."""

    box: Box
    cells: Plane
    """255 on the piece, in the shape of its box."""
    area: int


class Support(NamedTuple):
    mask: Plane
    pieces: list[Piece]
    above: Plane
    """Every cell over the low threshold, in an object or not."""


def find_support(score: Plane, sensitivity: float) -> Support:
    unit = STEPS / sensitivity
    smooth = cv2.blur(cv2.threshold(score, SCORE_CAP * unit, 0, cv2.THRESH_TRUNC)[1], (3, 3))
    above = _over(smooth, LOW * unit)
    mask = np.zeros(score.shape, np.uint8)
    pieces: list[Piece] = []
    if not cv2.hasNonZero(above):
        return Support(mask, pieces, above)
    certain = _over(score, CERTAIN * unit) & above
    joined = _joined(_over(cv2.blur(above, (MAJORITY, MAJORITY)), 127) | certain)
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        piece = _filled(contour, joined)
        strong = cv2.countNonZero(piece.cells & _over(smooth[piece.box], HIGH * unit))
        if (
            strong >= STRONG_SHARE * piece.area
            if piece.area >= LEAST_AREA
            else cv2.countNonZero(piece.cells & certain[piece.box]) >= LEAST_CERTAIN
        ):
            mask[piece.box] |= piece.cells
            pieces.append(piece)
    return Support(mask, pieces, above)


def with_margin(mask: Plane) -> Plane:
    return cv2.dilate(mask, square(2 * MARGIN + 1))


def with_shadows(mask: Plane, shade: Plane) -> Plane:
    """The cover: objects, a margin, and the shade that touches them."""
    if not cv2.hasNonZero(mask):
        return mask
    cover = with_margin(mask)
    objects = _coarse(cover) > 0
    shaded = _coarse(shade) > 127
    count, labels = cv2.connectedComponents((shaded | objects).view(np.uint8))
    attached = np.zeros(count, np.uint8)
    attached[labels[objects]] = 255
    shadows = attached.take(labels) * shaded
    return cover | _over(cv2.resize(shadows, mask.shape[::-1]), 16)


def _coarse(plane: Plane) -> Plane:
    for _ in range(HALVINGS):
        plane = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    return plane


def _over(plane: Plane, level: float) -> Plane:
    return cv2.threshold(plane, min(level, 254), 255, cv2.THRESH_BINARY)[1]


def _joined(mask: Plane) -> Plane:
    box = box_around(cv2.boundingRect(mask), GAP, mask.shape)
    mask[box] = cv2.morphologyEx(mask[box], cv2.MORPH_CLOSE, square(GAP))
    return mask


def _filled(contour: Plane, joined: Plane) -> Piece:
    box = box_around(cv2.boundingRect(contour), MARGIN, joined.shape)
    cells = np.zeros(joined[box].shape, np.uint8)
    cv2.drawContours(cells, [contour], 0, 255, cv2.FILLED, offset=(-box[1].start, -box[0].start))
    found = cells & joined[box]
    area, found_area = cv2.countNonZero(cells), cv2.countNonZero(found)
    if found_area < (1 - LARGEST_HOLE) * area:
        return Piece(box, found, found_area)
    return Piece(box, cells, area)
