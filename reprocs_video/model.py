"""A learned scene, as it is saved and applied elsewhere."""

from dataclasses import dataclass

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Floats, Frame


@dataclass(frozen=True, eq=False)
class Model:
    """The empty scene, how it varies and how noisy it is. (h, w) is the reduced working size."""

    plate: Frame
    """The empty scene at the input's size."""
    mean: Floats
    """(3, h, w): the same at the working size, as Y, U and V."""
    basis: Floats
    """(rank, h, w): the learned directions of luma, each scaled by its spread in grey levels."""
    noise: Floats
    """(3, h, w): each pixel's variance in luma, chroma and gradient."""

    def __post_init__(self) -> None:
        height, width = self.plate.y.shape
        half = ((height + 1) // 2, (width + 1) // 2)
        if (
            self.plate.u.shape != half
            or self.plate.v.shape != half
            or self.noise.ndim != 3
            or len(self.noise) != 3
            or not self.noise.size
            or self.mean.shape != self.noise.shape
            or self.basis.shape[1:] != self.noise.shape[1:]
        ):
            raise ReprocsError("the model's arrays do not fit each other")
