"""The CSV outputs, written row by row."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from reprocs_video.analysis.events import Event
from reprocs_video.files import writing_to
from reprocs_video.results.summary import Source
from reprocs_video.separation import Figures, Separation

FORMULA_STARTS = tuple("=+-@\t\r")
Counts = Counter[tuple[str, str]]
"""By a zone's name, and "visits", "left" or "right"."""


class Entry(NamedTuple):
    """A separation, with its frame number and time in this result."""

    frame: int
    time: float
    separation: Separation
    opens_event: bool
    """Videos put a keyframe here, so that players and reports can jump to the event."""
    counts: Counts
    """The visits and crossings so far."""


class Table:
    """A CSV file whose rows reach the system as they are added."""

    columns: Sequence[str]

    def __init__(self, path: Path) -> None:
        self._path = path
        with writing_to(path):
            self._file = path.open("w", newline="", encoding="utf-8", errors="backslashreplace")
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._writer.writerow(self.columns)

    def _add(self, rows: Iterable[Sequence[object]]) -> None:
        with writing_to(self._path):
            self._writer.writerows(rows)
            self._file.flush()

    def close(self) -> None:
        with writing_to(self._path):
            self._file.close()


class MetricsTable(Table):
    columns = (
        "frame",
        "time",
        "foreground_fraction",
        "objects",
        *Figures._fields,
        "moving_objects",
    )

    def write(self, entry: Entry) -> None:
        separation, figures = entry.separation, entry.separation.figures
        row = (
            entry.frame,
            seconds(entry.time),
            f"{separation.foreground_fraction:.8f}",
            len(separation.blobs),
            f"{figures.residual:.3f}",
            figures.rank,
            figures.solver_iterations,
            f"{figures.milliseconds:.3f}",
            figures.model_changes,
            sum(blob.moving for blob in separation.blobs),
        )
        self._add([row])


class BoxesTable(Table):
    columns = (
        *("frame", "time", "object", "x", "y", "width", "height"),
        *("centroid_x", "centroid_y", "area", "moving", "track"),
    )

    def write(self, entry: Entry) -> None:
        self._add(
            (
                *(entry.frame, seconds(entry.time), number, b.x, b.y, b.width, b.height),
                *(f"{b.centre_x:.2f}", f"{b.centre_y:.2f}", b.area, int(b.moving), b.track),
            )
            for number, b in enumerate(entry.separation.blobs)
        )


class EventsTable(Table):
    columns: Sequence[str] = (
        *("event", "start", "end", "duration", "first_frame", "last_frame"),
        *("peak_time", "peak_frame", "peak_area", "x", "y", "width", "height"),
        *("start_clock", "end_clock"),
    )

    def __init__(self, path: Path, source: Source) -> None:
        self._source = source
        if source.joined:
            self.columns = (*self.columns, "file", "file_time")
        super().__init__(path)

    def write_event(self, number: int, event: Event) -> None:
        file = self._source.file_at(event.start)
        row = (
            *(number, seconds(event.start), seconds(event.end)),
            *(seconds(event.end - event.start), event.first_frame, event.last_frame),
            *(seconds(event.peak_time), event.peak_frame, event.peak_area, *event.box),
            *event.clock_texts,
            *(as_text(file.name), seconds(max(event.start - file.offset, 0))),
        )
        self._add([row[: len(self.columns)]])


def as_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def seconds(time: float) -> str:
    return f"{time:.6f}"
