"""What the engine says of one frame."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import Bytes, Frame

TRACK_PATIENCE = 3.0
"""Seconds of absence after which a track never returns, unless the number of objects is given."""


class Blob(NamedTuple):
    """One object in one frame, in pixels of the input."""

    x: int
    y: int
    width: int
    height: int
    centre_x: float
    centre_y: float
    area: int
    moving: bool
    """False once it has come to rest: it is then still foreground, but no longer activity."""
    track: int
    """Who it is, counted from 1. No two blobs of a frame share a number."""
    camera_shift: complex = 0j
    """The x + iy by which the camera's motion has moved this spot of the scene since the start."""

    @property
    def xyxy(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom. The last two are exclusive, as in a slice."""
        return self.x, self.y, self.x + self.width, self.y + self.height


class Figures(NamedTuple):
    """The engine's own measurements of one frame."""

    residual: float
    """The root mean square of Φl, the background that the model misses, in grey levels."""
    rank: int
    """The learned directions in the basis."""
    solver_iterations: int
    milliseconds: float
    model_changes: int
    """How often, so far, the subspace has changed or a new scene was learned."""


class Layers(Protocol):
    """Draws one frame's pictures on demand, at the input's size, at any time and in any thread."""

    def mask(self) -> Bytes: ...

    def object_masks(self) -> NDArray[np.bool_]: ...

    def background(self, mask: Bytes) -> Frame: ...

    def foreground(self, mask: Bytes) -> Frame: ...


@dataclass(frozen=True, eq=False)
class Separation:
    """One frame, split. Each picture is drawn when it is first asked for."""

    index: int
    """Counts the frames given to the engine, from 0."""
    frame: Frame = field(repr=False)
    blobs: tuple[Blob, ...]
    figures: Figures
    layers: Layers = field(repr=False)

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def foreground_fraction(self) -> float:
        return sum(blob.area for blob in self.blobs) / self.frame.y.size

    @cached_property
    def mask_plane(self) -> Bytes:
        """The mask as a grey picture, 0 or 255."""
        return self.layers.mask()

    @cached_property
    def background_frame(self) -> Frame:
        return self.layers.background(self.mask_plane)

    @cached_property
    def foreground_frame(self) -> Frame:
        return self.layers.foreground(self.mask_plane)

    @cached_property
    def mask(self) -> NDArray[np.bool_]:
        """(height, width): true on the objects."""
        return self.mask_plane > 0

    @cached_property
    def image(self) -> Bytes:
        """The input picture: RGB, or grey for a grey array."""
        return self._like_input(self.frame.rgb())

    @cached_property
    def object_masks(self) -> NDArray[np.bool_]:
        """(objects, height, width): each object's own mask, in the order of `blobs`."""
        return self.layers.object_masks()

    @cached_property
    def background(self) -> Bytes:
        """The scene without its objects and their shadows: RGB, or grey for a grey array."""
        return self._like_input(self.background_frame.rgb())

    @cached_property
    def foreground(self) -> Bytes:
        """The objects in their own colours, on black: RGB, or grey for a grey array."""
        return self._like_input(self.frame.rgb() * self.mask[..., None])

    def _like_input(self, rgb: Bytes) -> Bytes:
        is_grey = self.frame.original is not None and self.frame.original.ndim == 2
        return np.ascontiguousarray(rgb[..., 1]) if is_grey else rgb
