"""Take small pictures from all over a video, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Frame
from reprocs_video.sampling import reservoir
from reprocs_video.video import Video

COUNT = 320
_MAX_PIXELS = 640 * 360
BURSTS = 40
BURST_FRAMES = 75
LONG = 2 * BURSTS * BURST_FRAMES  # a file with more frames is read in bursts
_JITTER = 0.5  # of the time between bursts, so that they keep no period


@dataclass(frozen=True, eq=False)
class Samples:
    """`pictures` is (count, height, width, YUV) at a reduced size, in the order of `times`."""

    pictures: Bytes
    times: NDArray[np.float64]
    example: Frame
    """One of them at the input's size."""


class FrameSource:
    """The frames to choose from: all of a short input, and bursts from a long file.

    `Video.preview` would favour keyframes, and a lamp can blink in time with those.
    """

    def __init__(self, video: Video, on_frame: Callable[[], object]) -> None:
        self._video, self._on_frame = video, on_frame
        self.damage: str | None = None
        """Where and how the input is broken. Final once iteration has ended."""

    def __iter__(self) -> Iterator[Frame]:
        video, info = self._video, self._video.info
        is_long = video.seekable and (info.expected_frames or 0) > LONG
        for frame in self._bursts(info.duration) if is_long and info.duration else video:
            self._on_frame()
            yield frame
        self.damage = video.damage or self.damage

    def _bursts(self, duration: float) -> Iterator[Frame]:
        yield (first := next(self._video))
        places = np.arange(BURSTS) + np.random.default_rng(0).uniform(0, _JITTER, BURSTS)
        for start in first.time + duration * places / BURSTS:
            try:
                self._video.seek(start, first.time + duration)
                yield from islice(self._video, BURST_FRAMES)
            except ReprocsError:
                self.damage = f"it has no readable frames from {start:.0f} s on"
                return


def take_samples(frames: Iterable[Frame]) -> Samples:
    """Keep a random `COUNT` of the frames: evenly spaced ones could always miss a lamp's blink."""
    times: list[float] = []
    pictures = example = None
    for slot, frame in reservoir(frames, COUNT):
        picture = _reduce(frame)
        if pictures is None:
            pictures = np.empty((COUNT, *picture.shape), np.uint8)
        pictures[slot], times[slot : slot + 1] = picture, [frame.time]
        if len(times) <= COUNT // 2:  # past a fade from black
            example = frame
    if pictures is None or example is None:
        raise ReprocsError("the video has no frames")
    order = np.argsort(times)
    for row in range(pictures.shape[1]):  # by rows, so as not to hold a second copy
        pictures[: len(order), row] = pictures[order, row]
    return Samples(pictures[: len(order)], np.array(times)[order], example)


def _reduce(frame: Frame) -> Bytes:
    width, height = frame.size
    factor = math.ceil(math.sqrt(width * height / _MAX_PIXELS))
    size = max(width // factor, 1), max(height // factor, 1)
    return np.dstack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in frame.planes])
