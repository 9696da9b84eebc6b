"""Whether two pictures show the same view, and whether one shows anything at all."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, grown, square

BLANK_RANGE = 4  # grey levels within which a picture has nothing in it, whatever the scene
BLANK_SHARE = 0.08  # of the scene's range, below which a picture of it is blank
GREY = 1.5  # grey levels of colourfulness below which video has no colour
BLOCKS = 10  # to a side, in which two pictures are compared
BLOCK_SIDE = 6  # points to a side of a block, after shrinking
MIN_TEXTURE = 1.5  # grey levels of spread, for a block to say which view it is from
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
    return cv2.meanStdDev(picture[1, ::16])[1].item() + cv2.meanStdDev(picture[2, ::16])[1].item()


def _range(plane: Plane) -> float:
    least, most = cv2.minMaxLoc(plane)[:2]
    return most - least


def nearly_equal(luma: Plane, other: Plane) -> bool:
    apart = cv2.absdiff(_thumbnail(luma), _thumbnail(other))
    return bool(2 * np.count_nonzero(apart < CLOSE / 2) > apart.size)


def same_view(luma: Plane, other: Plane) -> bool:
    """Whether most of two pictures is close, or a fair part of their texture is shared."""
    first, second = _thumbnail(luma), _thumbnail(other)
    apart = cv2.absdiff(first, second)
    if 2 * np.count_nonzero(apart < CLOSE) > apart.size:
        return True
    edges = cv2.morphologyEx(first, cv2.MORPH_GRADIENT, square(3)) > CLOSE
    kept = edges & (grown(apart, 1) < CLOSE / 2)
    return np.count_nonzero(kept) > SHARED_VIEW * edges.sum() + BLOCKS or _correlate(first, second)


def _correlate(first: Plane, second: Plane) -> bool:
    """Shared texture, whatever the light."""
    first, second = _blocks_without_slope(first), _blocks_without_slope(second)
    textured = first.std(1) > MIN_TEXTURE
    if np.count_nonzero(textured) < BLOCKS:
        return bool(np.count_nonzero(second.std(1) > MIN_TEXTURE) < BLOCKS**2 / 2)
    covariance = (first * second).mean(1)
    is_strong = np.abs(covariance) > ALIKE * first.std(1) * second.std(1) + 1e-3
    # Smooth blocks often correlate by chance, but then just as often the wrong way round.
    return bool((np.sign(covariance) * is_strong)[textured].mean() >= SHARED_VIEW)


def _thumbnail(luma: Plane) -> Plane:
    side = BLOCKS * BLOCK_SIDE
    return cv2.resize(cv2.resize(luma, (2 * side, 2 * side)), (side, side))


def _blocks_without_slope(thumbnail: Plane) -> Plane:
    """Any two ramps correlate, so only what is left of a block can tell views apart."""
    blocks = thumbnail.reshape(BLOCKS, BLOCK_SIDE, BLOCKS, -1).swapaxes(1, 2).reshape(BLOCKS**2, -1)
    down, across = np.indices((BLOCK_SIDE, BLOCK_SIDE)).reshape(2, -1)
    ramps = np.linalg.qr(np.column_stack([np.ones_like(down), down, across]))[0]
    return blocks - blocks @ ramps @ ramps.T
