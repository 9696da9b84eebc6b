"""The CSV outputs. Each has one record for its rows, by which it is written, read and checked.

A record's fields are the columns. A float's annotation gives its format or its significant digits,
and a column whose field has a default may be absent from a stored table.
"""

import csv
import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_type_hints
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import (
    SOURCE_TIME,
    Bout,
    Crossing,
    FrameSeconds,
    FrameTime,
    Motion,
    Pixels,
    TrackFigures,
    Visit,
    Waypoint,
    significant,
)
from reprocs_video.analysis.scale import METRES
from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.results.summary import StoredInput
from reprocs_video.separation import Separation

FORMULA_STARTS = tuple("=+-@\t\r")
_SEPARATORS = ",;\t"  # a spreadsheet may save our table with any of these

Row = TypeVar("Row", bound=NamedTuple)


class MetricsRow(NamedTuple):
    frame: int
    time: FrameTime
    foreground_fraction: Annotated[float, ".8f"]
    objects: int
    residual: Annotated[float, ".3f"]
    rank: int
    solver_iterations: int
    milliseconds: Annotated[float, ".3f"]
    model_changes: int
    moving_objects: int

    @classmethod
    def of(cls, frame: int, separation: Separation) -> "MetricsRow":
        return cls(
            frame=frame,
            time=separation.time,
            foreground_fraction=separation.foreground_fraction,
            objects=len(separation.blobs),
            moving_objects=sum(blob.moving for blob in separation.blobs),
            **separation.figures._asdict(),
        )


class BoxRow(NamedTuple):
    frame: int
    time: FrameTime
    object: int
    x: int
    y: int
    width: int
    height: int
    centroid_x: Pixels
    centroid_y: Pixels
    area: int
    moving: int
    track: int

    @classmethod
    def all_of(cls, frame: int, separation: Separation) -> list["BoxRow"]:
        rows = []
        for number, b in enumerate(separation.blobs):
            place = b.x, b.y, b.width, b.height, b.centre_x, b.centre_y
            rows.append(cls(frame, separation.time, number, *place, b.area, int(b.moving), b.track))
        return rows


class EventRow(NamedTuple):
    event: int
    start: FrameTime
    end: FrameTime
    duration: FrameSeconds
    first_frame: int
    last_frame: int
    peak_time: FrameTime
    peak_frame: int
    peak_area: int
    x: int
    y: int
    width: int
    height: int
    start_clock: datetime | None
    end_clock: datetime | None
    file: str = ""
    file_time: FrameSeconds = math.nan

    @classmethod
    def of(cls, number: int, event: Event, first_index: int, source: StoredInput) -> "EventRow":
        """`first_index` is the engine's number for this result's frame 0."""
        file = source.file_at(event.start)
        return cls(
            number,
            event.start,
            event.end,
            event.end - event.start,
            event.first_frame - first_index,
            event.last_frame - first_index,
            event.peak_time,
            event.peak_frame - first_index,
            event.peak_area,
            *event.box,
            event.start_clock,
            event.end_clock,
            file.name,
            max(event.start - file.offset, 0),
        )

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.width, self.height


ROW_TYPES: dict[str, type[NamedTuple]] = {
    "metrics": MetricsRow,
    "boxes": BoxRow,
    "events": EventRow,
    "tracks": TrackFigures,
    "paths": Waypoint,
    "motion": Motion,
    "bouts": Bout,
    "visits": Visit,
    "crossings": Crossing,
}
"""By the output's name."""


def unused_columns(zones: Zones, is_joined: bool = False) -> set[str]:
    """The columns that are left out of a result's tables, since they would be empty."""
    unused = set() if is_joined else {"file", "file_time"}
    if not zones.areas:
        unused.add("arena")
    if zones.scale.unit not in METRES:
        unused |= {"speed_kmh", "mean_speed_kmh", "max_speed_kmh"}
    return unused


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """A temporary database on disk, since a week of traffic has a million tracks."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise scratch_failure(error) from error


def scratch_failure(error: sqlite3.Error) -> ReprocsError:
    return ReprocsError(f"the temporary folder cannot be written ({error}); make room there")


def cells_of(row: NamedTuple, time_offset: float = 0.0) -> dict[str, object]:
    """Format a row's values, by column. `time_offset` is taken off source times."""
    columns = zip(_column_types(type(row)).items(), row, strict=True)
    return {name: _format(value, kind, time_offset) for (name, kind), value in columns}


def as_text(text: str) -> str:
    """Escape text so that no spreadsheet takes it for a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def clock_text(clock: datetime | None) -> str | None:
    return clock.isoformat("T", "milliseconds") if clock else None


class Activity(NamedTuple):
    """Each frame's time, its foreground fraction, and whether anything moved."""

    times: NDArray[np.float64]
    foreground: NDArray[np.float64]
    moving: NDArray[np.bool_]


class StoredTable(NamedTuple):
    """Reads a CSV file, even one saved by a spreadsheet. Bad content is a `ReprocsError`."""

    path: Path
    is_unfinished: bool = False
    """Whether its run was killed or is still going, so that the last row may be incomplete."""

    def records(self, row_type: Callable[..., Row]) -> Iterator[Row]:
        kinds, optional = _column_types(row_type), vars(row_type)["_field_defaults"]
        for cells in self._cells([name for name in kinds if name not in optional]):
            with self._reading():
                values = {name: _parse(cells[name], kinds[name]) for name in kinds if name in cells}
            yield row_type(**values)

    def tracks(self) -> Iterator[TrackFigures]:
        return (
            row._replace(arena=_normalised_name(row.arena)) for row in self.records(TrackFigures)
        )

    def visits(self, zones: Zones) -> Iterator[Visit]:
        return self._zone_records(Visit, [area.name for area in zones.areas])

    def crossings(self, zones: Zones) -> Iterator[Crossing]:
        for row in self._zone_records(Crossing, zones.directions):
            names = zones.directions[row.line].values()
            if (direction := _normalised_name(row.direction)) not in names:
                raise self._altered(f"{direction[:20]!r} is not {' or '.join(names)}")
            yield row._replace(direction=direction)

    def events(self) -> dict[int, EventRow]:
        """The events by their numbers, in order."""
        events = {}
        for row in self.records(EventRow):
            if row.event in events or not row.start <= row.peak_time <= row.end:
                raise self._altered(f"event {row.event} is there twice, or has impossible times")
            events[row.event] = row
        return dict(sorted(events.items()))

    def activity(self, bin_seconds: float = 0.0) -> Activity:
        """Read three columns of `metrics.csv` into arrays.

        With `bin_seconds`, each bin gives only its busiest frame, which bounds the memory.
        """
        frames: dict[float, tuple[float, ...]] = {}
        with self._reading():
            rows = self.rows("time", "foreground_fraction", "moving_objects")
            for index, cells in enumerate(rows):
                time, share, count = map(_number, cells)
                key = time // bin_seconds if bin_seconds else index
                frames[key] = max(frames.get(key, ()), (share, count, time))
        foreground, moving, times = np.array([*frames.values()]).reshape(-1, 3).T
        order = np.argsort(times, kind="stable")
        if not (np.diff(times[order]).all() and np.all((foreground >= 0) & (foreground <= 1))):
            raise self._altered("a frame is there twice, or has impossible values")
        return Activity(times[order], foreground[order], moving[order] > 0)

    def row_count(self) -> int:
        """Count the rows of a table of numbers, which is much faster than parsing them."""
        with self._reading(), self.path.open("rb") as file:
            return max(0, sum(1 for line in file if line.strip(b",;\t\r\n ")) - 1)

    def rows(self, *columns: str) -> Iterator[list[str]]:
        """Yield the named cells of each row, as text."""
        return ([cells[name] for name in columns] for cells in self._cells(columns))

    def _zone_records(self, row_type: Callable[..., Row], names: Iterable[str]) -> Iterator[Row]:
        """Read a table whose first column must hold one of the zones' `names`."""
        known = {_parse(as_text(name), str): name for name in names}
        for row in self.records(row_type):
            if (name := known.get(_normalised_name(row[0]))) is None:
                raise self._altered(f"no {row._fields[0]} is called {row[0][:40]!r}")
            yield row_type(name, *row[1:])

    def _cells(self, required: Sequence[str]) -> Iterator[dict[str, str]]:
        with (
            self._reading(),
            self.path.open(newline="", encoding="utf-8-sig", errors="replace") as file,
        ):
            lines = (line for line in file if line.endswith("\n")) if self.is_unfinished else file
            first = next(lines, "")
            separator = max(_SEPARATORS, key=first.count)
            cells = csv.reader(chain([first], lines), delimiter=separator, strict=True)
            rows = (row for row in cells if any(map(str.strip, row)))
            titles = next(rows, required if self.is_unfinished else ())
            header = [title.strip().lower() for title in titles]
            if missing := [name for name in required if name not in header]:
                raise self._altered(f"no column is called {missing[0]}")
            for row in rows:
                if len(row) != len(header):
                    raise self._altered(f"a row has {len(row)} cells, not {len(header)}")
                yield dict(zip(header, row, strict=True))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ReprocsError(f"{self.path}: cannot be read ({error.strerror})") from error
        except (csv.Error, ValueError) as error:
            raise self._altered(str(error)) from error

    def _altered(self, cause: str) -> ReprocsError:
        return ReprocsError(
            f"{self.path}: not as it was written ({cause}); restore it, or run again"
        )


@cache
def _column_types(row_type: Any) -> dict[str, Any]:
    return get_type_hints(row_type, include_extras=True)


def _format(value: Any, kind: Any, time_offset: float) -> object:
    if value is not None and (formats := getattr(kind, "__metadata__", None)):
        if isinstance(formats[0], int):  # whole units are kept, so that large sums still add up
            digits = max(formats[0], len(f"{value:.0f}"))
            return np.format_float_positional(significant(float(value), digits), trim="-")
        return format(value - time_offset if SOURCE_TIME in formats else value, formats[0])
    if isinstance(value, datetime):
        return clock_text(value)
    return as_text(value) if kind is str else value


def _parse(cell: str, kind: Any) -> Any:
    """Undo `_format`, or raise a `ValueError`."""
    if kind is int:
        return int(_number(cell))
    if hasattr(kind, "__metadata__"):
        return None if not cell.strip() and get_args(kind)[0] is not float else _number(cell)
    if kind is str:
        return cell[1:] if as_text(cell[1:]) == cell else cell
    with suppress(ValueError):  # a clock time may be empty, or rewritten by a spreadsheet
        return datetime.fromisoformat(cell)
    return None


def _normalised_name(cell: str) -> str:
    """Undo what a spreadsheet may do to a name from the zones file."""
    return normalize("NFC", cell.strip())


def _number(cell: str) -> float:
    if not math.isfinite(number := float(cell.replace(",", "."))):
        raise ValueError("a value is not finite")
    return number
