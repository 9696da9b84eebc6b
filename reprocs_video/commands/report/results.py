"""Read what a result folder or a batch holds. Any part may be missing or unfinished."""

import csv
import math
import os
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.commands.batch.table import TABLE_NAME
from reprocs_video.errors import ReprocsError
from reprocs_video.results.summary import SUMMARY_NAME, Summary


class Activity(NamedTuple):
    """A value for each frame."""

    times: NDArray[np.float64]
    foreground: NDArray[np.float64]
    moving: NDArray[np.bool_]


@dataclass(frozen=True)
class Member:
    """One input of a batch, or one result among several in a folder."""

    name: str
    folder: Path
    status: str
    cause: str
    summary: Summary | None


def read_activity(path: Path) -> Activity:
    values = array("d")
    for row in _rows(path, "time", "foreground_fraction", "moving_objects"):
        values.extend(_numbers(path, row))
    times, foreground, moving = np.asarray(values).reshape(-1, 3).T
    order = np.argsort(times, kind="stable")
    return Activity(times[order], foreground[order], moving[order] > 0)


def read_events(path: Path) -> list[Event]:
    frames, box = ("first_frame", "last_frame", "peak_frame"), ("x", "y", "width", "height")
    events = []
    for row in _rows(path, "start", "end", "peak_time", *frames, "peak_area", *box):
        start, end, peak_time, *whole = _numbers(path, row)
        first, last, peak, area, x, y, width, height = map(int, whole)
        events.append(Event(start, end, first, last, peak_time, peak, area, (x, y, width, height)))
    return sorted(events, key=lambda event: event.start)


def read_members(folder: Path) -> list[Member]:
    """List a batch's inputs, and any other results below `folder`, such as live's segments."""
    members = {path: _member(folder, path) for path in _result_folders(folder)}
    if (folder / TABLE_NAME).exists():
        for name, status, cause in _rows(folder / TABLE_NAME, "folder", "status", "cause"):
            path = folder / name
            found = members.get(path)
            # A finished result speaks for itself, unless the batch found it out of date.
            if not (found and found.summary and found.summary.finished) or status == "changed":
                summary = found.summary if found else None
                members[path] = Member(name.removeprefix("./"), path, status, cause, summary)
    return sorted(members.values(), key=lambda member: member.name)


def _result_folders(top: Path) -> Iterator[Path]:
    for folder, children, files in os.walk(top):
        if SUMMARY_NAME in files:
            children.clear()
            yield Path(folder)


def _member(top: Path, folder: Path) -> Member:
    name = folder.relative_to(top).as_posix()
    try:
        summary = Summary.read(folder)
    except ReprocsError as error:
        return Member(name, folder, "unreadable", str(error), None)
    return Member(name, folder, summary.status, summary.error or "", summary)


def _rows(path: Path, *columns: str) -> Iterator[tuple[str, ...]]:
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


def _numbers(path: Path, cells: tuple[str, ...]) -> list[float]:
    try:
        numbers = list(map(float, cells))
    except ValueError as error:
        raise _altered(path, str(error)) from error
    if not math.isfinite(sum(numbers)):
        raise _altered(path, "a value is not finite")
    return numbers


def _altered(path: Path, cause: str) -> ReprocsError:
    return ReprocsError(f"{path}: not as it was written ({cause}); restore it, or run again")
