"""One picture as a scene has split it, at the working size."""

from typing import NamedTuple

import numpy as np

from reprocs_video.engine.camera import warped
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.support import Piece, mask_of, outlines, with_margins
from reprocs_video.frame import Bytes


class Finding(NamedTuple):
    picture: Bytes
    prediction: Bytes
    moving: list[Piece]
    resting: list[Piece]
    cover: Plane
    """The objects and a margin."""
    shade: Plane
    residual: float = 0.0
    rank: int = 0
    solver_steps: int = 0

    @classmethod
    def of_nothing(cls, picture: Bytes) -> "Finding":
        nothing = np.zeros_like(picture[0])
        return cls(picture, picture, [], [], nothing, nothing)

    def seen_from(self, pose: Plane, picture: Bytes) -> "Finding":
        """Move a finding from the model's view to that of the camera's own `picture`."""
        moving, resting = (_moved(p, pose, self.cover.shape) for p in (self.moving, self.resting))
        return self._replace(
            picture=picture,
            prediction=warped(self.prediction, pose, beyond=picture),
            moving=moving,
            resting=resting,
            cover=with_margins(moving + resting, self.cover.shape),
            shade=warped(self.shade[None], pose)[0],
        )


def _moved(pieces: list[Piece], pose: Plane, shape: tuple[int, ...]) -> list[Piece]:
    if not pieces:
        return []
    mask = (warped(mask_of(pieces, shape)[None], pose)[0] > 127) * np.uint8(255)
    parts = ((box, cells & mask[box]) for box, cells in outlines(mask))
    return [Piece(box, cells, int(np.count_nonzero(cells))) for box, cells in parts]
