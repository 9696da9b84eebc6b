"""Tells the place that an object has left from an object."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Piece

GHOST_RATIO = 0.6  # a ghost's outline is this much weaker in the picture than in the model
SURROUNDINGS = 0.6  # share of a ghost's difference from the model that its surroundings may have
MOVING_GHOST_RATIO = 0.45  # the same where the place keeps changing, as water does


def is_ghost(piece: Piece, picture: Plane, model: Plane, ratio: float) -> bool:
    """A ghost's outline is in the model, and not in the picture."""
    rim = cv2.morphologyEx(piece.cells, cv2.MORPH_GRADIENT, square(5))
    seen, expected = (cv2.mean(_edges(side[:, *piece.box]), rim)[0] for side in (picture, model))
    return seen < ratio * expected and _stands_alone(piece, picture, model)


def _stands_alone(piece: Piece, picture: Plane, model: Plane) -> bool:
    """A scrap of a shadow or of a plain object has no outline either, but all around it differs."""
    apart = cv2.merge(list(map(cv2.absdiff, picture[:, *piece.box], model[:, *piece.box])))
    around = cv2.dilate(piece.cells, square(7)) ^ cv2.dilate(piece.cells, square(3))
    return sum(cv2.mean(apart, around)) < SURROUNDINGS * sum(cv2.mean(apart, piece.cells))


def _edges(picture: Plane) -> Plane:
    y, u, v = (cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, square(3)) for plane in picture)
    return y.astype(np.float32) + u + v
