"""From scores to the support T: whole objects, and the cover that adds their shadows."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Box, Plane, box_around, square
from reprocs_video.engine.thresholds import STRONG, SURE, mark_cells

STRONG_SHARE = 0.1  # of an object's cells, that must be over the high threshold
LEAST_AREA = 20  # cells, for an object without certain ones
LEAST_CERTAIN = 3  # certain cells that vouch for a smaller object
LARGEST_HOLE = 0.25  # share of an object that may be filled in
MARGIN = 3  # cells around an object that teach the model nothing
HALVINGS = 2  # of the size, before shadows are traced


class Piece(NamedTuple):
    """One connected part of the support."""

    box: Box
    cells: Plane
    """255 on the piece, in the shape of its box."""
    area: int

    def colours(self, picture: Plane) -> Plane:
        """The piece's box of a picture, with the channels last, as OpenCV wants them."""
        return cv2.merge(list(picture[:, *self.box]))


class Support(NamedTuple):
    pieces: list[Piece]
    above: Plane
    """Every cell over the low threshold, in an object or not."""


def find_support(score: Plane, sensitivity: float) -> Support:
    marks, pieces = mark_cells(score, sensitivity), []
    for box, cells in outlines(marks.joined):
        area, strong, certain = _weigh(
            cells, marks.joined, marks.grades, box[0].start, box[1].start
        )
        if strong >= STRONG_SHARE * area if area >= LEAST_AREA else certain >= LEAST_CERTAIN:
            pieces.append(Piece(box, cells, area))
    return Support(pieces, marks.above)


def outlines(mask: Plane) -> Iterator[tuple[Box, Plane]]:
    """Each connected part of `mask`, with its holes filled, in a box with a margin."""
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        rows, columns = box = box_around(cv2.boundingRect(contour), MARGIN, mask.shape)
        cells = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
        cv2.drawContours(cells, [contour], 0, 255, cv2.FILLED, offset=(-columns.start, -rows.start))
        yield box, cells


def mask_of(pieces: list[Piece], shape: tuple[int, ...]) -> Plane:
    mask = np.zeros(shape, np.uint8)
    for piece in pieces:
        mask[piece.box] |= piece.cells
    return mask


def with_margins(pieces: list[Piece], shape: tuple[int, ...]) -> Plane:
    cover = np.zeros(shape, np.uint8)
    for piece in pieces:
        widened: Plane = cv2.dilate(piece.cells, square(2 * MARGIN + 1))
        cover[piece.box] |= widened
    return cover


def with_shadows(cover: Plane, shade: Plane) -> Plane:
    """Add the shade that touches the cover."""
    if not cv2.hasNonZero(cover):
        return cover
    objects, shaded = _coarse(cover) > 0, _coarse(shade) > 127
    count, found = cv2.connectedComponents((shaded | objects).view(np.uint8))
    labels = np.asarray(found, np.int32)
    attached = np.zeros(count, np.uint8)
    attached[labels[objects]] = 255
    shadows = cv2.resize(attached.take(labels) * shaded, cover.shape[::-1])
    return cv2.bitwise_or(cover, cv2.threshold(shadows, 16, 255, cv2.THRESH_BINARY)[1])


def _coarse(plane: Plane) -> Plane:
    for _ in range(HALVINGS):
        plane = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    return plane


@kernel
def _weigh(cells: Plane, joined: Plane, grades: Plane, top: int, left: int) -> tuple[int, int, int]:
    """Reopen holes that are too large. Return the area, and the strong and certain cells."""
    area = found = strong = certain = 0
    for y in range(len(cells)):
        row, marked, graded = cells[y], joined[top + y, left:], grades[top + y, left:]
        for x in range(row.size):
            area += row[x] & 1
            found += row[x] & marked[x] & 1
            strong += row[x] & graded[x] & STRONG
            certain += row[x] & graded[x] & SURE
    if found < (1 - LARGEST_HOLE) * area:
        area = found
        for y in range(len(cells)):
            row, marked = cells[y], joined[top + y, left:]
            for x in range(row.size):
                row[x] &= marked[x]
    return area, strong // STRONG, certain // SURE
