"""How surely each cell differs from the background, in units of that cell's own noise."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.engine.noise import cross, luma_features
from reprocs_video.engine.texture import UNDECIDED, showing_through
from reprocs_video.engine.views import GREY, colourfulness
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Floats

STEPS = 12  # of a stored score, to one noise unit
LUMA_FLOOR, CHROMA_FLOOR, GRADIENT_FLOOR = 3.0, 2.5, 2.5  # grey levels: the least noise assumed
DAYLIGHT, DIMMEST = (
    70.0,
    0.4,
)  # in a darker scene than this the squared floors shrink, to this share
RELATIVE_FLOOR = 0.03  # share of the brightness that is added to the luma's noise
STILL_SLACK, MOVING_SLACK = 0.1, 0.4  # cells that the background's edges may be off by
GREY_GAIN = 1.2  # on the scores of grey video, which lacks one feature of the three
USUAL_SCORE = 1.2  # noise units: with a higher lower quartile, the noise has risen everywhere
MOST_UNREST = 4.0  # times the usual noise
UNREST_JUMP = 1.15  # times the last unrest, at which the picture is scored again

# A soft shadow is a darkening that keeps its hue and does not hide the ground's texture.
DEEPEST_SHADOW = 0.5  # share of the light that it may take
SHADOW_HUE = 3.0  # noise units within which the hue counts as kept
HIDDEN = 40  # percent of a patch's cells by which the vote must go against the texture
SHADOW_WEIGHT = 0.1  # of its squared luma; grey video has no hue to test, so there it is 1
SHADOW_EDGE = 4.0  # times that weight, for its squared gradient
SHADE_LEVEL = 2.0  # noise units of darkening that are marked as shade

F = np.float32


class Evidence:
    """Scores residuals on luma, chroma and gradient together."""

    def __init__(self, noise: Floats) -> None:
        self.noise = noise
        """(3, h, w): the usual value of each feature."""
        self.score = np.zeros(noise.shape[1:], np.uint8)
        """In `STEPS` to the noise unit."""
        self.shade = np.zeros_like(self.score)
        """255 where the picture is a little darker than the background."""
        self.unrest = 1.0
        """How many times noisier than usual the whole of the last picture was."""

    def weigh(self, prediction: Bytes, residual: Floats, clear: Plane, moving: bool) -> None:
        """Set `score` and `shade`. `clear` lists some cells on which to judge the whole picture."""
        is_grey = colourfulness(prediction) < GREY
        shadow_weight, gain = (1.0, GREY_GAIN) if is_grey else (SHADOW_WEIGHT, 1.0)
        slack = MOVING_SLACK if moving else STILL_SLACK
        dimness = min(max((cv2.mean(prediction[0, ::16])[0] - BLACK) / DAYLIGHT, DIMMEST), 1.0)
        through = showing_through(prediction[0], residual[0], self.shade)
        for _ in range(2):
            score_cells(
                flat(prediction), flat(residual), flat(self.noise),
                flat(through), F(shadow_weight), F(slack), F(dimness),
                F(gain * STEPS / self.unrest), self.score, self.shade,
            )  # fmt: skip
            before, self.unrest = self.unrest, self._unrest_on(clear)
            if self.unrest < UNREST_JUMP * before:
                break

    def _unrest_on(self, cells: Plane) -> float:
        if not len(cells):
            return self.unrest
        scores = self.score.take(cells)
        scores.partition(len(scores) // 4)
        quartile = float(scores[len(scores) // 4]) / STEPS
        return min(max(1.0, self.unrest * quartile / USUAL_SCORE), MOST_UNREST)


@kernel
def score_cells(
    prediction: Bytes,
    residual: Floats,
    variance: Floats,
    through: Bytes,
    shadow_weight: float,
    slack: float,
    dimness: float,
    scale: float,
    score: Bytes,
    shade: Bytes,
) -> None:
    width = score.shape[1]
    lit_up, lit_left, lit, lit_right, lit_down = cross(prediction[0], width)
    up, left, y, right, down = cross(residual[0], width)
    lit_u, lit_v = prediction[1, width:], prediction[2, width:]
    u, v = residual[1, width:], residual[2, width:]
    levels, chromas, gradients = variance[0, width:], variance[1, width:], variance[2, width:]
    votes = through[width:]
    scores, shades = score.reshape(-1)[width:], shade.reshape(-1)[width:]
    edge_weight = min(F(SHADOW_EDGE) * shadow_weight, F(1))
    for i in range(down.size):
        slope = (F(lit_right[i]) - F(lit_left[i])) ** 2 + (F(lit_down[i]) - F(lit_up[i])) ** 2
        misplaced = F(0.25) * slope * slack * slack
        brightness = F(lit[i]) - F(BLACK)
        change = y[i] / (max(brightness, F(0)) + F(8))
        dim = (change < F(0)) & (change > F(-DEEPEST_SHADOW))
        shaded_u = u[i] - change * (F(lit_u[i]) - F(NEUTRAL))
        shaded_v = v[i] - change * (F(lit_v[i]) - F(NEUTRAL))
        chroma = u[i] ** 2 + v[i] ** 2
        chroma = min(chroma, shaded_u**2 + shaded_v**2) if dim else chroma
        chroma /= chromas[i] + dimness * F(CHROMA_FLOOR**2)
        level, gradient = luma_features(up[i], left[i], y[i], right[i], down[i])
        level /= (
            levels[i]
            + dimness * F(LUMA_FLOOR**2)
            + (F(RELATIVE_FLOOR) * brightness) ** 2
            + misplaced
        )
        gradient /= gradients[i] + dimness * F(GRADIENT_FLOOR**2) + misplaced
        shadow = dim & (chroma < F(SHADOW_HUE**2)) & (F(votes[i]) > F(UNDECIDED - HIDDEN))
        total = shadow_weight * level + edge_weight * gradient if shadow else level + gradient
        total = np.sqrt(total + chroma) * scale
        shades[i] = 255 if (change < F(0)) & (level > F(SHADE_LEVEL**2)) else 0
        scores[i] = np.int32(min(total, F(255)))
    _copy_border(score)
    _copy_border(shade)


@kernel
def _copy_border(plane: Bytes) -> None:
    for x in range(plane.shape[1]):
        plane[0, x], plane[-1, x] = plane[1, x], plane[-2, x]
    for y in range(plane.shape[0]):
        plane[y, 0], plane[y, -1] = plane[y, 1], plane[y, -2]
