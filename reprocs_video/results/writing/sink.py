"""One output, and a way to run it beside the engine."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Protocol

import av
from av.video.frame import PictureType

from reprocs_video.results.lock import FolderLock
from reprocs_video.results.tables import Entry
from reprocs_video.video.encoding.file import VideoFile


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
    """Draws one picture of each separation into the video that `file_in(folder)` gives."""

    def __init__(
        self,
        lock: FolderLock,
        file_in: Callable[[Path], VideoFile],
        draw: Callable[[Entry], av.VideoFrame],
    ) -> None:
        self._lock, self._file_in, self._draw = lock, file_in, draw
        self._file: VideoFile | None = None

    def write(self, entry: Entry) -> None:
        picture = self._draw(entry)
        if entry.opens_event:
            picture.pict_type = PictureType.I
        if self._file:
            self._file.write(picture, entry.time)
        else:
            self._file = self._lock.follow(lambda folder: self._begin(folder, picture, entry.time))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _begin(self, folder: Path, picture: av.VideoFrame, time: float) -> VideoFile:
        file = self._file_in(folder)
        with ExitStack() as on_failure:
            on_failure.callback(file.close)
            file.write(picture, time)
            on_failure.pop_all()
        return file
