"""Outputs that take a picture of each frame, and the threads in which they run."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import NamedTuple, Protocol

import av
from av.video.frame import PictureType

from reprocs_video.results.summary import Totals
from reprocs_video.separation import Separation
from reprocs_video.video.encoding.file import VideoFile


class Entry(NamedTuple):
    """A separation, with its frame number and time in this result."""

    frame: int
    time: float
    separation: Separation
    opens_event: bool
    """Videos put a keyframe here, so that players and reports can jump to the event."""
    totals: Totals
    """The visits and crossings so far."""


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
