"""The CSV outputs: written row by row, and read back even if unfinished."""

import csv
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.errors import ReprocsError
from reprocs_video.files import writing_to
from reprocs_video.separation import Figures, Separation


class Entry(NamedTuple):
    """A separation, with its frame number and time in this result."""

    frame: int
    time: float
    separation: Separation
    opens_event: bool = False
    """Videos put a keyframe here, so that players and reports can jump to the event."""


class Activity(NamedTuple):
    """A value for each frame."""

    times: NDArray[np.float64]
    foreground: NDArray[np.float64]
    moving: NDArray[np.bool_]


class _Table:
    """A CSV file whose rows reach the system as they are added."""

    columns: Sequence[str]

    def __init__(self, path: Path) -> None:
        self._path = path
        with writing_to(path):
            self._file = path.open("w", newline="", encoding="utf-8")
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._writer.writerow(self.columns)

    def _add(self, rows: Iterable[Sequence[object]]) -> None:
        with writing_to(self._path):
            self._writer.writerows(rows)
            self._file.flush()

    def close(self) -> None:
        with writing_to(self._path):
            self._file.close()


class MetricsTable(_Table):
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
            _seconds(entry.time),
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


class BoxesTable(_Table):
    columns = (
        *("frame", "time", "object", "x", "y", "width", "height"),
        *("centroid_x", "centroid_y", "area", "moving"),
    )

    def write(self, entry: Entry) -> None:
        self._add(
            (
                *(entry.frame, _seconds(entry.time), number, b.x, b.y, b.width, b.height),
                *(f"{b.centre_x:.2f}", f"{b.centre_y:.2f}", b.area, int(b.moving)),
            )
            for number, b in enumerate(entry.separation.blobs)
        )


class EventsTable(_Table):
    columns = (
        *("event", "start", "end", "duration", "first_frame", "last_frame"),
        *("peak_time", "peak_frame", "peak_area", "x", "y", "width", "height"),
        *("start_clock", "end_clock"),
    )

    def write_event(self, number: int, event: Event) -> None:
        row = (
            *(number, _seconds(event.start), _seconds(event.end)),
            *(_seconds(event.end - event.start), event.first_frame, event.last_frame),
            *(_seconds(event.peak_time), event.peak_frame, event.peak_area, *event.box),
            *event.clock_texts,
        )
        self._add([row])


def _seconds(time: float) -> str:
    return f"{time:.6f}"


def read_activity(path: Path) -> Activity:
    values = array("d")
    for row in read_rows(path, "time", "foreground_fraction", "moving_objects"):
        values.extend(_numbers(path, row))
    times, foreground, moving = np.asarray(values).reshape(-1, 3).T
    order = np.argsort(times, kind="stable")
    return Activity(times[order], foreground[order], moving[order] > 0)


def read_events(path: Path) -> list[Event]:
    frames, box = ("first_frame", "last_frame", "peak_frame"), ("x", "y", "width", "height")
    events = []
    columns = "start_clock", "start", "end", "peak_time", *frames, "peak_area", *box
    for clock, *row in read_rows(path, *columns):
        start, end, peak_time, *whole = _numbers(path, row)
        first, last, peak, area, x, y, width, height = map(int, whole)
        event = Event(start, end, first, last, peak_time, peak, area, (x, y, width, height))
        with suppress(ValueError):  # empty, or rewritten by a spreadsheet
            event = replace(event, start_clock=datetime.fromisoformat(clock))
        events.append(event)
    return sorted(events, key=lambda event: event.start)


def read_rows(path: Path, *columns: str) -> Iterator[tuple[str, ...]]:
    """Yield the named cells of each row, but for a last one that a killed run left unfinished."""
    try:
        with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            rows = (row for row in csv.reader(file) if any(row))
            header = next(rows, columns)
            if missing := [name for name in columns if name not in header]:
                raise _altered(path, f"no column is called {missing[0]}")
            pick = itemgetter(*map(header.index, columns))
            for row in rows:
                if len(row) == len(header) and (row[-1] or header[-1] not in columns):
                    yield pick(row)
                elif next(rows, None) is not None:
                    raise _altered(path, f"a row has {len(row)} cells, not {len(header)}")
    except OSError as error:
        raise ReprocsError(f"{path}: cannot be read ({error.strerror})") from error
    except csv.Error as error:
        raise _altered(path, str(error)) from error


def _numbers(path: Path, cells: Sequence[str]) -> list[float]:
    try:
        numbers = list(map(float, cells))
    except ValueError as error:
        raise _altered(path, str(error)) from error
    if not math.isfinite(sum(numbers)):
        raise _altered(path, "a value is not finite")
    return numbers


def _altered(path: Path, cause: str) -> ReprocsError:
    return ReprocsError(f"{path}: not as it was written ({cause}); restore it, or run again")
