"""Read one result folder, and check its tables against its summary."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from reprocs_video.analysis.findings import Crossing, TrackFigures, Visit, Waypoint
from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.results.folder import missing_outputs
from reprocs_video.results.gaps import GapFinder
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.summary import SUMMARY_NAME, Summary
from reprocs_video.results.tables import Activity, EventRow, StoredTable
from reprocs_video.results.zones_file import stored_zones

Part = TypeVar("Part")

_SLACK_SECONDS = 1.0  # between the summary's times and the tables'; a last frame's length varies
_SUM_TOLERANCE = 0.01  # for rounding in a sum of seconds
_MAX_ACTIVITY_ROWS = 100_000


@dataclass(frozen=True)
class Result:
    """A result's summary, and the rows of its tables. A table that was not written has none."""

    folder: Path
    summary: Summary
    events: list[EventRow]
    tracks: list[TrackFigures]
    visits: list[Visit]
    crossings: list[Crossing]


def read_result(folder: str | os.PathLike[str]) -> Result:
    """Read a result folder. Raise a `ReprocsError` if one of those tables is lost or altered."""
    path = Path(folder)
    found = CheckedFolder(path, Summary.read(path), with_activity=False)
    tables = [FILE_NAMES[output] for output in ("events", "tracks", "visits", "crossings")]
    for name in (SUMMARY_NAME, *tables):
        if name in found.problems:
            raise ReprocsError(f"{path}{os.sep}{found.problems[name]}")
    events = list((found.events or {}).values())
    tracks, visits = list(found.tracks or ()), list(found.visits or ())
    return Result(path, found.summary, events, tracks, visits, list(found.crossings or ()))


@dataclass(frozen=True)
class Rows(Generic[Part]):
    """A table that is read again for each loop over it, since a week may have a million rows."""

    read: Callable[[], Iterator[Part]]

    def __iter__(self) -> Iterator[Part]:
        return self.read()

    def count(self) -> int:
        return sum(1 for _ in self)


class CheckedFolder:
    """All that can be read of a result. A table is None if it is absent or cannot be trusted.

    `metrics.csv` is by far the longest table, so its rows are only counted unless `with_activity`.
    """

    def __init__(self, folder: Path, summary: Summary, with_activity: bool = True) -> None:
        self.folder, self.summary = folder, summary
        self.is_closed = summary.status not in ("running", "failed")
        """Whether the run ended in order. If not, its tables may be ahead of its summary."""
        self.problems: dict[str, str] = {}
        """What is wrong with each file that should be usable and is not."""
        self.frames = None if summary.status == "running" else summary.frames
        self.event_count: int | None = summary.events
        self.gaps = summary.gaps
        if summary.finished:
            for name in missing_outputs(folder, summary):
                self.problems[name] = f"{name}: deleted or emptied since the run"
        self.activity = self._table("metrics", lambda table: self._metrics(table, with_activity))
        self.events = self._table("events", self._events)
        if self._is_spoiled("metrics"):
            self.frames = None
        if self._is_spoiled("events"):
            self.event_count = None
        if not self.is_closed:
            self._catch_up()
        self.zones = self._zones()
        self.tracks = self._table("tracks", self._tracks)
        self.crossings = self._table("crossings", self._crossings)
        self.visits = self._table("visits", self._visits)

    @property
    def length(self) -> float:
        return self.summary.end - self.summary.start

    @property
    def missing_seconds(self) -> float:
        return sum(end - start for start, end in self.gaps)

    @property
    def unlisted_since(self) -> float | None:
        """The start of a movement that was still under way, and so is not in `events.csv`."""
        if self.summary.status != "running" or self.activity is None:
            return None
        listed = max((event.end for event in (self.events or {}).values()), default=-np.inf)
        times = self.activity.times
        moving = times[self.activity.moving & (times >= listed)]
        pause = max(self.summary.options.merge_gap, _SLACK_SECONDS)
        pauses = np.flatnonzero(np.diff(moving, append=times[-1]) > pause + self._frame_seconds)
        latest = moving[pauses[-1] + 1 :] if len(pauses) else moving
        return float(latest[0]) if len(latest) else None

    def load(self, output: str, read: Callable[[Path], Part]) -> Part | None:
        """Read an output, or note why it cannot be."""
        name = FILE_NAMES[output]
        path = self.folder / name
        try:
            return read(path) if path.exists() and name not in self.problems else None
        except ReprocsError as error:
            self.problems[name] = str(error).replace(str(path), name)
            return None

    def follow_paths(self, tracks: set[int], take: Callable[[Waypoint, Waypoint], None]) -> bool:
        """Call `take` with both ends of each step of these tracks. Return whether all were read."""

        def follow(table: StoredTable) -> bool:
            last: dict[int, Waypoint] = {}
            for point in table.records(Waypoint):
                if point.track in tracks:
                    before = last.get(point.track, point)
                    take(before if before.leg == point.leg else point, point)
                    last[point.track] = point
            if self.is_closed:
                self._check_count(table, len(last), len(tracks), "tracks")
            return True

        return bool(self._table("paths", follow))

    @property
    def _frame_seconds(self) -> float:
        return 1 / self.summary.input.frame_rate

    def _table(self, output: str, read: Callable[[StoredTable], Part]) -> Part | None:
        return self.load(output, lambda path: read(StoredTable(path, not self.is_closed)))

    def _is_spoiled(self, output: str) -> bool:
        """Whether its file exists but cannot be trusted."""
        name = FILE_NAMES[output]
        return name in self.problems and (self.folder / name).exists()

    def _metrics(self, table: StoredTable, with_activity: bool) -> Activity | None:
        is_long = self.summary.frames > _MAX_ACTIVITY_ROWS
        bin_seconds = self.length / _MAX_ACTIVITY_ROWS if is_long else 0.0
        activity = table.activity(bin_seconds) if with_activity or not self.is_closed else None
        frames = table.row_count() if activity is None or is_long else len(activity.times)
        self._check_count(table, frames, self.summary.frames, "frames")
        self.frames = frames
        if activity is None or not frames:
            return None
        self._check_times(table, activity.times[0], activity.times[-1], fills=not is_long)
        if not is_long:  # the summary of an old release or a killed run lacks the gaps
            finder = GapFinder(self.summary.input.frame_rate)
            for time in activity.times.tolist():
                finder.step_to(time)
            self.gaps = finder.gaps
        return activity

    def _events(self, table: StoredTable) -> dict[int, EventRow]:
        events = table.events()
        self._check_count(table, len(events), self.summary.events, "events")
        for event in events.values():
            self._check_times(table, event.start, event.end, fills=False)
        self.event_count = len(events)
        return events

    def _zones(self) -> Zones:
        try:
            return stored_zones(self.summary)
        except ReprocsError as error:
            self.problems[SUMMARY_NAME] = str(error)
            return Zones((self.summary.input.width, self.summary.input.height))

    def _tracks(self, table: StoredTable) -> Rows[TrackFigures]:
        tracks = Rows(table.tracks)
        self._check_count(table, tracks.count(), self.summary.tracks or 0, "tracks")
        return tracks

    def _crossings(self, table: StoredTable) -> Rows[Crossing]:
        crossings = Rows(lambda: table.crossings(self.zones))
        expected = sum(line.left + line.right for line in self.summary.zone_totals.lines.values())
        self._check_count(table, crossings.count(), expected, "crossings")
        return crossings

    def _visits(self, table: StoredTable) -> Rows[Visit]:
        visits = Rows(lambda: table.visits(self.zones))
        seconds = round(sum(visit.end - visit.start for visit in visits), 3)
        expected = sum(area.seconds for area in self.summary.zone_totals.areas.values())
        self._check_count(table, seconds, expected, "seconds of visits")
        return visits

    def _check_count(self, table: StoredTable, found: float, expected: float, what: str) -> None:
        if found < expected - _SUM_TOLERANCE or (
            self.is_closed and found > expected + _SUM_TOLERANCE
        ):
            raise _disagreement(table, f"{found:.10g} {what} here, and {expected:.10g} there")

    def _check_times(self, table: StoredTable, start: float, end: float, fills: bool) -> None:
        """The times must lie within the summary's. If `fills`, they must also reach both ends."""
        slack = _SLACK_SECONDS + 2 * self._frame_seconds
        margins = start - self.summary.start, self.summary.end - end
        if self.is_closed and (min(margins) < -slack or (fills and max(margins) > slack)):
            raise _disagreement(table, "their times differ")

    def _catch_up(self) -> None:
        """Take the start and end from the tables, since a killed run's summary lags behind."""
        summary = self.summary
        start = summary.start if summary.frames else summary.options.start or 0.0
        ends = [summary.end, *(event.end for event in (self.events or {}).values())]
        if self.activity is not None:
            start = float(self.activity.times[0])
            ends.append(self.activity.times[-1] + self._frame_seconds)
        self.summary = replace(summary, start=start, end=float(max(start, *ends)))


def _disagreement(table: StoredTable, how: str) -> ReprocsError:
    return ReprocsError(
        f"{table.path}: does not agree with {SUMMARY_NAME} ({how}), so one of them is cut or "
        "altered; restore it, or run again"
    )
