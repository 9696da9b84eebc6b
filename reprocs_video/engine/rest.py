"""Which objects are moving, and how long the others have lain still."""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.support import Piece
from reprocs_video.frame import Floats

CHANGE_FLOOR = 10.0  # grey levels: a cell has changed if it differs by this, and by `CHANGE_NOISE`
CHANGE_NOISE = 5.0  # noise units
LIGHT_SHARE = 0.2  # of an object's contrast, by which the light alone may change it
RECENT = 0.15  # seconds for which a change counts as motion
MOVING_SHARE = 0.01  # of an object's cells, that must have changed for it to be moving
RESTED_SHARE = 0.85  # of an object's cells, that must have rested for it to become scenery
SETBACK = 4.0  # seconds of rest lost for each second that a cell looks different

F = np.float32


class Rest:
    """Follows each cell's luma residual, which light does not change."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.state = np.zeros((4, *shape), F)
        """The last look and the seconds since it changed; the lasting look and its seconds."""

    def observe(self, piece: Piece, residual: Floats, noise: Floats, elapsed: float) -> bool:
        """Advance the clocks of one object's cells, and return whether it is moving."""
        top, left = (span.start for span in piece.box)
        changed = _advance(piece.cells, top, left, residual[0], noise[0], F(elapsed), self.state)
        return bool(changed >= max(MOVING_SHARE * piece.area, 2))

    def has_rested(self, piece: Piece, seconds: float) -> bool:
        rested = piece.cells * (self.state[3][piece.box] >= seconds)
        return cv2.countNonZero(rested) >= RESTED_SHARE * piece.area

    def forget_outside(self, cover: Plane) -> None:
        self.state *= cover > 0


@kernel
def _advance(
    cells: Plane,
    top: int,
    left: int,
    residual: Floats,
    noise: Floats,
    elapsed: float,
    state: Floats,
) -> int:
    """Two looks are kept, so that a passer-by sets a parked car's clock back, and not to zero."""
    changed = 0
    for row in range(cells.shape[0]):
        y, span = top + row, slice(left, left + cells.shape[1])
        inside, seen, variance = cells[row], residual[y, span], noise[y, span]
        last, quiet, lasting, rested = (
            state[0, y, span],
            state[1, y, span],
            state[2, y, span],
            state[3, y, span],
        )
        for x in range(inside.size):
            limit = F(CHANGE_FLOOR**2) + F(CHANGE_NOISE**2) * variance[x]
            differs = (seen[x] - last[x]) ** 2 > limit + (F(LIGHT_SHARE) * last[x]) ** 2
            last[x] = seen[x] if differs else last[x]
            quiet[x] = F(0) if differs else quiet[x] + elapsed
            changed += (inside[x] != 0) & (quiet[x] < F(RECENT))
        for x in range(inside.size):
            limit = F(CHANGE_FLOOR**2) + F(CHANGE_NOISE**2) * variance[x]
            same = (seen[x] - lasting[x]) ** 2 <= limit + (F(LIGHT_SHARE) * lasting[x]) ** 2
            clock = rested[x] + (elapsed if same else F(-SETBACK) * elapsed)
            lasting[x] = seen[x] if clock <= F(0) else lasting[x]
            rested[x] = max(clock, F(0))
    return changed
