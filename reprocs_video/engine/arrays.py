"""Turn a caller's arrays into frames, and buffer them so that the engine can look ahead."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from reprocs_video.depth import DEPTH_SAMPLES, Curve, Deep, fit_curve
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.sampling import spread
from reprocs_video.settings import Settings

BUFFER_BYTES = 400_000_000  # the most that looking ahead may hold


class ArrayConverter:
    """Makes frames of RGB, RGBA or grey arrays. One curve brings all deep ones to 8 bits."""

    def __init__(self) -> None:
        self._curve: Curve | None = None
        self._opening: list[Deep] = []

    def frames(
        self, arrays: Iterable[Any], first_index: int, settings: Settings
    ) -> Iterator[Frame]:
        """Fit the curve on the lookahead, since the first picture may be dark."""
        source, ahead, held = iter(arrays), deque[Any](), 0
        for given in source:
            if isinstance(given, Frame) or self._curve or np.asarray(given).dtype == np.uint8:
                ahead.append(given)
                break
            ahead.append(np.array(_without_alpha(np.asarray(given))))
            held += ahead[-1].nbytes
            if len(ahead) > settings.lookahead * settings.frame_rate or held > BUFFER_BYTES:
                break
        if held:
            deep = [a for a in ahead if not isinstance(a, Frame)]
            self._curve = fit_curve(spread(deep, DEPTH_SAMPLES))
        waiting = (ahead.popleft() for _ in range(len(ahead)))
        for index, given in enumerate(chain(waiting, source), first_index):
            yield self.frame(given, index, settings)

    def frame(self, given: Any, index: int, settings: Settings) -> Frame:
        if isinstance(given, Frame):
            return given
        pixels = _without_alpha(np.asarray(given))
        if pixels.dtype != np.uint8:
            pixels = (self._curve or self._early_curve(pixels, settings))(pixels)
        # A copy, since callers reuse their buffers while we still look ahead.
        return Frame.from_array(np.array(pixels, order="C"), index / settings.frame_rate)

    def _early_curve(self, pixels: Deep, settings: Settings) -> Curve:
        """Without a lookahead, fit the curve to the first second of pictures that are not flat."""
        if np.ptp(pixels) > 0:
            self._opening.append(pixels.copy())
        curve = fit_curve(self._opening or [pixels])
        if len(self._opening) >= min(settings.frame_rate, DEPTH_SAMPLES):
            self._curve, self._opening = curve, []
        return curve


def _without_alpha(pixels: Deep) -> Deep:
    if pixels.ndim < 2 or not pixels.size or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ReprocsError(f"a frame is (height, width) or (height, width, 3), not {pixels.shape}")
    if pixels.dtype.kind not in "buif":
        raise ReprocsError(f"a frame must hold numbers, not {pixels.dtype}")
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3]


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
        return iter(spread([frame for frame in ahead if frame.time <= start + seconds], count))

    def _read(self) -> bool:
        frame = next(self._source, None)
        if frame is not None:
            self._ahead.append(frame)
        return frame is not None
