"""How surely each cell differs from the background, in units of that cell's own noise."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.clock import rate
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.texture import UNDECIDED, showing_through
from reprocs_video.engine.views import GREY, colourfulness
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Floats

STEPS = 12  # of a stored score, to one noise unit
LUMA_FLOOR, CHROMA_FLOOR, GRADIENT_FLOOR = 3.0, 2.5, 2.5  # grey levels: the least noise assumed
RELATIVE_FLOOR = 0.03  # share of the brightness that is added to the luma's noise
STILL_SLACK, MOVING_SLACK = 0.1, 0.4  # cells that the background's edges may be off by
DEEPEST_SHADOW = 0.5  # share of the light that a shadow may take
SHADOW_WEIGHT = 0.1  # of a darkening that keeps its hue
GREY_GAIN = 1.2  # on the scores of grey video, which lacks one feature of the three
HIDDEN = 40  # percent of a patch's cells by which the vote on its texture must be won
SHADOW_EDGE = 4.0  # times that weight, for the same darkening's gradient
SHADOW_HUE = 3.0  # noise units within which the hue counts as kept
SHADE_LEVEL = 2.0  # noise units of darkening that are marked as shade
USUAL_SCORE = (
    1.2  # noise units: a higher lower-quartile score means that the noise has risen everywhere
)
NOISE_MEMORY = 2.5  # seconds
MEAN_MEMORY = 2.0  # seconds
BLINK_BOOST = 4.0  # added to the divisor of a cell's score if it blinked on every frame
OUTLIER = 4.0  # noise units at which one frame's say in the noise is capped

F = np.float32


class Evidence:
    """Scores residuals on luma, chroma and gradient together, and learns their noise."""

    def __init__(self, noise: Floats) -> None:
        self.noise = noise
        """(3, h, w): the variance of each of the three features."""
        self.blinking = np.zeros_like(noise[0])
        self.score = np.zeros(noise.shape[1:], np.uint8)
        """In `STEPS` to the noise unit."""
        self.shade = np.zeros_like(self.score)
        """255 where the picture is a little darker than the background."""
        self.unrest = 1.0
        """How many times noisier than usual the whole of the last picture was."""
        self._features = np.zeros_like(noise)
        self._above = np.zeros_like(self.score)

    def weigh(
        self, prediction: Bytes, residual: Floats, last_support: Plane, cells: Plane, moving: bool
    ) -> None:
        """Set `score` and `shade`. `cells` is a sample on which to judge the whole picture."""
        residual_features(residual, self._features)
        is_grey = colourfulness(prediction) < GREY
        shadow_weight, gain = (1.0, GREY_GAIN) if is_grey else (SHADOW_WEIGHT, 1.0)
        slack = MOVING_SLACK if moving else STILL_SLACK
        clear = cells[last_support.reshape(-1).take(cells) == 0]
        through = showing_through(prediction[0], residual[0])
        for _ in range(2):
            score_pixels(
                prediction, residual, self._features, self.noise, self.blinking, through,
                F(shadow_weight), F(slack), F(gain * STEPS / self.unrest), self.score, self.shade,
            )  # fmt: skip
            before, self.unrest = self.unrest, self._unrest_on(clear)
            if self.unrest < 1.15 * before:
                break

    def learn(
        self, mean: Floats, residual: Floats, cover: Plane, above: Plane, span: float
    ) -> None:
        """Move the mean and the noise toward the last picture, outside `cover`.

        `above` marks the cells over the threshold, and `span` is the seconds since the last call.
        """
        blinked = cv2.bitwise_xor(above, self._above)
        self._above = above
        _learn(
            residual.reshape(3, -1), self._features.reshape(3, -1), cover.reshape(-1),
            blinked.reshape(-1), F(rate(span, MEAN_MEMORY)), F(rate(span, NOISE_MEMORY)),
            mean.reshape(3, -1), self.noise.reshape(3, -1), self.blinking.reshape(-1),
        )  # fmt: skip

    def _unrest_on(self, cells: Plane) -> float:
        if not len(cells):
            return self.unrest
        scores = self.score.reshape(-1).take(cells)
        median = float(np.partition(scores, len(scores) // 4)[len(scores) // 4])
        return min(max(1.0, self.unrest * median / (STEPS * USUAL_SCORE)), 4.0)


@kernel
def residual_features(residual: Floats, features: Floats) -> None:
    """Fill `features` with the squares of smoothed luma, of chroma and of luma's gradient."""
    height, width = residual.shape[1:]
    for y in range(height):
        up, row, down = (
            residual[0, max(y - 1, 0)],
            residual[0, y],
            residual[0, min(y + 1, height - 1)],
        )
        luma, chroma, gradient = features[0, y], features[1, y], features[2, y]
        for x in range(width - 2):
            around = row[x] + row[x + 2] + up[x + 1] + down[x + 1]
            luma[x + 1] = (F(0.4) * row[x + 1] + F(0.15) * around) ** 2
        for x in range(width - 2):
            gradient[x + 1] = ((row[x + 2] - row[x]) ** 2 + (down[x + 1] - up[x + 1]) ** 2) * F(
                0.25
            )
        luma[0], luma[width - 1] = luma[1], luma[width - 2]
        gradient[0], gradient[width - 1] = gradient[1], gradient[width - 2]
        u, v = residual[1, y], residual[2, y]
        for x in range(width):
            chroma[x] = u[x] ** 2 + v[x] ** 2


@kernel
def score_pixels(
    prediction: Bytes,
    residual: Floats,
    features: Floats,
    noise: Floats,
    blinking: Floats,
    through: Bytes,
    shadow_weight: float,
    slack: float,
    scale: float,
    score: Bytes,
    shade: Bytes,
) -> None:
    height, width = score.shape
    misplaced = np.zeros(width, np.float32)
    for y in range(height):
        level = prediction[0, y]
        up, down = prediction[0, max(y - 1, 0)], prediction[0, min(y + 1, height - 1)]
        for x in range(width - 2):
            slope = (F(level[x + 2]) - F(level[x])) ** 2 + (F(down[x + 1]) - F(up[x + 1])) ** 2
            misplaced[x + 1] = slope * slack * slack * F(0.25)
        misplaced[0], misplaced[width - 1] = misplaced[1], misplaced[width - 2]
        for x in range(width):
            brightness = F(level[x]) - F(BLACK)
            change = residual[0, y, x] / (max(brightness, F(0)) + F(8))
            dim = (change < F(0)) & (change > F(-DEEPEST_SHADOW))
            shaded_u = residual[1, y, x] - change * (F(prediction[1, y, x]) - F(NEUTRAL))
            shaded_v = residual[2, y, x] - change * (F(prediction[2, y, x]) - F(NEUTRAL))
            chroma = features[1, y, x]
            chroma = min(chroma, shaded_u**2 + shaded_v**2) if dim else chroma
            chroma /= noise[1, y, x] + F(CHROMA_FLOOR**2)
            floor = F(LUMA_FLOOR**2) + (F(RELATIVE_FLOOR) * brightness) ** 2 + misplaced[x]
            luma = features[0, y, x] / (noise[0, y, x] + floor)
            shade[y, x] = 255 if (change < F(0)) & (luma > F(SHADE_LEVEL**2)) else 0
            shadow = dim & (chroma < F(SHADOW_HUE**2)) & (through[y, x] > UNDECIDED - HIDDEN)
            luma *= shadow_weight if shadow else F(1)
            gradient = features[2, y, x] / (noise[2, y, x] + F(GRADIENT_FLOOR**2) + misplaced[x])
            gradient *= min(F(SHADOW_EDGE) * shadow_weight, F(1)) if shadow else F(1)
            total = np.sqrt(luma + chroma + gradient) * scale / (F(1) + blinking[y, x])
            score[y, x] = np.int32(min(total, F(255)))


@kernel
def _learn(
    residual: Floats,
    features: Floats,
    cover: Bytes,
    blinked: Bytes,
    mean_rate: float,
    noise_rate: float,
    mean: Floats,
    noise: Floats,
    blinking: Floats,
) -> None:
    for c in range(3):
        level, change, variance, feature = mean[c], residual[c], noise[c], features[c]
        for i in range(cover.size):
            level[i] += (mean_rate if cover[i] == 0 else F(0)) * change[i]
        for i in range(cover.size):
            capped = min(feature[i], F(OUTLIER**2) * (variance[i] + F(LUMA_FLOOR)))
            # The added trace keeps a perfectly still cell clear of slow denormal numbers.
            variance[i] += (noise_rate if cover[i] == 0 else F(0)) * (
                capped + F(1e-6) - variance[i]
            )
    for i in range(cover.size):
        target = F(BLINK_BOOST) if (blinked[i] != 0) & (cover[i] == 0) else F(1e-6)
        blinking[i] += noise_rate * (target - blinking[i])
