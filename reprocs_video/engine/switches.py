"""Light that changes at a stroke, and by more than the fixed directions can follow."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Support
from reprocs_video.frame import Bytes, Floats

BLOCKS = 10  # to a side, in which the light is compared
JUMP = 6.0  # grey levels by which a block changes in one frame when a light is switched
CHANGED_SHARE = 0.5  # of the blocks clear of objects, that must change
STRAY_SHARE = 0.003  # of the cells, that must newly differ from the model
SPEED = 0.25  # pictures a second, at which an object may have moved meanwhile
LONGEST_GAP = 0.5  # seconds between frames, beyond which objects may be anywhere
SPREAD = 12.0  # cells over which the light around an object is carried behind it


def light_was_switched(
    last_picture: Bytes, picture: Bytes, support: Support, last_cover: Plane, elapsed: float
) -> bool:
    """Whether most of the open scene changed at once, and the model could not follow."""
    if (
        elapsed > LONGEST_GAP
        or cv2.countNonZero(support.mask & ~last_cover) < STRAY_SHARE * last_cover.size
    ):
        return False
    before, after, hidden = (
        cv2.resize(planes, (BLOCKS, BLOCKS), interpolation=cv2.INTER_AREA).astype(np.float32)
        for planes in (
            cv2.merge(last_picture[:, ::4, ::4]),
            cv2.merge(picture[:, ::4, ::4]),
            last_cover[::4, ::4],
        )
    )
    changed = np.abs(after - before).sum(2)[hidden == 0] > JUMP
    return len(changed) > BLOCKS**2 / 3 and changed.mean() > CHANGED_SHARE


def relit_mean(picture: Bytes, prediction: Bytes, last_cover: Plane, elapsed: float) -> Floats:
    """Objects were known a frame ago, so the rest of the picture is the scene in its new light."""
    reach = round(SPEED * elapsed * max(last_cover.shape))
    hidden = cv2.dilate(last_cover, square(2 * reach + 3)) > 0
    clear = (~hidden).astype(np.float32)
    missed = (picture.astype(np.float32) - prediction) * clear
    weight = cv2.GaussianBlur(clear, (0, 0), SPREAD) + 0.01
    nearby = np.array([cv2.GaussianBlur(plane, (0, 0), SPREAD) for plane in missed]) / weight
    return np.where(hidden, prediction + nearby, picture).astype(np.float32)
