"""Cut the objects out with soft edges, for `alpha.mov` and `--backdrop`.

A pixel is `alpha * colour + (1 - alpha) * background`. The background is known, and the colour is
guessed from the object nearby, which leaves one unknown.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Frame, Matrix, to_rgb
from reprocs_video.separation import Separation
from reprocs_video.video.convert import fitted
from reprocs_video.video.encoding.codecs import even_planes

Plane = NDArray[Any]

_MIN_BAND, _BAND_SHARE = 3, 1 / 480  # the soft edge's half width: pixels, or of the longer side
# "Floor" is background that the mask wrongly covers, as between legs.
_FLOOR_DIFFERENCE = 10.0  # levels; masked pixels this close to the background may be floor
_FLOOR_CONTRAST = 50.0  # levels; they are, if the object around them differs from it by this much
_DARKEST_FLOOR = 0.75  # of its brightness, in the object's own shade
_NOISE = 6.0  # levels; where colour and background differ by less, the mask decides
_MISFIT_WEIGHT = 4.0  # how much more the mask counts where a pixel is no mixture of the two
_UNREST_WEIGHT = 16.0  # how much more it counts where the background nearby is wrong too
_SNAP = 0.08  # an alpha this near to 0 or 1 is taken for noise
_COLOUR_DAMPING = 0.05  # keeps a faint pixel's noise from being blown up into its colour
_FAR_WEIGHT, _DEFAULT_WEIGHT = 0.05, 1e-6  # in a mean, relative to the near pixels
_NEAR_WIDTH, _FAR_WIDTH = 2, 8  # of the two box filters in a mean, relative to its reach
_YUV_BLACK = np.array([BLACK, NEUTRAL, NEUTRAL], np.float32)


class Matte(NamedTuple):
    """Its pictures are padded to even sides."""

    colour: Bytes
    """(height, width, 3): the objects' own Y, U and V, not multiplied by alpha."""
    alpha: Bytes
    matrix: Matrix

    def over(self, backdrop: tuple[int, ...]) -> Frame:
        """The objects in front of a plain colour, given as red, green and blue."""
        mix = to_rgb(self.matrix)
        levels = np.linalg.solve(mix[:, :3], backdrop - mix[:, 3])
        y, u, v = (
            np.asarray(
                cv2.add(
                    cv2.multiply(plane, self.alpha, scale=1 / 255),
                    cv2.convertScaleAbs(~self.alpha, alpha=level / 255),
                ),
                np.uint8,
            )
            for plane, level in zip(cv2.split(self.colour), levels, strict=True)
        )
        half = y.shape[1] // 2, y.shape[0] // 2
        return Frame(y, fitted(u, half), fitted(v, half), matrix=self.matrix)


def matte_of(separation: Separation) -> Matte:
    return solve_matte(separation.frame, separation.background_frame, separation.mask_plane)


def solve_matte(frame: Frame, background: Frame, mask: Bytes) -> Matte:
    """`mask` is 255 on the objects. The work grows with their area."""
    band = max(_MIN_BAND, round(max(mask.shape) * _BAND_SHARE))
    seen, empty = even_planes(frame), even_planes(background)
    mask = np.pad(mask, [(0, side % 2) for side in mask.shape])
    planes = [np.full(mask.shape, level, np.uint8) for level in (BLACK, NEUTRAL, NEUTRAL)]
    matte = Matte(np.asarray(cv2.merge(planes)), np.zeros_like(mask), frame.matrix)
    surroundings = cv2.dilate(mask, np.ones((4 * band + 1,) * 2, np.uint8))
    for contour in cv2.findContours(surroundings, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        half = np.s_[y // 2 : (y + height + 1) // 2, x // 2 : (x + width + 1) // 2]
        box = tuple(slice(2 * span.start, 2 * span.stop) for span in half)
        pixels = [_pixels(luma[box], u[half], v[half]) for luma, u, v in (seen, empty)]
        colour, alpha = _solve(pixels[0], pixels[1], mask[box] > 0, band)
        # A box may hold a part of another object, which only that one's own box gets right.
        own = cv2.fillPoly(np.zeros_like(alpha), [contour - (x - x % 2, y - y % 2)], (1,))
        shown = (own * alpha > 0).view(np.uint8)
        cv2.copyTo(cv2.convertScaleAbs(np.maximum(colour, 0)), shown, matte.colour[box])
        cv2.copyTo(cv2.convertScaleAbs(alpha, alpha=255), shown, matte.alpha[box])
    return matte


def _pixels(y: Bytes, u: Bytes, v: Bytes) -> Plane:
    return cv2.merge([y, *(cv2.resize(p, y.shape[::-1]) for p in (u, v))]).astype(np.float32)


def _solve(seen: Plane, background: Plane, mask: Plane, band: int) -> tuple[Plane, Plane]:
    """The colour, and alpha from 0 to 1, of one box."""
    distance = _depth(~mask)
    outside = distance > band
    # The background has no shadows, so it takes on those that lie beside the object.
    shaded = background + _local_mean(seen - background, outside, band)
    mask = mask & ~_floor(seen, background, mask, band)
    depth = _depth(mask)
    solid = depth > band
    ridge = mask & (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8)))  # of thin limbs
    guess = _local_mean(seen, solid | ridge, band, default=background)
    contrast, change = guess - shaded, seen - shaded
    power, overlap = _dot(contrast, contrast), _dot(change, contrast)
    misfit = np.maximum(_dot(change, change) - overlap**2 / (power + 1), 0)
    unrest = _summed(_local_mean(np.square(change), outside, band))  # as of leaves in the wind
    from_edge = np.maximum(depth, distance) / band
    doubt = _NOISE**2 + _MISFIT_WEIGHT * misfit + _UNREST_WEIGHT * unrest * from_edge**2
    # The least-squares alpha, drawn towards the mask as far as there is doubt.
    prior = cv2.blur(mask.astype(np.float32), (3, 3))
    alpha = (overlap + doubt * prior) / (power + doubt)
    alpha = np.clip((alpha - _SNAP) / (1 - 2 * _SNAP), 0, 1)
    alpha[solid], alpha[outside] = 1, 0
    share = _thrice(alpha)
    gain = share * (1 + _COLOUR_DAMPING) / (share**2 + _COLOUR_DAMPING)
    return guess + gain * (change - share * contrast), alpha


def _floor(seen: Plane, background: Plane, mask: Plane, band: int) -> Plane:
    """Find the pixels that look like the background, and unlike the object around them."""
    lit, shown = background - _YUV_BLACK, seen - _YUV_BLACK
    light = np.clip(_dot(shown, lit) / (_dot(lit, lit) + 1), _DARKEST_FLOOR, 1)
    rest = shown - _thrice(light) * lit
    is_alike = cv2.medianBlur(_dot(rest, rest), 3) < _FLOOR_DIFFERENCE**2
    contrast = _local_mean(seen, mask & ~is_alike, 2 * band, default=background) - background
    # Each patch is judged as a whole, or the floor would be left with holes.
    patches = cv2.connectedComponents((mask & is_alike).view(np.uint8))[1].astype(np.intp)
    votes = np.bincount(
        patches.ravel(), (np.sqrt(_dot(contrast, contrast)) - _FLOOR_CONTRAST).ravel()
    )
    return np.asarray(is_alike & (votes > 0)[patches])


def _local_mean(values: Plane, known: Plane, reach: int, default: Plane | float = 0.0) -> Plane:
    """Each pixel's mean of the known `values` near it, or `default`. The nearest count most."""
    # NumPy broadcasts slowly over three channels. The fourth, which is all ones, counts the pixels.
    weighted = cv2.copyTo(cv2.cvtColor(values, cv2.COLOR_RGB2RGBA), known.view(np.uint8))
    near, far = (cv2.blur(weighted, (n * reach + 1,) * 2) for n in (_NEAR_WIDTH, _FAR_WIDTH))
    sums = cv2.scaleAdd(far, _FAR_WEIGHT, near)
    totals = cv2.cvtColor(sums, cv2.COLOR_RGBA2RGB) + _DEFAULT_WEIGHT * default
    return np.asarray(totals / _thrice(sums[..., 3] + _DEFAULT_WEIGHT))


def _thrice(plane: Plane) -> Plane:
    return cv2.cvtColor(plane, cv2.COLOR_GRAY2RGB)


def _depth(mask: Plane) -> Plane:
    """Each pixel's distance from the nearest one outside the mask."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)


def _dot(one: Plane, other: Plane) -> Plane:
    return _summed(one * other)


def _summed(channels: Plane) -> Plane:
    return cv2.transform(channels, np.ones((1, 3)))
