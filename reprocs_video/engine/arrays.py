"""Makes footage of a caller's arrays."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from reprocs_video.depth import NARROW_RANGE, Curve, Deep, Exposure
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame

BUFFER_BYTES = 400_000_000  # the most that looking ahead may hold


class ArrayConverter:
    """Makes frames of RGB, RGBA or grey arrays. Deep ones get the curve that suits the first."""

    def __init__(self) -> None:
        self._curve: Curve | None = None

    def frame(self, given: Any, time: float) -> Frame:
        pixels = _without_alpha(np.asarray(given))
        if pixels.dtype != np.uint8:
            self._curve = self._curve or _curve_for(pixels)
            pixels = self._curve(pixels)
        # A copy, since callers reuse their buffers while we still look ahead.
        return Frame.from_array(np.array(pixels, order="C"), time)


def _without_alpha(pixels: Deep) -> Deep:
    if pixels.ndim < 2 or not pixels.size or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ReprocsError(f"a frame is (height, width) or (height, width, 3), not {pixels.shape}")
    if pixels.dtype.kind not in "buif":
        raise ReprocsError(f"a frame must hold numbers, not {pixels.dtype}")
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3]


def _curve_for(pixels: Deep) -> Curve:
    exposure = Exposure()
    exposure.add(pixels)
    whole = pixels.dtype.kind in "ui"
    top = 65535 if pixels.dtype == np.uint16 else 255 if whole or exposure.most > 2 else 1
    # One flat picture says nothing of the range in use.
    return exposure.curve(top, NARROW_RANGE if exposure.most > exposure.least else 0, whole)


class BufferedFootage:
    """Frames from any source, which we can look ahead in by holding some."""

    seekable = False

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._source = iter(frames)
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
