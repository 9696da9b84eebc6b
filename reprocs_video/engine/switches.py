"""Light that changes at a stroke, and by more than the fixed directions can follow."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, square
from reprocs_video.engine.support import Piece
from reprocs_video.frame import Bytes, Floats

BLOCKS = 10  # to a side, in which the light is compared
JUMP = 6.0  # grey levels by which a block changes in one frame when a light is switched
CHANGED_SHARE = 0.5  # of the blocks clear of objects, that must change
STRAY_SHARE = 0.003  # of the cells, that must newly differ from the model
SPEED = 0.25  # pictures a second, at which an object may have moved meanwhile
LONGEST_GAP = 0.5  # seconds between frames, beyond which objects may be anywhere
SPREAD = 12.0  # cells over which the light around an object is carried behind it


def light_was_switched(
    last_picture: Bytes, picture: Bytes, pieces: list[Piece], last_cover: Plane, elapsed: float
) -> bool:
    """Whether most of the open scene changed at once, and the model could not follow."""
    stray = sum(np.count_nonzero(piece.cells > last_cover[piece.box]) for piece in pieces)
    if elapsed > LONGEST_GAP or stray < STRAY_SHARE * last_cover.size:
        return False
    planes = (*last_picture, *picture, last_cover)
    blocks = np.array([_block_means(plane) for plane in planes], np.float32)
    changed = np.abs(blocks[3:6] - blocks[:3]).sum(0)[blocks[6] == 0] > JUMP
    return len(changed) > BLOCKS**2 / 3 and bool(changed.mean() > CHANGED_SHARE)


def _block_means(plane: Plane) -> Plane:
    points = cv2.resize(plane, (4 * BLOCKS, 4 * BLOCKS))
    return cv2.resize(points, (BLOCKS, BLOCKS), interpolation=cv2.INTER_AREA)


def relit_mean(picture: Bytes, prediction: Bytes, last_cover: Plane, elapsed: float) -> Floats:
    """Objects were known a frame ago, so the rest of the picture is the scene in its new light."""
    reach = round(SPEED * elapsed * max(last_cover.shape))
    hidden = cv2.dilate(last_cover, square(2 * reach + 3)) > 0
    clear = (~hidden).astype(np.float32)
    missed = (picture.astype(np.float32) - prediction) * clear
    weight = cv2.GaussianBlur(clear, (0, 0), SPREAD) + 0.01
    nearby = np.array([cv2.GaussianBlur(plane, (0, 0), SPREAD) for plane in missed]) / weight
    return np.where(hidden, prediction + nearby, picture).astype(np.float32)
