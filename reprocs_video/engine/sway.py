"""Tells scenery that has swayed from an object."""

import cv2
import numpy as np

from reprocs_video.engine.grid import square
from reprocs_video.engine.support import Piece
from reprocs_video.frame import Bytes, Floats

LARGEST = 0.03  # share of the picture: a larger piece is no twig
RESTLESS_NOISE = 4.0  # grey levels of usual noise, from which a place is known to sway
REACH = 7  # cells: the side of the square within which scenery may sway
TOLERANCE = (6, 3, 3)  # grey levels of Y, U and V beyond the range of that square
BORROWED_SHARE = 0.6  # of a piece's cells, that must have a colour from nearby
GUST_REACH = 12  # cells by which a gust may carry leaves beyond their usual place
GUST_LARGEST = 0.01  # share of the picture that they may then cover
WILD_NOISE = 20.0  # grey levels of noise that leaves have against a contrasting ground
GUST_LEVEL = 3.0  # times that noise, within which their contrast lies

_TOLERANCE = np.array([*TOLERANCE, 0], np.float64)


def is_sway(piece: Piece, picture: Bytes, prediction: Bytes, noise: Floats, shaken: bool) -> bool:
    if piece.area > LARGEST * noise[0].size:
        return False
    if _is_gust(piece, picture, prediction, noise):
        return True
    if not shaken and cv2.mean(noise[0][piece.box])[0] < RESTLESS_NOISE**2:
        return False
    return borrowed_share(piece, picture, prediction) > BORROWED_SHARE


def borrowed_share(piece: Piece, picture: Bytes, prediction: Bytes) -> float:
    """How much of a piece shows colours that the background has nearby."""
    seen, expected = piece.colours(picture), piece.colours(prediction)
    least = cv2.subtract(cv2.erode(expected, square(REACH)), _TOLERANCE)
    most = cv2.add(cv2.dilate(expected, square(REACH)), _TOLERANCE)
    borrowed = cv2.inRange(seen, least, most) & piece.cells
    return cv2.countNonZero(borrowed) / piece.area


def _is_gust(piece: Piece, picture: Bytes, prediction: Bytes, noise: Floats) -> bool:
    """Whether a small piece differs no more than the leaves beside it usually do."""
    if piece.area > GUST_LARGEST * noise[0].size:
        return False
    nearby = tuple(slice(max(s.start - GUST_REACH, 0), s.stop + GUST_REACH) for s in piece.box)
    luma_noise = cv2.minMaxLoc(noise[0][nearby])[1] ** 0.5
    if luma_noise <= WILD_NOISE:
        return False
    chroma_noise = cv2.minMaxLoc(noise[1][nearby])[1] ** 0.5
    y, u, v, _ = cv2.mean(
        cv2.absdiff(piece.colours(picture), piece.colours(prediction)), piece.cells
    )
    return bool(y < GUST_LEVEL * luma_noise and np.hypot(u, v) < GUST_LEVEL * chroma_noise)
