"""Whether two pictures show the same view, and whether one shows anything at all."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane

BLANK_RANGE = 4  # grey levels within which a picture has nothing in it, whatever the scene
BLANK_SHARE = 0.08  # of the scene's range, below which a picture of it is blank
GREY = 1.5  # grey levels of colourfulness below which video has no colour
BLOCKS = 10  # to a side, in which two pictures are compared
BLOCK_SIDE = 6  # points to a side of a block, after shrinking
LEAST_TEXTURE = 1.5  # grey levels of spread, for a block to say which view it is from
ALIKE = 0.85  # correlation at which two blocks show the same thing
SHARED_VIEW = 0.07  # share of the textured blocks that must be alike; objects may hide the rest
CLOSE = 11.0  # grey levels: pictures whose median difference is less are the same view anyway


def is_blank(picture: Plane, scene: Plane | None = None) -> bool:
    """Whether `picture` is flat, as after a reconnect. A plain `scene` has its own measure."""
    span = _range(cv2.resize(picture[0], None, fx=0.5, fy=0.5))  # halved, to calm the noise
    if span > 255 * BLANK_SHARE:
        return False
    limit = BLANK_RANGE if scene is None else BLANK_SHARE * _range(scene[0])
    return span < limit and max(map(_range, picture[1:])) < max(limit, BLANK_RANGE)


def colourfulness(picture: Plane) -> float:
    """The spread of the chroma, which a tint over grey video does not have."""
    return float(sum(cv2.meanStdDev(plane[::8, ::8])[1].item() for plane in picture[1:]))


def _range(plane: Plane) -> float:
    least, most = cv2.minMaxLoc(plane)[:2]
    return most - least


def nearly_equal(luma: Plane, other: Plane) -> bool:
    return bool(np.median(np.abs(_blocks(luma) - _blocks(other))) < CLOSE / 2)


def same_view(luma: Plane, other: Plane) -> bool:
    first, second = _blocks(luma), _blocks(other)
    if np.median(np.abs(first - second)) < CLOSE:
        return True
    first, second = _without_slope(first), _without_slope(second)
    textured = first.std(1) > LEAST_TEXTURE
    if np.count_nonzero(textured) < BLOCKS:
        return np.count_nonzero(second.std(1) > LEAST_TEXTURE) < BLOCKS**2 / 2
    alike = (first * second).mean(1) > ALIKE * first.std(1) * second.std(1) + 1e-3
    return bool(alike[textured].mean() >= SHARED_VIEW)


def _blocks(luma: Plane) -> Plane:
    side = BLOCKS * BLOCK_SIDE
    small = cv2.resize(luma, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
    return (
        small.reshape(BLOCKS, BLOCK_SIDE, BLOCKS, BLOCK_SIDE).swapaxes(1, 2).reshape(BLOCKS**2, -1)
    )


def _without_slope(blocks: Plane) -> Plane:
    """Any two ramps correlate, so only what is left of a block can tell views apart."""
    down, across = np.indices((BLOCK_SIDE, BLOCK_SIDE)).reshape(2, -1)
    ramps = np.linalg.qr(np.column_stack([np.ones_like(down), down, across]))[0]
    return blocks - blocks @ ramps @ ramps.T
