"""The paper's support: the cells where |s| exceeds ω, which is set by each cell's own noise."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, box_around, flat
from reprocs_video.engine.learning.noise import copy_border, cross, luma_features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.frame import BLACK, Bytes, Floats

OMEGA = 4.0  # noise units
NOISE_FLOOR = 2.0  # grey levels: the least noise assumed
RELATIVE_FLOOR = 0.02  # share of the brightness that is added to the luma's noise
PERSISTENCE = 1.0  # logits in favour of a cell that was inside an object
GIANT = 0.55  # share of the picture
SHADE_LEVEL = 2.0  # noise units of darkening that may be a shadow

F = np.float32


class Support(NamedTuple):
    logits: Plane
    """(h, w): above 0 on the support, and higher where that is surer."""
    shade: Plane
    """255 where the picture is darker than the background."""
    ghosts: Plane | None = None
    """255 where the background holds a subject that the picture lacks. Only the network tells."""
    judged: Plane | None = None
    """The tiles that the network was asked about."""


def threshold(fit: Fit, sensitivity: float) -> Support:
    shape = fit.residual.shape[1:]
    sizes, shade = np.zeros(shape, F), np.zeros(shape, np.uint8)
    measure_cells(
        flat(fit.residual), flat(fit.background[0]), flat(fit.noise), shape[1],
        F(sensitivity), flat(sizes), flat(shade),
    )  # fmt: skip
    copy_border(sizes)
    copy_border(shade)
    return Support(cv2.blur(sizes, (3, 3)), shade)


def persisting(support: Support, candidates: Support, objects: Plane) -> Support:
    """Hysteresis: where `objects` were a picture ago, less evidence is needed, but some is.

    Inside a giant, the network sees no outline to go by, so there the candidates count too.
    """
    box = box_around(cv2.boundingRect(objects), 0, objects.shape)
    inside, sizes, logits = objects[box] > 0, candidates.logits[box], support.logits.copy()
    if np.count_nonzero(inside) > GIANT * objects.size:
        logits[box] += (PERSISTENCE + sizes.clip(0)) * inside
    else:
        logits[box] += F(PERSISTENCE) * (inside & (sizes > -OMEGA / 2.5))
    return support._replace(logits=logits)


def with_shadows(cover: Plane, shade: Plane) -> Plane:
    """Add the shade that touches the cover. A quarter of the size is enough to trace it."""
    if not cv2.hasNonZero(cover):
        return cover
    objects, shaded = _quartered(cover) > 0, _quartered(shade) > 127
    count, found = cv2.connectedComponents((shaded | objects).view(np.uint8))
    labels = np.asarray(found, np.int32)
    attached = np.zeros(count, np.uint8)
    attached[labels[objects]] = 255
    shadows = cv2.resize(attached.take(labels) * shaded, cover.shape[::-1])
    return cv2.bitwise_or(cover, cv2.threshold(shadows, 16, 255, cv2.THRESH_BINARY)[1])


def _quartered(plane: Plane) -> Plane:
    for _ in range(2):
        plane = cv2.resize(plane, (plane.shape[1] // 2, plane.shape[0] // 2))
    return plane


@kernel
def measure_cells(
    residual: Floats, lit: Bytes, noise: Floats, width: int, gain: F, logits: Floats, shade: Bytes
) -> None:
    """|s| − ω in noise units, from luma, chroma and gradient. Capped, or bold edges spread."""
    up, left, y, right, down = cross(residual[0], width)
    u, v, brightness = residual[1, width:], residual[2, width:], lit[width:]
    levels, chromas, gradients = noise[0, width:], noise[1, width:], noise[2, width:]
    out, shaded, floor = logits[width:], shade[width:], F(NOISE_FLOOR**2)
    for i in range(down.size):
        level, gradient = luma_features(up[i], left[i], y[i], right[i], down[i])
        level /= levels[i] + floor + (F(RELATIVE_FLOOR) * (F(brightness[i]) - F(BLACK))) ** 2
        total = (
            level
            + gradient / (gradients[i] + floor)
            + (u[i] ** 2 + v[i] ** 2) / (chromas[i] + floor)
        )
        out[i] = min(np.sqrt(total) * gain, F(3 * OMEGA)) - F(OMEGA)
        shaded[i] = 255 if (y[i] < F(0)) & (level > F(SHADE_LEVEL**2)) else 0
