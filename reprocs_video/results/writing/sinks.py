"""Each output is written by a sink, which is given every frame and every finding."""

from collections.abc import Sequence
from queue import Queue
from threading import Thread
from typing import NamedTuple

from reprocs_video.analysis.findings import Finding
from reprocs_video.results.summary import Totals
from reprocs_video.results.tables import EventRow
from reprocs_video.separation import Separation

Findings = Sequence[Finding | EventRow]
"""The analysis's findings, with each `Event` numbered and turned into its row."""


class Entry(NamedTuple):
    """A separation, with its frame number and times in this result."""

    separation: Separation
    frame: int
    time: float
    end: float
    """When it stops being shown, at the declared frame rate."""
    seconds: float
    """How much footage it stands for, judged from the frame before it."""
    in_event: bool
    totals: Totals
    """The visits and crossings so far."""


class Sink:
    """Ignores everything. A subclass overrides what it needs."""

    def write(self, entry: Entry) -> None:
        """Take the next frame."""

    def add_findings(self, findings: Findings) -> None:
        """Take what became known since the last call."""

    def close(self) -> None:
        """Finish the output."""


class ThreadedSink(Sink):
    """Gives a sink its frames in a thread of its own, at most `depth` frames behind.

    The sink's error is raised by the next `write`, or by `close`. It gets no findings.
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
