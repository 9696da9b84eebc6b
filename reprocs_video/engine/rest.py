"""Which objects are moving, and how long the others have lain still."""

import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.camera import warped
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
    """Follows the luma residual, which light barely changes, on the even rows."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.state = np.zeros((4, *shape), F)
        """The last look and the seconds since it changed; the lasting look and its seconds."""

    def observe(self, piece: Piece, residual: Floats, noise: Floats, elapsed: float) -> bool:
        """Advance the clocks of one object's cells, and return whether it is moving."""
        top, left = (span.start for span in piece.box)
        changed = _advance(piece.cells, top, left, residual[0], noise[0], F(elapsed), self.state)
        return bool(2 * changed >= max(MOVING_SHARE * piece.area, 3))

    def has_rested(self, piece: Piece, seconds: float) -> bool:
        followed = slice(piece.box[0].start % 2, None, 2)
        clocks = self.state[3][piece.box][followed][piece.cells[followed] > 0]
        return bool(np.count_nonzero(clocks >= seconds) > RESTED_SHARE * len(clocks))

    def move(self, pose: Plane) -> None:
        self.state[:, 1::2] = self.state[:, :-1:2]
        self.state = warped(self.state, pose)

    def forget_outside(self, cover: Plane) -> None:
        self.state[:, ::2] *= cover[::2] > 0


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
    for row in range(top % 2, cells.shape[0], 2):
        for column in range(cells.shape[1]):
            y, x = np.uint64(top + row), np.uint64(left + column)
            seen, last, lasting = residual[y, x], state[0, y, x], state[2, y, x]
            limit = F(CHANGE_FLOOR**2) + F(CHANGE_NOISE**2) * noise[y, x]
            differs = (seen - last) ** 2 > limit + (F(LIGHT_SHARE) * last) ** 2
            quiet = F(0) if differs else state[1, y, x] + elapsed
            changed += (cells[row, column] != 0) & (quiet < F(RECENT))
            same = (seen - lasting) ** 2 <= limit + (F(LIGHT_SHARE) * lasting) ** 2
            rested = max(state[3, y, x] + (elapsed if same else F(-SETBACK) * elapsed), F(0))
            state[0, y, x], state[1, y, x] = seen if differs else last, quiet
            state[2, y, x], state[3, y, x] = lasting if rested > 0 else seen, rested
    return changed
