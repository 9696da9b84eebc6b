"""One output, and a way to run it beside the engine."""

from collections.abc import Callable
from queue import Queue
from threading import Thread
from typing import Protocol

import av
from av.video.frame import PictureType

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
    """Draws one picture of each separation into a video."""

    def __init__(self, file: VideoFile, draw: Callable[[Entry], av.VideoFrame]) -> None:
        self._file = file
        self._draw = draw

    def write(self, entry: Entry) -> None:
        picture = self._draw(entry)
        if entry.opens_event:
            picture.pict_type = PictureType.I
        self._file.write(picture, entry.time)

    def close(self) -> None:
        self._file.close()
