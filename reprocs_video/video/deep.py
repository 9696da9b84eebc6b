"""Fit the curves that bring a deep input to 8 bits, be it a video or stills."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reprocs_video.depth import NARROW_RANGE, Curve, Deep, Exposure

_NARROW_VIDEO_RANGE = 0.25  # YUV is mostly ordinary video, which keeps its look


class Curves(NamedTuple):
    luma: Curve
    """Also for grey and for RGB."""
    chroma: Curve | None = None


def fit_curves(pictures: Iterable[list[Deep]], top: float) -> Curves:
    """A picture is one grey or RGB array, or Y, U and V. `top` is 1 for floating point."""
    plain, neutral = Curves(Curve((0.0, top), (0.0, 255.0))), (top + 1) / 2
    exposure, tint, is_yuv = Exposure(), 0.0, False
    for pixels, *chroma in pictures:
        exposure.add(pixels)
        is_yuv = bool(chroma)
        tint = max([tint, *(float(np.abs(plane - neutral).max()) for plane in chroma)])
        if tint > top / 64 and exposure.most - exposure.least >= _NARROW_VIDEO_RANGE * top:
            return plain  # ordinary colour video, so the rest need not be decoded
    if is_yuv and exposure.least == exposure.most:
        return plain  # a black leader says nothing of what follows
    curve = exposure.curve(top, _NARROW_VIDEO_RANGE if is_yuv else NARROW_RANGE, top > 1)
    if curve.stretched is None:
        return plain
    reach = max((curve.stretched[1] - curve.stretched[0]) / 2, tint)
    return Curves(curve, Curve((neutral - reach, neutral + reach), (16.0, 240.0)))
