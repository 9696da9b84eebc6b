"""The picture that flows from the reader, through the engine, to the writers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, Protocol, runtime_checkable

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.errors import ReprocsError

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Matrix = Literal["bt601", "bt709"]

BLACK, WHITE, NEUTRAL = 16, 235, 128  # limited-range levels: luma's ends, and colourless chroma
_RED_AND_BLUE_WEIGHTS = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}


class Gap(IntEnum):
    """What lies between a frame and the one before it, from the mildest to the worst."""

    NONE = 0
    SEAM = 1
    """A new file begins, and the footage carries on."""
    MISSING = 2
    """Footage is missing."""
    CHANGED_SCENE = 3
    """Footage is missing, and objects came or went meanwhile."""
    OTHER_VIEW = 4

    def needs_relearning(self, has_model: bool) -> bool:
        """Whether the scene must be learned again. A saved model holds until the view changes."""
        return self >= (Gap.OTHER_VIEW if has_model else Gap.CHANGED_SCENE)


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright picture at its displayed size, as 8-bit limited-range YUV 4:2:0.

    That is what most decoders give and what our encoders take, so most frames are never
    converted. `y` is (height, width); `u` and `v` are half that, rounded up. The planes may be
    views with padded rows, and nobody writes to them.
    """

    y: Bytes
    u: Bytes
    v: Bytes
    time: float = 0.0
    """Seconds from the source's first frame."""
    matrix: Matrix = "bt601"
    original: Bytes | None = field(default=None, repr=False)
    """The RGB or grey array that the planes were made from, if there was one."""
    gap: Gap = Gap.NONE

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.y.shape[1], self.y.shape[0]

    @property
    def planes(self) -> tuple[Bytes, Bytes, Bytes]:
        return self.y, self.u, self.v

    @classmethod
    def from_array(cls, pixels: Bytes, time: float = 0.0) -> "Frame":
        """Convert 8-bit RGB (height, width, 3) or grey (height, width) pixels."""
        if pixels.dtype != np.uint8 or not pixels.size or pixels.shape[2:] not in ((), (3,)):
            raise ReprocsError(f"need 8-bit RGB or grey pixels, got {pixels.dtype} {pixels.shape}")
        height, width = pixels.shape[:2]
        rgb = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        if height % 2 or width % 2:
            rgb = cv2.copyMakeBorder(rgb, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        packed = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420), np.uint8)
        u, v = packed[len(rgb) :].reshape(2, (height + 1) // 2, (width + 1) // 2)
        return cls(packed[:height, :width], u, v, time, original=pixels)

    def rgb(self) -> Bytes:
        """Return a new (height, width, 3) array."""
        if self.original is not None:
            return np.dstack([self.original] * (3 if self.original.ndim == 2 else 1))
        width, height = self.size
        u, v = (cv2.resize(p, None, fx=2, fy=2)[:height, :width] for p in (self.u, self.v))
        return np.asarray(cv2.transform(cv2.merge([self.y, u, v]), to_rgb(self.matrix)), np.uint8)


def to_rgb(matrix: Matrix) -> NDArray[np.float64]:
    """The (3, 4) affine map from Y, U and V to red, green and blue."""
    red, blue = _RED_AND_BLUE_WEIGHTS[matrix]
    green, from_u, from_v = 1 - red - blue, 2 * (1 - blue), 2 * (1 - red)
    mix = np.array(
        [[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]]
    ) * (255 / np.array([WHITE - BLACK, 224, 224]))
    return np.column_stack([mix, -mix @ [BLACK, NEUTRAL, NEUTRAL]])


@runtime_checkable
class Footage(Protocol):
    """Frames in order, with a way to look at those still to come. An open video is one."""

    @property
    def seekable(self) -> bool:
        """Whether `preview` can reach far ahead without buffering."""

    def __iter__(self) -> Iterator[Frame]: ...

    def preview(self, start: float, seconds: float, count: int) -> Iterator[Frame]:
        """Yield, in order, at most `count` frames spread over `seconds` from time `start`.

        `start` is the time of the frame that iteration gave last. Where the footage ends sooner,
        the frames are spread over what is left. Iteration is not disturbed.
        """
