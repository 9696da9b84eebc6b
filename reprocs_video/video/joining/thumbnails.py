"""Read stretches of a file as small pictures, in which noise and keyframes don't show."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Frame
from reprocs_video.video.joining.listing import File
from reprocs_video.video.opening import open_video

SIDE = 160  # cells along a thumbnail's longer side
CHANGE = 12  # grey levels by which a cell must differ to count as changed
MIN_SHARE = 0.002  # of the cells; a smaller change is a speck, or a digit of a clock
_MIN_FRAMES = 3  # beyond the first, in a time-lapse
_MAX_FRAMES = 1800  # in a stretch, which bounds its memory


class Thumbnail(NamedTuple):
    time: float
    pixels: Bytes
    """(height, width, 3), in YUV."""


def read_from(file: File, start: float, seconds: float, fps: float | None) -> list[Thumbnail]:
    """Empty if the file has no frames there."""
    end = start + _limited(seconds, file)
    with suppress(ReprocsError), open_video(file.path, start=start, end=end, fps=fps) as video:
        return [*map(_thumbnail, video)]
    return []


def read_ending(file: File, seconds: float, fps: float | None) -> list[Thumbnail]:
    """A file that was cut short ends before its header says, and is then read whole."""
    seconds = _limited(seconds, file)
    start = max((file.info.duration or 0) - seconds, 0)
    with suppress(ReprocsError), open_video(file.path, start=start, fps=fps) as video:
        return _last_of(video, seconds)
    with open_video(file.path, fps=fps) as video:
        return _last_of(video, seconds)


def _limited(seconds: float, file: File) -> float:
    rate = file.info.frame_rate
    return min(max(seconds, (_MIN_FRAMES + 1) / rate), _MAX_FRAMES / rate)


def _last_of(frames: Iterable[Frame], seconds: float) -> list[Thumbnail]:
    last: deque[Thumbnail] = deque(maxlen=_MAX_FRAMES)
    for frame in frames:
        last.append(_thumbnail(frame))
        while frame.time - last[0].time > seconds:
            last.popleft()
    return list(last)


def _thumbnail(frame: Frame) -> Thumbnail:
    scale = min(SIDE / max(frame.size), 1)
    size = [max(round(side * scale), 1) for side in frame.size]
    planes = [cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in frame.planes]
    return Thumbnail(frame.time, np.dstack(planes))
