"""Tells scenery that has swayed a little from an object."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Piece
from reprocs_video.frame import Bytes

REACH = 7  # cells: the side of the square within which scenery may sway
TOLERANCE = (6, 3, 3)  # grey levels of Y, U and V beyond the range of that square
BORROWED_SHARE = 0.6  # of a piece's cells, that must have a colour from nearby
RESTLESS_NOISE = 4.0  # grey levels of usual noise, from which a place is known to sway
LARGEST = 0.03  # share of the picture: a larger piece is no twig


def is_sway(piece: Piece, picture: Bytes, prediction: Bytes, noise: Plane, shaken: bool) -> bool:
    """Whether a piece in a restless place shows only colours that the background has nearby."""
    if piece.area > LARGEST * noise.size:
        return False
    if not shaken and cv2.mean(noise[piece.box])[0] < RESTLESS_NOISE**2:
        return False
    seen, expected = (cv2.merge(list(side[:, *piece.box])) for side in (picture, prediction))
    least = cv2.subtract(cv2.erode(expected, square(REACH)), _TOLERANCE)
    most = cv2.add(cv2.dilate(expected, square(REACH)), _TOLERANCE)
    borrowed = cv2.inRange(seen, least, most) & piece.cells
    return cv2.countNonZero(borrowed) > BORROWED_SHARE * piece.area


_TOLERANCE = np.array([*TOLERANCE, 0], np.float64)
