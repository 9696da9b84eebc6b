"""Hard shadows, which are too dark to tell from objects by their hue alone.

The sun's shadows all keep the same share of the light. That share is learned where the ground's
texture shows through a darkening, and then finds shadows on plain ground too.
"""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, box_around, flat, square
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

    def erase(
        self, score: Plane, shade: Plane, picture: Bytes, prediction: Bytes, noise: Floats
    ) -> None:
        """Set the score to zero in hard shadows, which can only be where there is `shade`."""
        if self._look is None:
            return
        reach = LEAST_WIDTH // 2 + PENUMBRA
        rows = box_around(cv2.boundingRect(shade), reach, score.shape)[0]
        marks = np.zeros((2, *score[rows].shape), np.uint8)
        start = rows.start * score.shape[1]
        _mark(flat(picture), flat(prediction), flat(noise[2]), start, self._look, marks)
        cores = cv2.blur(marks[0], (LEAST_WIDTH, LEAST_WIDTH))
        cores = cv2.threshold(cores, 255 * SOLID, 255, cv2.THRESH_BINARY)[1]
        score[rows] &= ~(cv2.dilate(cores, square(2 * reach + 1)) & marks[1])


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
def _mark(
    picture: Bytes, prediction: Bytes, noise: Floats, start: int, look: Floats, marks: Bytes
) -> None:
    """Mark the cells that look like the usual shadow, and those between that and full light."""
    depth, tint_u, tint_v, width = look[0], look[1], look[2], marks.shape[2]
    y, u, v = picture[0, start:], picture[1, start:], picture[2, start:]
    lit, lit_u, lit_v = prediction[0, start:], prediction[1, start:], prediction[2, start:]
    right, down, lit_right, lit_down, grain = y[1:], y[width:], lit[1:], lit[width:], noise[start:]
    cores, fringes = marks[0].reshape(-1), marks[1].reshape(-1)
    for i in range(min(cores.size, down.size)):
        kept = (F(y[i]) - F(BLACK)) / max(F(lit[i]) - F(BLACK), F(1))
        shaded = (F(1) - kept) / (F(1) - depth)
        off_u = F(u[i]) - F(NEUTRAL) - kept * (F(lit_u[i]) - F(NEUTRAL)) - shaded * tint_u
        off_v = F(v[i]) - F(NEUTRAL) - kept * (F(lit_v[i]) - F(NEUTRAL)) - shaded * tint_v
        tinted = off_u**2 + off_v**2 < F(TINT_TOLERANCE**2)
        between = tinted & (kept > depth * F(1 - DEPTH_TOLERANCE)) & (kept < F(1.1))
        across = F(right[i]) - F(y[i]) - depth * (F(lit_right[i]) - F(lit[i]))
        along = F(down[i]) - F(y[i]) - depth * (F(lit_down[i]) - F(lit[i]))
        even = across**2 + along**2 < F(FLATNESS**2) + F(8) * min(grain[i], F(FLATNESS**2))
        cores[i] = 255 if between & even & (kept < depth * F(1 + DEPTH_TOLERANCE)) else 0
        fringes[i] = 255 if between else 0
