"""The outputs that take a picture of each frame, each in its own thread, and the stills."""

import base64
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import NamedTuple, Protocol

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from numpy.typing import NDArray

from reprocs_video.files import replacing, writing_to
from reprocs_video.frame import Bytes, Frame
from reprocs_video.results.folder import mask_path
from reprocs_video.results.lock import FolderLock
from reprocs_video.results.summary import Totals
from reprocs_video.separation import Separation
from reprocs_video.video.convert import fitted
from reprocs_video.video.encoding.codecs import even_planes
from reprocs_video.video.encoding.file import VideoFile
from reprocs_video.video.info import MAX_SIDE

_WATCHED_SIDE = 480


class Entry(NamedTuple):
    """A separation, with its frame number and time in this result."""

    frame: int
    time: float
    separation: Separation
    opens_event: bool
    """Videos put a keyframe here, so that players and reports can jump to the event."""
    totals: Totals
    """The visits and crossings so far."""
    seconds: float
    """The time that it stands for."""


Locate = Callable[[Callable[[Path], VideoFile]], VideoFile]
"""Calls its argument with the video's path, and again if the folder was renamed meanwhile."""


class Sink(Protocol):
    def write(self, entry: Entry) -> None: ...

    def close(self) -> None: ...


class ThreadedSink:
    """Runs a sink in its own thread, at most `depth` entries behind.

    The sink's error is raised by the next `write`, or by `close`.
    """

    def __init__(self, sink: Sink, name: str, depth: int) -> None:
        self._sink = sink
        self._queue: Queue[Entry | None] = Queue(depth)
        self._error: Exception | None = None
        self._thread = Thread(target=self._work, name=f"write {name}", daemon=True)
        self._thread.start()

    def write(self, entry: Entry) -> None:
        if self._error:
            raise self._error
        self._queue.put(entry)

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()
        if self._error:
            raise self._error

    def _work(self) -> None:
        # After an error the queue is still emptied, so that the caller never blocks on it.
        while entry := self._queue.get():
            if not self._error:
                try:
                    self._sink.write(entry)
                except Exception as error:
                    self._error = error
        try:
            self._sink.close()
        except Exception as error:
            self._error = self._error or error


class VideoSink:
    """Draws one picture of each separation into a video, which is opened at the first."""

    def __init__(
        self,
        locate: Locate,
        open_file: Callable[[Path], VideoFile],
        draw: Callable[[Entry], av.VideoFrame],
    ) -> None:
        self._locate, self._open_file, self._draw = locate, open_file, draw
        self._file: VideoFile | None = None

    def write(self, entry: Entry) -> None:
        picture = self._draw(entry)
        if entry.opens_event:
            picture.pict_type = PictureType.I
        if self._file:
            self._file.write(picture, entry.time)
        else:
            self._file = self._locate(lambda path: self._begin(path, picture, entry.time))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _begin(self, path: Path, picture: av.VideoFrame, time: float) -> VideoFile:
        file = self._open_file(path)
        with ExitStack() as on_failure:
            on_failure.callback(file.close)
            file.write(picture, time)
            on_failure.pop_all()
        return file


def draw_side_by_side(separation: Separation) -> Frame:
    """Input, background and foreground, from left to right."""
    panels = (separation.frame, separation.background_frame, separation.foreground_frame)
    y, u, v = (np.hstack(planes) for planes in zip(*map(even_planes, panels), strict=True))
    if y.shape[1] > MAX_SIDE:  # which is H.264's limit too
        width, height = MAX_SIDE // 2, max(1, round(len(u) * MAX_SIDE / y.shape[1]))
        y, u, v = (fitted(p, (n * width, n * height)) for p, n in ((y, 2), (u, 1), (v, 1)))
    return Frame(y, u, v, separation.time, separation.frame.matrix)


def write_png(path: Path, rgb: Bytes) -> None:
    with replacing(path) as file:
        file.write(_png(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)))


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
