"""Whether the ground's texture shows through a darkening, as in a shadow, or is hidden by it."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, box_around, flat
from reprocs_video.engine.noise import cross
from reprocs_video.frame import BLACK, Bytes, Floats

UNDECIDED, VOTE = 128, 100  # the level of no evidence, and what a unanimous patch adds or takes
LEAST_SLOPE = 5.0  # grey levels across two cells that the dimmed ground needs for a cell to vote
LEAST_DIMMING = 0.08  # share of the light that a cell must have lost to vote
PATCH = 5  # cells to a side over which votes are averaged, twice

F = np.float32


def showing_through(prediction: Bytes, residual: Floats, last_shade: Plane) -> Bytes:
    """Above `UNDECIDED` where the luma's texture shows, and below where it is hidden.

    Only the rows near the last picture's shade are looked at.
    """
    votes = np.full(prediction.shape, UNDECIDED, np.uint8)
    rectangle = cv2.boundingRect(last_shade)
    if rectangle[2]:
        rows = box_around(rectangle, 2 * PATCH, votes.shape)[0]
        band = votes[rows]
        _vote_on_slopes(flat(prediction[rows]), flat(residual[rows]), band.shape[1], flat(band))
        cv2.blur(cv2.blur(band, (PATCH, PATCH)), (PATCH, PATCH), band)
    return votes


@kernel
def _vote_on_slopes(prediction: Bytes, residual: Floats, width: int, votes: Bytes) -> None:
    lit_up, lit_left, lit, lit_right, lit_down = cross(prediction, width)
    up, left, change, right, down = cross(residual, width)
    out = votes[width:]
    for i in range(down.size):
        lost = -change[i] / max(F(lit[i]) - F(BLACK), F(1))
        across, along = F(lit_right[i]) - F(lit_left[i]), F(lit_down[i]) - F(lit_up[i])
        expected = (across**2 + along**2) * (F(1) - lost) ** 2
        missed = (right[i] - left[i] + lost * across) ** 2 + (down[i] - up[i] + lost * along) ** 2
        vote = F(UNDECIDED + VOTE) if missed < F(0.5) * expected else F(UNDECIDED - VOTE)
        counts = (lost > F(LEAST_DIMMING)) & (expected > F(LEAST_SLOPE**2))
        out[i] = np.int32(vote if counts else F(UNDECIDED))
