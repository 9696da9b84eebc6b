"""Draw the pictures that are made for watching, and write stills."""

import base64
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.files import replacing, writing_to
from reprocs_video.frame import Frame
from reprocs_video.results.folder import mask_path
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.writing.sink import Entry
from reprocs_video.separation import Separation
from reprocs_video.video.convert import fitted
from reprocs_video.video.encoding.codecs import even_planes
from reprocs_video.video.info import MAX_SIDE

_WATCHED_SIDE = 480


def draw_side_by_side(separation: Separation) -> Frame:
    """Input, background and foreground, from left to right."""
    panels = (separation.frame, separation.background_frame, separation.foreground_frame)
    y, u, v = (np.hstack(planes) for planes in zip(*map(even_planes, panels), strict=True))
    if y.shape[1] > MAX_SIDE:  # which is H.264's limit too
        width, height = MAX_SIDE // 2, max(1, round(len(u) * MAX_SIDE / y.shape[1]))
        y, u, v = (fitted(p, (n * width, n * height)) for p, n in ((y, 2), (u, 1), (v, 1)))
    return Frame(y, u, v, separation.time, separation.frame.matrix)


def write_plate(path: Path, plate: Frame) -> None:
    with replacing(path) as file:
        file.write(_png(cv2.cvtColor(plate.rgb(), cv2.COLOR_RGB2BGR)))


def watched_picture(region: NDArray[np.bool_]) -> str:
    """The summary's `watched`."""
    scale = min(_WATCHED_SIDE / max(region.shape), 1)
    height, width = (max(round(side * scale), 1) for side in region.shape)
    small = cv2.resize(region * np.uint8(255), (width, height), interpolation=cv2.INTER_NEAREST)
    return base64.b64encode(_png(small)).decode()


class MaskPictures:
    """A folder of masks, each named by its frame number."""

    def __init__(self, lock: FolderLock) -> None:
        self._lock = lock
        with writing_to(folder := mask_path(lock.folder, 0).parent):
            folder.mkdir(exist_ok=True)

    def write(self, entry: Entry) -> None:
        png = _png(entry.separation.mask_plane)

        def store(folder: Path) -> None:
            with writing_to(path := mask_path(folder, entry.frame)):
                path.write_bytes(png)

        self._lock.follow(store)

    def close(self) -> None:
        """Each picture is closed as it is written."""


def _png(pixels: cv2.typing.MatLike) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
