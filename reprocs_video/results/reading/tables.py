"""The CSV outputs, read back even if unfinished."""

import csv
import math
from array import array
from collections.abc import Iterator, Sequence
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


class Activity(NamedTuple):
    """A value for each frame."""

    times: NDArray[np.float64]
    foreground: NDArray[np.float64]
    moving: NDArray[np.bool_]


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
