"""What the network is told about each cell. Its training calls the same code."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import flat
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Floats

FEATURES = 16

F = np.float32


def features(
    picture: Bytes, background: Bytes, previous: Bytes, noise: Floats, contrast: float
) -> Floats:
    """Return (`FEATURES`, h, w), each of about unit size.

    `picture`, `background` and `noise` are (3, h, w). `previous` is the last picture's luma.
    `contrast` is the scene's, from `contrast_of`.
    """
    smooth, result = np.empty_like(picture[:2], order="C"), np.empty((FEATURES, *previous.shape), F)
    cv2.blur(picture[0], (5, 5), smooth[0])
    cv2.blur(background[0], (5, 5), smooth[1])
    inputs = picture, background, previous, noise, smooth
    _fill(*(flat(np.ascontiguousarray(planes)) for planes in inputs), F(contrast), flat(result))
    return result


@kernel
def _squashed(x: F) -> F:
    """Straight near zero and a square root beyond: like asinh, but it vectorises."""
    return F(0.5) * x / np.sqrt(abs(x) + F(1))


@kernel
def _fill(
    picture: Bytes,
    background: Bytes,
    previous: Bytes,
    noise: Floats,
    smooth: Bytes,
    contrast: F,
    out: Floats,
) -> None:
    """Several short loops, since the compiler vectorises none that touches many arrays."""
    y, lit, size = picture[0], background[0], previous.size
    per_unit, gain = np.empty(size, F), np.empty(size, F)
    floor, stretch = F(4) * contrast * contrast, F(1) / contrast
    for i in range(size):
        per_unit[i] = F(1) / np.sqrt(noise[0, i] + floor)
        gain[i] = (max(F(y[i]), F(BLACK)) - F(8)) / (max(F(lit[i]), F(BLACK)) - F(8))
    for i in range(size):
        out[0, i] = _squashed((F(y[i]) - F(lit[i])) * per_unit[i])
    for i in range(size):
        out[1, i] = _squashed((F(previous[i]) - F(lit[i])) * per_unit[i])
    for i in range(size):
        out[2, i] = _squashed(abs(F(y[i]) - F(previous[i])) * per_unit[i])
    for i in range(size):
        out[3, i] = F(3) * (gain[i] - F(1)) / (gain[i] + F(1))
    for c in range(2):
        seen, expected, hue = picture[1 + c], background[1 + c], out[4 + c]
        for i in range(size):  # what a change of light alone does not explain
            relit = (F(expected[i]) - F(NEUTRAL)) * min(gain[i], F(2))
            hue[i] = _squashed((F(seen[i]) - F(NEUTRAL) - relit) * F(0.5))
    for i in range(size):
        blue, red = F(picture[1, i]) - F(background[1, i]), F(picture[2, i]) - F(background[2, i])
        out[6, i] = _squashed(np.sqrt((blue * blue + red * red) / (noise[1, i] + F(2))))
    for k in range(2):
        luma, around, texture = lit if k else y, smooth[k], out[7 + k]
        for i in range(size):
            relative = (F(luma[i]) - F(around[i])) / (F(around[i]) + F(8))
            texture[i] = _squashed(F(40) * stretch * relative)
    for k in range(2):
        variance, spread = noise[2 * k], out[9 + k]
        for i in range(size):
            spread[i] = F(0.6) * np.sqrt(np.sqrt(variance[i] * stretch * stretch + F(1))) - F(1)
    for i in range(size):
        out[11, i] = F(y[i]) * F(0.012) - F(1.4)
    for i in range(size):
        blue, red = F(picture[1, i]) - F(NEUTRAL), F(picture[2, i]) - F(NEUTRAL)
        out[12, i] = _squashed(np.sqrt(blue * blue + red * red) * F(0.2))
    for i in range(size):
        out[13, i] = abs(out[0, i])
    for i in range(size):  # light and shadow keep the texture, so there this is positive
        out[14, i] = F(2) * _squashed(F(4) * out[7, i] * out[8, i])
    for i in range(size):
        out[15, i] = F(2) * (F(1) - contrast)
