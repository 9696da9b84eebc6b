"""Light that changes at a stroke, and by more than the fixed directions can follow."""

import cv2
import numpy as np

from reprocs_video.engine.background import Background
from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Support
from reprocs_video.frame import Bytes, Floats

JUMP = 5.0  # grey levels by which the predicted picture must change in one frame, on average
STRAY_SHARE = 0.003  # of the cells, that must newly differ from the model
REACH = 9  # cells: the side of the square in which an object may have moved meanwhile
SPREAD = 12.0  # cells over which the light around an object is carried behind it


def light_was_switched(
    last_prediction: Bytes, background: Background, support: Support, last_cover: Plane
) -> bool:
    before, after = (
        p.reshape(3, -1).take(background.cells[::4], 1).astype(np.float32)
        for p in (last_prediction, background.prediction)
    )
    if np.abs(after - before).sum(0).mean() < JUMP:
        return False
    return cv2.countNonZero(support.mask & ~last_cover) > STRAY_SHARE * last_cover.size


def relit_mean(picture: Bytes, prediction: Bytes, last_cover: Plane) -> Floats:
    """Objects were known a frame ago, so the rest of the picture is the scene in its new light."""
    hidden = cv2.dilate(last_cover, square(REACH)) > 0
    clear = (~hidden).astype(np.float32)
    missed = (picture.astype(np.float32) - prediction) * clear
    weight = cv2.GaussianBlur(clear, (0, 0), SPREAD) + 0.01
    nearby = np.array([cv2.GaussianBlur(plane, (0, 0), SPREAD) for plane in missed]) / weight
    return np.where(hidden, prediction + nearby, picture).astype(np.float32)
