"""Makes footage of a caller's arrays."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame

BUFFER_BYTES = 400_000_000  # the most that looking ahead may hold


def as_frame(given: Any, time: float) -> Frame:
    """Take a `Frame`, or RGB, RGBA or grey pixels: 8-bit, 16-bit, or floats from 0 to 1."""
    if isinstance(given, Frame):
        return given
    pixels = np.asarray(given)
    if pixels.ndim == 3 and pixels.shape[2] in (1, 4):
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3]
    if pixels.ndim < 2 or not pixels.size or pixels.shape[2:] not in ((), (3,)):
        raise ReprocsError(
            f"a frame must be (height, width) or (height, width, 3), not {pixels.shape}"
        )
    # A copy, since callers reuse their buffers while we still look ahead.
    return Frame.from_array(np.array(_eight_bits(pixels), np.uint8, order="C"), time)


def _eight_bits(pixels: Any) -> Any:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "buif":
        raise ReprocsError(f"a frame must hold numbers, not {pixels.dtype}")
    white = 1 if pixels.dtype.kind in "bf" else 65535 if pixels.dtype == np.uint16 else 255
    if not (pixels.min() >= 0 and pixels.max() <= white):
        raise ReprocsError(f"a frame of {pixels.dtype} must lie between 0 and {white}; scale it")
    return pixels * (255 / white) + 0.5


class BufferedFootage:
    """Any iterable of frames or arrays, which we can look ahead in by holding some."""

    seekable = False

    def __init__(self, frames: Iterable[Any], frame_rate: float) -> None:
        self._source = (as_frame(given, index / frame_rate) for index, given in enumerate(frames))
        self._ahead: deque[Frame] = deque()

    def __iter__(self) -> Iterator[Frame]:
        while self._ahead or self._read():
            yield self._ahead[0]
            self._ahead.popleft()

    def preview(self, start: float, seconds: float, count: int) -> Iterator[Frame]:
        ahead = self._ahead
        pixels = ahead[0].y.size
        most = BUFFER_BYTES / (pixels * (1.5 if ahead[0].original is None else 4.5))
        while ahead[-1].time < start + seconds and len(ahead) < most and self._read():
            pass
        within = [frame for frame in ahead if frame.time <= start + seconds]
        chosen = np.unique(np.linspace(0, len(within) - 1, count).round().astype(int))
        return (within[index] for index in chosen)

    def _read(self) -> bool:
        frame = next(self._source, None)
        if frame is not None:
            self._ahead.append(frame)
        return frame is not None
