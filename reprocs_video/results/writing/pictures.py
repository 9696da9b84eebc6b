"""The PNG outputs, and the summary's picture of the watched region."""

import base64
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.files import replacing, writing_to
from reprocs_video.frame import Bytes
from reprocs_video.results.folder import mask_path
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.writing.sinks import Entry, Sink

_WATCHED_SIDE = 480


def write_png(path: Path, rgb: Bytes) -> None:
    with replacing(path) as file:
        file.write(_png(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)))


def watched_picture(region: NDArray[np.bool_]) -> str:
    """Return the region as a small PNG in base64, for the summary's `watched`."""
    scale = min(_WATCHED_SIDE / max(region.shape), 1)
    height, width = (max(round(side * scale), 1) for side in region.shape)
    small = cv2.resize(region * np.uint8(255), (width, height), interpolation=cv2.INTER_NEAREST)
    return base64.b64encode(_png(small)).decode()


class MaskPictures(Sink):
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


def _png(pixels: cv2.typing.MatLike) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()
