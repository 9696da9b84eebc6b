"""Hard shadows, which are too dark to tell from objects by their hue alone.

The sun's shadows all keep the same share of the light. That share is learned where the ground's
texture shows through a darkening, and then finds shadows on plain ground too.
"""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, box_around, square
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Floats

BINS = 40  # of the share of light that a shadow keeps
PATCH, STRIDE = 7, 3  # cells: the side of a patch that may vote, and the step between patches
LEAST_TEXTURE = 3.0  # grey levels of spread that the ground needs in a patch
SHOWS_THROUGH = 0.8  # correlation of a patch with the ground
SLOPE_TOLERANCE = 0.35  # by which texture may dim more or less than brightness, as a share
LIGHTEST = 0.62  # share of the light: a lighter shadow is soft, and its hue gives it away
LEAST_VOTES = 30.0  # patches that must agree on the share
MEMORY = 60.0  # seconds
DEPTH_TOLERANCE = 0.2  # share of the usual shadow's light by which another may differ
FLATNESS = 3.0  # grey levels by which a shadow's slope may differ from the dimmed ground's
TINT_TOLERANCE = 5.0  # grey levels by which its colour may
LEAST_WIDTH, SOLID = 3, 0.8  # a square of so many cells must match by this share, or it is chance
PENUMBRA = 2  # cells around a shadow in which lighter cells belong to it

F = np.float32


class HardShadows:
    def __init__(self) -> None:
        self._votes = np.zeros((BINS, 3))
        """For each share of the light: the patches, and the sums of their tints in U and V."""
        self._look: Floats | None = None

    def learn(self, picture: Bytes, prediction: Bytes, above: Plane, span: float) -> None:
        self._votes *= np.exp(-span / MEMORY)
        _vote(picture, prediction, above, self._votes)
        counts = self._votes[: int(LIGHTEST * BINS), 0]
        peak = int(np.convolve(counts, np.ones(5), "same").argmax())
        near = np.arange(max(peak - 2, 0), peak + 3)
        count, *tint = self._votes[near].sum(0)
        depth = self._votes[near, 0] @ (near + 0.5) / BINS
        self._look = np.array([depth, *tint], F) / F(count) if count >= LEAST_VOTES else None

    def erase(self, score: Plane, picture: Bytes, prediction: Bytes, noise: Floats) -> None:
        """Set the score to zero in hard shadows."""
        if self._look is None:
            return
        marks = np.zeros((2, *score.shape), np.uint8)
        _mark(picture, prediction, noise[2], self._look, marks)
        cores = cv2.compare(cv2.blur(marks[0], (LEAST_WIDTH,) * 2), 255 * SOLID, cv2.CMP_GT)
        reach = LEAST_WIDTH // 2 + PENUMBRA
        box = box_around(cv2.boundingRect(cores), reach, score.shape)
        score[box] &= ~(cv2.dilate(cores[box], square(2 * reach + 1)) & marks[1][box])


@kernel
def _vote(picture: Bytes, prediction: Bytes, above: Bytes, votes: Plane) -> None:
    reach, size = PATCH // 2, PATCH**2
    for y in range(reach, above.shape[0] - reach, STRIDE):
        for x in range(reach, above.shape[1] - reach, STRIDE):
            if above[y, x] == 0 or picture[0, y, x] >= prediction[0, y, x]:
                continue
            seen = lit = seen_squared = lit_squared = product = 0.0
            for row in range(y - reach, y + reach + 1):
                for column in range(x - reach, x + reach + 1):
                    a, b = (
                        picture[0, row, column] - float(BLACK),
                        prediction[0, row, column] - float(BLACK),
                    )
                    seen, lit, product = seen + a, lit + b, product + a * b
                    seen_squared, lit_squared = seen_squared + a * a, lit_squared + b * b
            texture, shown = lit_squared - lit * lit / size, seen_squared - seen * seen / size
            together = product - seen * lit / size
            if texture < size * LEAST_TEXTURE**2 or not 0 < seen < lit:
                continue
            depth = seen / lit
            if (
                together > SHOWS_THROUGH * np.sqrt(texture * max(shown, 1.0))
                and abs(together / texture / depth - 1) < SLOPE_TOLERANCE
            ):
                slot = min(int(depth * BINS), BINS - 1)
                votes[slot, 0] += 1
                for c in range(1, 3):
                    dimmed = depth * (prediction[c, y, x] - float(NEUTRAL))
                    votes[slot, c] += picture[c, y, x] - float(NEUTRAL) - dimmed


@kernel
def _mark(picture: Bytes, prediction: Bytes, noise: Floats, look: Floats, marks: Bytes) -> None:
    """Mark the cells that look like the usual shadow, and those between that and full light."""
    depth, tint_u, tint_v = look[0], look[1], look[2]
    for y in range(picture.shape[1] - 1):
        for x in range(picture.shape[2] - 1):
            kept = (F(picture[0, y, x]) - F(BLACK)) / max(F(prediction[0, y, x]) - F(BLACK), F(1))
            shaded = (F(1) - kept) / (F(1) - depth)
            u = F(picture[1, y, x]) - F(NEUTRAL) - kept * (F(prediction[1, y, x]) - F(NEUTRAL))
            v = F(picture[2, y, x]) - F(NEUTRAL) - kept * (F(prediction[2, y, x]) - F(NEUTRAL))
            tinted = (u - shaded * tint_u) ** 2 + (v - shaded * tint_v) ** 2 < F(TINT_TOLERANCE**2)
            between = tinted & (kept > depth * F(1 - DEPTH_TOLERANCE)) & (kept < F(1.1))
            across = F(picture[0, y, x + 1]) - F(picture[0, y, x])
            across -= depth * (F(prediction[0, y, x + 1]) - F(prediction[0, y, x]))
            down = F(picture[0, y + 1, x]) - F(picture[0, y, x])
            down -= depth * (F(prediction[0, y + 1, x]) - F(prediction[0, y, x]))
            flat = across**2 + down**2 < F(FLATNESS**2) + F(8) * min(noise[y, x], F(FLATNESS**2))
            marks[0, y, x] = 255 if between & flat & (kept < depth * F(1 + DEPTH_TOLERANCE)) else 0
            marks[1, y, x] = 255 if between else 0
