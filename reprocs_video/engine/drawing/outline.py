"""Draws each subject's mask at the input's size, and measures it."""

from typing import NamedTuple

import cv2

from reprocs_video.engine.drawing.cutout import Cutout, Patch
from reprocs_video.engine.grid import Box, Grid, Plane, above
from reprocs_video.engine.stages.detection import body_of
from reprocs_video.frame import Bytes
from reprocs_video.separation import Blob


class Outlines(NamedTuple):
    blobs: tuple[Blob, ...] = ()
    shapes: tuple[tuple[Box, Bytes], ...] = ()
    """For each blob, a box of pixels and its own mask there."""


def outline(cutout: Cutout, region: Plane | None, min_size: int) -> Outlines:
    """Draw the subjects. Work grows with their area."""
    blobs, shapes = [], []
    for number, subject in cutout.subjects.items():
        patch = cutout.as_seen(subject)
        cells = patch.region
        pixels = cutout.grid.pixels_of(cells.box)
        if not cutout.frame.y[pixels].size:  # it is in a tiny picture's padding
            continue
        drawn = above(cutout.grid.enlarge_box(cells.cells, cells.box), 128)
        if region is not None:
            drawn *= region[pixels]
        if (area := cv2.countNonZero(drawn)) >= max(min_size, 1):
            shapes.append((pixels, drawn))
            body = _measure_body(drawn, pixels, patch, cutout.grid)
            blobs.append(Blob(*body, area, patch.moving, number, cutout.camera_shift(*body[4:])))
    return Outlines(tuple(blobs), tuple(shapes))


def _measure_body(
    drawn: Bytes, pixels: Box, patch: Patch, grid: Grid
) -> tuple[int, int, int, int, float, float]:
    """The x, y, width and height of its box, and its centre. A tail or a tether is left out."""
    rows, columns = pixels
    corner = columns.start, rows.start
    edges = zip(body_of(patch.box), corner * 2, strict=True)
    left, top, right, bottom = (max(round(edge * grid.factor - start), 0) for edge, start in edges)
    body = drawn[top:bottom, left:right]
    if not (body.size and cv2.hasNonZero(body)):
        body, left, top = drawn, 0, 0
    left, top, moments = left + columns.start, top + rows.start, cv2.moments(body)
    centre = left + moments["m10"] / moments["m00"], top + moments["m01"] / moments["m00"]
    if patch.is_whole:
        x, y, width, height = cv2.boundingRect(body)
        return left + x, top + y, width, height, *centre
    # Only the votes know of its hidden parts.
    edges = zip(patch.box.tolist(), grid.size * 2, strict=True)
    x, y, right, bottom = (min(max(round(edge * grid.factor), 0), most) for edge, most in edges)
    return x, y, max(right - x, 1), max(bottom - y, 1), *centre
