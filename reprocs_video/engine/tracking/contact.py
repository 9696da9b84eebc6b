"""Divides a component among the subjects that touch in it, and unites the pieces of one."""

from collections.abc import Iterator

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, box_around
from reprocs_video.engine.stages.components import MARGIN, Component, Evidence, Region

ROUNDS = 3
FAINT = 0.3  # share of a subject's highest contrast
INSIDE = 4.0  # the squared Mahalanobis distance of a filled ellipse's edge


def divided(
    whole: Component, guesses: list[Component], evidence: Evidence
) -> Iterator[tuple[int, Component]]:
    """Move and turn an ellipse for each guess until they cover `whole`. Yield those that get cells.

    A cell inside two ellipses counts for both, or subjects that cross would seem to bounce.
    """
    (rows, columns), cells = whole.region
    y, x = np.nonzero(cells)
    points = (x + columns.start + 1j * (y + rows.start)).astype(np.complex64)
    centres = np.array([[guess.centre] for guess in guesses], np.complex64)
    axes = np.array([[guess.axis] for guess in guesses], np.complex64)
    spreads = np.array([[guess.spread] for guess in guesses], np.float32)
    scales = 2 / (spreads**2 - np.abs(axes) ** 2)
    for _ in range(ROUNDS):
        squares = (points - centres) ** 2
        distances = scales * (spreads * np.abs(squares) - (axes.conj() * squares).real)
        weights = (distances <= np.maximum(distances.min(0), INSIDE)) + np.float32(1e-6)
        weights /= weights.sum(1, keepdims=True)
        centres = (weights * points).sum(1, keepdims=True)
        turns = (weights * (points - centres) ** 2).sum(1, keepdims=True)
        axes = np.abs(axes) * np.exp(1j * np.angle(turns))
    labels = np.zeros(evidence.logits.shape, np.int16)
    labels[rows, columns][y, x] = owners = distances.argmin(0) + 1
    for index in np.unique(owners) - 1:
        left, top, *size = cv2.boundingRect((labels[rows, columns] == index + 1).view(np.uint8))
        box = box_around((columns.start + left, rows.start + top, *size), MARGIN, labels.shape)
        part = evidence.measure(Region(box, (labels[box] == index + 1) * np.uint8(255)))
        centre, axis = complex(centres[index, 0]), complex(axes[index, 0])
        yield int(index), part._replace(centre=centre, spread=guesses[index].spread, axis=axis)


def trimmed(component: Component, evidence: Evidence) -> Component:
    """Without its faint cells: an animal that suddenly grows has met its reflection in a wall."""
    (box, cells), contrast = component.region, np.abs(component.residual).sum(0)
    bold = contrast >= FAINT * np.quantile(contrast[cells > 0], 0.9)
    return evidence.measure(Region(box, cells * bold))


def united(one: Region, other: Region) -> Region:
    rows, columns = (
        slice(min(a.start, b.start), max(a.stop, b.stop))
        for a, b in zip(one.box, other.box, strict=True)
    )
    cells = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.uint8)
    for region in (one, other):
        cells[_within(region.box, rows.start, columns.start)] |= region.cells
    return Region((rows, columns), cells)


def _within(box: Box, top: int, left: int) -> Box:
    rows, columns = box
    return np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
