"""One picture as a scene has split it, at the working size."""

from typing import NamedTuple

import numpy as np

from reprocs_video.engine.grid import Plane
from reprocs_video.frame import Bytes


class Finding(NamedTuple):
    """All planes are cells, in the picture's own view."""

    picture: Bytes
    prediction: Bytes
    mask: Plane
    moving: Plane
    """The part of the mask that is not at rest."""
    cover: Plane
    """Where the background is hidden or shaded."""
    residual: float = 0.0
    rank: int = 0
    solver_steps: int = 0

    @classmethod
    def of_nothing(cls, picture: Bytes) -> "Finding":
        nothing = np.zeros_like(picture[0])
        return cls(picture, picture, nothing, nothing, nothing)
