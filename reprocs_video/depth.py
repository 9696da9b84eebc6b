"""Bring deep or floating-point footage to 8 bits, with one curve for the whole clip."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import Bytes

Deep = NDArray[Any]

DEPTH_SAMPLES = 24
_NARROW_RANGE = 0.5  # of the possible values; grey or RGB data that uses less is stretched
_NARROW_YUV_RANGE = 0.25  # lower, since most YUV is ordinary video that should not be stretched
_COLOURED = 1 / 64  # of the possible values; chroma further from neutral is real colour
_DARK, _BRIGHT = 24.0, 216.0  # the scene lies between these, and rarer values beyond
_KEPT_PIXELS = 1 << 16
_NOISE_LEVELS = 4.0  # a stretch may raise the noise to this many grey levels
_LEVELS_PER_COUNT = 4.0
_TAIL_KNOTS = 24


@dataclass(frozen=True)
class Curve:
    """A rising map from the input's values to 0-255, straight between its knots."""

    values: tuple[float, ...]
    levels: tuple[float, ...]
    stretched: tuple[float, float] | None = None
    """The values that were spread out, or None where the whole range is scaled evenly."""

    def __call__(self, pixels: Deep) -> Bytes:
        if pixels.dtype == np.uint16:
            return np.take(self._table, pixels)
        return self._map(np.nan_to_num(pixels, nan=self.values[0]))

    @cached_property
    def _table(self) -> Bytes:
        return self._map(np.arange(1 << 16))

    def _map(self, values: Deep) -> Bytes:
        return (np.interp(values, self.values, self.levels) + 0.5).astype(np.uint8)


def fit_curve(pictures: Iterable[Deep], top: float | None = None) -> Curve:
    """Fit the curve for grey or RGB pictures, of which there is at least one.

    `top` is the value of white. If it is not known, it is guessed from the type and the values.
    """
    values = _UsedValues()
    for pixels in pictures:
        values.add(pixels)
    if top is None:
        is_byte_scale = pixels.dtype.kind in "ui" or values.most > 2
        top = 65535 if pixels.dtype == np.uint16 else 255 if is_byte_scale else 1
    return values.curve(top, _NARROW_RANGE, whole_numbers=pixels.dtype.kind in "ui")


def fit_yuv_curves(pictures: Iterable[list[Deep]], top: float) -> tuple[Curve, Curve] | None:
    """Fit the curves for luma and for chroma. None if the pictures need no stretching."""
    values, neutral, tint = _UsedValues(), (top + 1) / 2, 0.0
    for luma, *chroma in pictures:
        values.add(luma)
        tint = max(tint, *(float(np.abs(plane - neutral).max()) for plane in chroma))
        if tint > _COLOURED * top and values.most - values.least >= _NARROW_YUV_RANGE * top:
            return None  # ordinary colour video, so the rest need not be decoded
    curve = values.curve(top, _NARROW_YUV_RANGE, whole_numbers=True)
    if curve.stretched is None:
        return None
    reach = max((curve.stretched[1] - curve.stretched[0]) / 2, tint)
    return curve, Curve((neutral - reach, neutral + reach), (16.0, 240.0))


class _UsedValues:
    """Gathers the values that a clip uses, from some of its pictures, in little memory."""

    def __init__(self) -> None:
        self.least, self.most = np.inf, -np.inf
        """The extremes, but for single hot or dead pixels."""
        self._kept: list[Deep] = []

    def add(self, pixels: Deep) -> None:
        values = np.ascontiguousarray(pixels, np.float32)
        finite = np.isfinite(values)
        if not finite.any():
            return
        if not finite.all():
            values = np.where(finite, values, np.median(values[finite]))
        smooth = cv2.medianBlur(values, 3)
        self.least = min(self.least, float(smooth.min()))
        self.most = max(self.most, float(smooth.max()))
        stride = 1 + int((values.size / _KEPT_PIXELS) ** 0.5)
        self._kept.append(values[::stride, ::stride].flatten())

    def curve(self, top: float, narrow: float, whole_numbers: bool) -> Curve:
        """Scale 0 to `top` evenly. Stretch a scene that exceeds it, or uses under `narrow`."""
        plain = Curve((0.0, top), (0.0, 255.0))
        if not self._kept:
            return plain
        low, high = self._scene_range()
        fits = self.least >= -0.1 * top and self.most <= 1.1 * top
        is_flat = self.least == self.most  # a black leader says nothing of what follows
        if fits and (is_flat or high - low >= narrow * top):
            return plain
        finest = 1 / _LEVELS_PER_COUNT if whole_numbers else 0.0
        least_span = (_BRIGHT - _DARK) * max(self._noise() / _NOISE_LEVELS, finest)
        span = max(high - low, least_span) or max(abs(high), 1.0)
        if fits and span >= top:
            return plain
        low = (low + high - span) / 2
        if self.least >= 0:
            low = max(low, 0.0)
        reach = max(top if whole_numbers else 64 * span, self.most - self.least)
        return _stretch(low, low + span, reach)

    def _scene_range(self) -> tuple[float, float]:
        """The lowest and highest value, without outliers that would flatten all the rest."""
        low, high = map(float, np.percentile(np.concatenate(self._kept), [1, 99]))
        if low == high:
            return self.least, self.most
        bulk = high - low
        return min(low, max(self.least, low - bulk)), max(high, min(self.most, high + bulk))

    def _noise(self) -> float:
        pairs = [(a, b) for a, b in pairwise(self._kept) if a.shape == b.shape]
        spreads = [np.median(np.abs(a - b - np.median(a - b))) for a, b in pairs]
        return 1.05 * float(np.min(spreads)) if spreads else 0.0  # 1.4826 / √2


def _stretch(low: float, high: float, reach: float) -> Curve:
    """Run straight from `low` to `high`, with logarithmic tails as long as `reach`."""
    knee = (high - low) / 16
    shares = np.linspace(0, 1, _TAIL_KNOTS)
    tail = knee * np.expm1(shares * np.log1p(reach / knee))
    values = np.concatenate([low - tail[::-1], high + tail])
    levels = np.concatenate([_DARK * shares, _BRIGHT + (255 - _BRIGHT) * shares])
    return Curve(tuple(values), tuple(levels), (low, high))


def depth_warning(bits: int, curve: Curve | None) -> str:
    message = f"the input has {bits} bits a sample and the outputs have 8"
    if curve is None or curve.stretched is None:
        return message
    return message + "; its values from {:.5g} to {:.5g} were stretched".format(*curve.stretched)
