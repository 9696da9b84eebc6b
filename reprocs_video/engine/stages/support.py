"""The paper's support: the cells where |s| exceeds ω, which is set by each cell's own noise."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.engine.learning.noise import copy_border, cross, luma_features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.frame import BLACK, Bytes, Floats

OMEGA = 4.0  # noise units
CALM = 1.5  # noise units that an empty cell has; no sensitivity takes ω under them
NOISE_FLOOR = 2.0  # grey levels: the least noise assumed
RELATIVE_FLOOR = 0.02  # share of the brightness that is added to the luma's noise
PERSISTENCE = 1.0  # logits in favour of a cell that was inside an object
SHADE_LEVEL = 2.0  # noise units of darkening that may be a shadow

F = np.float32
_MEAN_OF_THREE = np.full(3, 1 / 3, F)


class Support(NamedTuple):
    logits: Plane
    """(h, w): above 0 on the support, and higher where that is surer."""
    sizes: Plane
    """|s| − ω, in noise units. Cells above 0 are the candidates for the support."""
    darker: Plane
    """255 where the picture is darker than the background."""
    sides: Floats | None = None
    """As in a `Verdict`. None if the network was not asked."""


def threshold(fit: Fit, sensitivity: float) -> Support:
    shape = fit.picture.shape[1:]
    sizes, darker = np.empty(shape, F), np.empty(shape, np.uint8)
    measure_cells(
        flat(fit.picture), flat(fit.background), flat(fit.noise), shape[1],
        F(sensitivity), F(fit.contrast**0.5), flat(sizes), flat(darker),
    )  # fmt: skip
    copy_border(sizes)
    copy_border(darker)
    smooth = cv2.sepFilter2D(sizes, -1, _MEAN_OF_THREE, _MEAN_OF_THREE)  # quicker than `blur`
    return Support(smooth, smooth, darker)


def persisting(support: Support, objects: Plane) -> Support:
    """Hysteresis: where `objects` were a picture ago, less evidence is needed, but some is."""
    return support._replace(logits=_favoured(support.logits, support.sizes, objects))


@kernel
def _favoured(logits: Floats, sizes: Floats, objects: Bytes) -> Floats:
    favoured = np.empty_like(logits)
    for y in range(logits.shape[0]):
        for x in range(logits.shape[1]):
            persists = (objects[y, x] > 0) & (sizes[y, x] > F(-OMEGA / 2.5))
            favoured[y, x] = logits[y, x] + (F(PERSISTENCE) if persists else F(0))
    return favoured


@kernel
def measure_cells(
    picture: Bytes,
    background: Bytes,
    noise: Floats,
    width: int,
    gain: F,
    contrast: F,
    logits: Floats,
    shade: Bytes,
) -> None:
    """|s| − ω in noise units, from luma, chroma and gradient. A cap keeps blurred edges thin."""
    luma, lit, residual = picture[0], background[0], np.empty(logits.size, F)
    for i in range(residual.size):
        residual[i] = F(luma[i]) - F(lit[i])
    up, left, y, right, down = cross(residual, width)
    u, v, brightness = picture[1, width:], picture[2, width:], lit[width:]
    usual_u, usual_v = background[1, width:], background[2, width:]
    levels, chromas, gradients = noise[0, width:], noise[1, width:], noise[2, width:]
    out, shaded, floor = logits[width:], shade[width:], (F(NOISE_FLOOR) * contrast) ** 2
    pivot = F(CALM) if gain > 1 else F(0)
    relative = F(RELATIVE_FLOOR) * contrast
    for i in range(down.size):
        level, gradient = luma_features(up[i], left[i], y[i], right[i], down[i])
        level /= levels[i] + floor + (relative * (F(brightness[i]) - F(BLACK))) ** 2
        chroma = (F(u[i]) - F(usual_u[i])) ** 2 + (F(v[i]) - F(usual_v[i])) ** 2
        total = level + gradient / (gradients[i] + floor) + chroma / (chromas[i] + floor)
        out[i] = min((np.sqrt(total) - pivot) * gain + pivot, F(3 * OMEGA)) - F(OMEGA)
        shaded[i] = 255 if (y[i] < F(0)) & (level > F(SHADE_LEVEL**2)) else 0
