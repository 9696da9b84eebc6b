"""Small pictures from all over a video, in bounded memory."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Frame
from reprocs_video.sampling import reservoir

COUNT = 320
MAX_PIXELS = 640 * 360


@dataclass(frozen=True, eq=False)
class Samples:
    """`pictures` is (count, height, width, YUV) at a reduced size, in the order of `times`."""

    pictures: Bytes
    times: NDArray[np.float64]
    example: Frame
    """One of them at the input's size."""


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
    factor = math.ceil(math.sqrt(width * height / MAX_PIXELS))
    size = max(width // factor, 1), max(height // factor, 1)
    return np.dstack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in frame.planes])
