"""Tells an object from the place that one has left, and from a patch of light."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Piece

GHOST_RATIO = 0.6  # a ghost's outline is this much weaker in the picture than in the model
LEAST_PATCH = 150  # cells that a patch of light needs, to be told from an object
SOFT_EDGE = 0.2  # share of its brightening that a pool of light gains over two cells of its rim
LEAST_TEXTURE, SAME_TEXTURE = 1.5, 0.75  # grey levels, and correlation, of texture that shows
SURROUNDINGS = 0.6  # share of a ghost's difference from the model that its surroundings may have
MOVING_GHOST_RATIO = 0.45  # the same where the place keeps changing, as water does


def is_ghost(piece: Piece, picture: Plane, model: Plane, ratio: float) -> bool:
    """A ghost's outline is in the model, and not in the picture."""
    rim = cv2.morphologyEx(piece.cells, cv2.MORPH_GRADIENT, square(5))
    seen, expected = (sum(cv2.mean(_edges(side[:, *piece.box]), rim)) for side in (picture, model))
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


def _stands_alone(piece: Piece, picture: Plane, model: Plane) -> bool:
    """A scrap of a shadow or of a plain object has no outline either, but all around it differs."""
    apart = cv2.merge(list(map(cv2.absdiff, picture[:, *piece.box], model[:, *piece.box])))
    around = cv2.dilate(piece.cells, square(7)) ^ cv2.dilate(piece.cells, square(3))
    return sum(cv2.mean(apart, around)) < SURROUNDINGS * sum(cv2.mean(apart, piece.cells))


def _edges(picture: Plane) -> Plane:
    return cv2.morphologyEx(cv2.merge(list(picture)), cv2.MORPH_GRADIENT, square(3))
