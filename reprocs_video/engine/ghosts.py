"""Tells an object from the place that one has left, and from a patch of light."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Piece

GHOST_RATIO = 0.6  # a ghost's outline is this much weaker in the picture than in the model
LEAST_PATCH = 150  # cells that a piece needs for its outline and its texture to be judged
SAME_COLOUR = 4.0  # grey levels by which any small piece differs from its surroundings
SOFT_EDGE = 0.2  # share of its brightening that a pool of light gains over two cells of its rim
LEAST_TEXTURE, SAME_TEXTURE = 1.5, 0.75  # grey levels, and correlation, of texture that shows
SURROUNDINGS = 0.6  # share of a ghost's difference from the model that its surroundings may have
MOVING_GHOST_RATIO = 0.45  # the same where the place keeps changing, as water does


def is_ghost(
    piece: Piece, picture: Plane, model: Plane, ratio: float, recurs: bool = False
) -> bool:
    """A ghost's outline is in the model, and not in the picture.

    Part of a passing object often has the colour of its surroundings, so a small piece is judged
    by colour only if the picture's look `recurs`.
    """
    sharpness = _standing_out if recurs and piece.area < LEAST_PATCH else _outline_strength
    seen, expected = (sharpness(piece, piece.colours(side)) for side in (picture, model))
    return seen < ratio * expected and _stands_alone(piece, picture, model)


def is_relit(piece: Piece, picture: Plane, model: Plane) -> bool:
    """Whether a piece is the same scenery in other light: its texture shows, or it has no edge."""
    if piece.area < LEAST_PATCH:
        return False
    seen, expected = (side[0][piece.box].astype(np.float32) for side in (picture, model))
    change = cv2.blur(seen - expected, (3, 3))
    rim = cv2.morphologyEx(piece.cells, cv2.MORPH_GRADIENT, square(5))
    step = cv2.mean(cv2.morphologyEx(change, cv2.MORPH_GRADIENT, square(3)), rim)[0]
    if step < SOFT_EDGE * cv2.mean(np.abs(change), rim)[0]:
        return True
    inside = cv2.erode(piece.cells, square(7))
    one, two = (plane - cv2.blur(plane, (5, 5)) for plane in (seen, expected))
    both, first, second = (cv2.mean(p, inside)[0] for p in (one * two, one**2, two**2))
    return second > LEAST_TEXTURE**2 and both > SAME_TEXTURE * np.sqrt(first * second)


def _outline_strength(piece: Piece, colours: Plane) -> float:
    rim = cv2.morphologyEx(piece.cells, cv2.MORPH_GRADIENT, square(5))
    return sum(cv2.mean(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, square(3)), rim))


def _standing_out(piece: Piece, colours: Plane) -> float:
    """A small piece's outline drowns in the ground's texture, but its colour does not."""
    inside, around = cv2.mean(colours, piece.cells), cv2.mean(colours, _surroundings(piece))
    return float(np.abs(np.subtract(inside, around)).sum()) + SAME_COLOUR


def _stands_alone(piece: Piece, picture: Plane, model: Plane) -> bool:
    """A scrap of a shadow or of a plain object has no outline either, but all around it differs."""
    apart = cv2.absdiff(piece.colours(picture), piece.colours(model))
    around, inside = (sum(cv2.mean(apart, cells)) for cells in (_surroundings(piece), piece.cells))
    return around < SURROUNDINGS * inside


def _surroundings(piece: Piece) -> Plane:
    return cv2.absdiff(cv2.dilate(piece.cells, square(7)), cv2.dilate(piece.cells, square(3)))
