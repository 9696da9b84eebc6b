"""The rows of the CSV outputs. A table that is not as we wrote it raises a `ReprocsError`."""

import csv
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import Crossing, Visit, Waypoint
from reprocs_video.analysis.zones import Direction
from reprocs_video.errors import ReprocsError
from reprocs_video.results.tables import as_text

_SEPARATORS = ",;\t"  # a spreadsheet saves a table again with its own
_MIN_GAP_SECONDS, _MIN_GAP_FRAMES = 0.25, 3


class Activity(NamedTuple):
    """A value for each frame."""

    times: NDArray[np.float64]
    foreground: NDArray[np.float64]
    moving: NDArray[np.bool_]

    def gaps(self) -> NDArray[np.float64]:
        """(count, 2): the start and end of each stretch that has no frames."""
        steps = np.diff(self.times)
        usual = float(np.percentile(steps, 50, method="lower")) if len(steps) else 0.0
        (before,) = np.nonzero(steps > max(_MIN_GAP_SECONDS, _MIN_GAP_FRAMES * usual))
        return np.column_stack([self.times[before] + usual, self.times[before + 1]])


class StoredTable(NamedTuple):
    path: Path
    is_unfinished: bool = False
    """Whether a run that was killed, or goes on, may have left half of a last row."""

    def activity(self) -> Activity:
        values = array("d")
        for row in self.rows("time", "foreground_fraction", "moving_objects"):
            values.extend(self._numbers(row))
        times, foreground, moving = np.asarray(values).reshape(-1, 3).T
        order = np.argsort(times, kind="stable")
        if not (np.diff(times[order]).all() and np.all((foreground >= 0) & (foreground <= 1))):
            raise self._altered("a frame is there twice, or has impossible values")
        return Activity(times[order], foreground[order], moving[order] > 0)

    def events(self) -> dict[int, Event]:
        """By their numbers, in order."""
        events = {}
        for began, ended, *row in self.rows(
            *("start_clock", "end_clock", "start", "end", "peak_time", "event"),
            *("first_frame", "last_frame", "peak_frame", "peak_area", "x", "y", "width", "height"),
        ):
            start, end, peak_time, *whole = self._numbers(row)
            number, first, last, peak, area, x, y, width, height = map(int, whole)
            if number in events or not start <= peak_time <= end:
                raise self._altered(f"event {number} is there twice, or has impossible times")
            facts = start, end, first, last, peak_time, peak, area, (x, y, width, height)
            events[number] = Event(*facts, start_clock=_clock(began), end_clock=_clock(ended))
        return dict(sorted(events.items()))

    def distances(self) -> list[float]:
        """Of each track."""
        return [self._numbers(row)[0] for row in self.rows("distance")]

    def waypoints(self) -> Iterator[Waypoint]:
        for row in self.rows(*Waypoint._fields):
            track, leg, time, x, y = self._numbers(row)
            yield Waypoint(int(track), int(leg), time, x, y)

    def numerals(self, *columns: str) -> Iterator[list[str]]:
        """Yield the named numbers of each row with the digits they have, and a decimal point."""
        for row in self.rows(*columns):
            self._numbers(row)
            yield [cell.strip().replace(",", ".") for cell in row]

    def visits(self, areas: Iterable[str]) -> Iterator[Visit]:
        for zone, row in self._rows_by_zone(areas, "zone", "track", "start", "end"):
            track, start, end = self._numbers(row)
            yield Visit(zone, int(track), start, end, start)

    def crossings(self, lines: Iterable[str]) -> Iterator[Crossing]:
        for line, row in self._rows_by_zone(lines, "line", "direction", "track", "time"):
            direction, (track, time) = row[0].strip(), self._numbers(row[1:])
            if direction not in ("left", "right"):
                raise self._altered(f"{direction[:20]!r} is no direction")
            side: Direction = "left" if direction == "left" else "right"
            yield Crossing(line, int(track), time, side)

    def row_count(self) -> int:
        """The rows of a table of numbers, many times faster than they can be parsed."""
        with self._reading(), self.path.open("rb") as file:
            return max(0, sum(1 for line in file if line.strip(b",;\t\r\n ")) - 1)

    def rows(self, *columns: str) -> Iterator[list[str]]:
        """Yield the named cells of each row."""
        with (
            self._reading(),
            self.path.open(newline="", encoding="utf-8-sig", errors="replace") as file,
        ):
            lines = (line for line in file if line.endswith("\n")) if self.is_unfinished else file
            first = next(lines, "")
            separator = max(_SEPARATORS, key=first.count)
            cells = csv.reader(chain([first], lines), delimiter=separator, strict=True)
            rows = (row for row in cells if any(map(str.strip, row)))
            titles = next(rows, columns if self.is_unfinished else ())
            header = [title.strip().lower() for title in titles]
            if missing := [name for name in columns if name not in header]:
                raise self._altered(f"no column is called {missing[0]}")
            places = [header.index(name) for name in columns]
            for row in rows:
                if len(row) != len(header):
                    raise self._altered(f"a row has {len(row)} cells, not {len(header)}")
                yield [row[place] for place in places]

    def _rows_by_zone(self, names: Iterable[str], *columns: str) -> Iterator[tuple[str, list[str]]]:
        """Yield the one of `names` that the first column holds, and the other cells."""
        by_cell = {as_text(name): name for name in names}
        for cell, *row in self.rows(*columns):
            if (name := by_cell.get(normalize("NFC", cell.strip()))) is None:
                raise self._altered(f"no {columns[0]} is called {cell[:40]!r}")
            yield name, row

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ReprocsError(f"{self.path}: cannot be read ({error.strerror})") from error
        except csv.Error as error:
            raise self._altered(str(error)) from error

    def _numbers(self, cells: Sequence[str]) -> list[float]:
        try:
            numbers = [float(cell.replace(",", ".")) for cell in cells]
        except ValueError as error:
            raise self._altered(str(error)) from error
        if not math.isfinite(sum(numbers)):
            raise self._altered("a value is not finite")
        return numbers

    def _altered(self, cause: str) -> ReprocsError:
        return ReprocsError(
            f"{self.path}: not as it was written ({cause}); restore it, or run again"
        )


def _clock(cell: str) -> datetime | None:
    with suppress(ValueError):  # empty, or rewritten by a spreadsheet
        return datetime.fromisoformat(cell)
    return None
