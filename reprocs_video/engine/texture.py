"""Whether the ground's texture shows through a darkening, as in a shadow, or is hidden by it."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import flat
from reprocs_video.frame import BLACK, Bytes, Floats

UNDECIDED, VOTE = 128, 100  # the level of no evidence, and what a unanimous patch adds or takes
LEAST_SLOPE = 5.0  # grey levels across two cells that the dimmed ground needs for a cell to vote
LEAST_DIMMING = 0.08  # share of the light that a cell must have lost to vote
PATCH = 9  # cells to a side over which votes are averaged

F = np.float32


def showing_through(prediction: Bytes, residual: Floats) -> Bytes:
    """Above `UNDECIDED` where the luma's texture shows, and below where it is hidden."""
    votes = np.full(prediction.shape, UNDECIDED, np.uint8)
    _vote_on_slopes(flat(prediction), flat(residual), prediction.shape[1], flat(votes))
    return np.asarray(cv2.blur(votes, (PATCH, PATCH)), np.uint8)


@kernel
def _vote_on_slopes(lit: Bytes, change: Floats, width: int, votes: Bytes) -> None:
    left, middle, right, below = lit[width - 1 :], lit[width:], lit[width + 1 :], lit[2 * width :]
    change_left, change_right = change[width - 1 :], change[width + 1 :]
    change_middle, change_below, out = change[width:], change[2 * width :], votes[width:]
    for i in range(lit.size - 2 * width):
        lost = -change_middle[i] / max(F(middle[i]) - F(BLACK), F(1))
        across, down = F(right[i]) - F(left[i]), F(below[i]) - F(lit[i])
        expected = (across**2 + down**2) * (F(1) - lost) ** 2
        missed = (change_right[i] - change_left[i] + lost * across) ** 2
        missed += (change_below[i] - change[i] + lost * down) ** 2
        vote = F(UNDECIDED + VOTE) if missed < F(0.5) * expected else F(UNDECIDED - VOTE)
        counts = (lost > F(LEAST_DIMMING)) & (expected > F(LEAST_SLOPE**2))
        out[i] = np.int32(vote if counts else F(UNDECIDED))
