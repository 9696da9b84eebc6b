"""Whether the ground's texture shows through a darkening, as in a shadow, or is hidden by it."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.frame import BLACK, Bytes, Floats

UNDECIDED, VOTE = 128, 100  # the level of no evidence, and what a unanimous patch adds or takes
LEAST_SLOPE = 5.0  # grey levels across two cells that the dimmed ground needs for a cell to vote
LEAST_DIMMING = 0.08  # share of the light that a cell must have lost to vote
PATCH = 9  # cells to a side over which votes are averaged

F = np.float32


def showing_through(prediction: Bytes, residual: Floats) -> Bytes:
    """Above `UNDECIDED` where the luma's texture shows, and below where it is hidden."""
    votes = np.full(prediction.shape, UNDECIDED, np.uint8)
    _vote_on_slopes(prediction, residual, votes)
    return np.asarray(cv2.blur(votes, (PATCH, PATCH)), np.uint8)


@kernel
def _vote_on_slopes(prediction: Bytes, residual: Floats, votes: Bytes) -> None:
    for y in range(1, len(votes) - 1):
        up, row, down = prediction[y - 1], prediction[y], prediction[y + 1]
        above, change, below, out = residual[y - 1], residual[y], residual[y + 1], votes[y]
        for x in range(len(out) - 2):
            lost = -change[x + 1] / max(F(row[x + 1]) - F(BLACK), F(1))
            across, along = F(row[x + 2]) - F(row[x]), F(down[x + 1]) - F(up[x + 1])
            seen_across = across + change[x + 2] - change[x]
            seen_along = along + below[x + 1] - above[x + 1]
            across, along = across * (F(1) - lost), along * (F(1) - lost)
            expected = across**2 + along**2
            missed = (seen_across - across) ** 2 + (seen_along - along) ** 2
            vote = UNDECIDED + VOTE if missed < F(0.5) * expected else UNDECIDED - VOTE
            counts = (lost > F(LEAST_DIMMING)) & (expected > F(LEAST_SLOPE**2))
            out[x + 1] = vote if counts else UNDECIDED
