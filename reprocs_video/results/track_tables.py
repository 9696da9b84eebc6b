"""The tables of what following the tracks finds, and their totals."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reprocs_video.analysis.findings import (
    Crossing,
    Entrance,
    Finding,
    TrackFigures,
    Visit,
    Waypoint,
)
from reprocs_video.analysis.zones import Zones
from reprocs_video.results.tables import Counts, Table, as_text, seconds

TRACK_COLUMNS = TrackFigures._fields
_TABLES: dict[str, tuple[type, tuple[str, ...]]] = {
    "tracks": (TrackFigures, TRACK_COLUMNS),
    "paths": (Waypoint, Waypoint._fields),
    "visits": (Visit, ("zone", "track", "start", "end")),
    "crossings": (Crossing, Crossing._fields),
}
TRACK_TABLES = tuple(_TABLES)


class FindingsTable(Table):
    """The table of one kind of finding. `time_offset` is taken off its times."""

    def __init__(self, path: Path, name: str, time_offset: float) -> None:
        self._kind, self.columns = _TABLES[name]
        self._offset = time_offset
        super().__init__(path)

    def write(self, findings: Iterable[Finding]) -> None:
        if rows := [self._row(found) for found in findings if isinstance(found, self._kind)]:
            self._add(rows)

    def _row(self, finding: Finding) -> tuple[object, ...]:
        match finding:
            case TrackFigures(
                track, start, end, distance, mean_speed, max_speed, moving, still, area
            ):
                return (
                    *(track, self._time(start), self._time(end)),
                    *map(_figure, (distance, mean_speed, max_speed)),
                    *(seconds(moving), seconds(still), _figure(area)),
                )
            case Waypoint(track, leg, time, x, y):
                return track, leg, self._time(time), f"{x:.2f}", f"{y:.2f}"
            case Visit(zone, track, _, end, start):
                return as_text(zone), track, self._time(start), self._time(end)
            case Crossing(line, track, time, direction):
                return as_text(line), track, self._time(time), direction
        raise TypeError(finding)

    def _time(self, time: float) -> str:
        return seconds(time - self._offset)


class Totals:
    """Sums up the findings of one result."""

    def __init__(self, zones: Zones) -> None:
        self._zones = zones
        self.tracks = 0
        self.counts: Counts = Counter()
        """Replaced when it changes, so that a frame on its way to an encoder keeps its own."""
        self._seconds = dict.fromkeys((area.name for area in zones.areas), 0.0)

    def add(self, findings: Iterable[Finding]) -> None:
        counted = []
        for found in findings:
            if isinstance(found, TrackFigures):
                self.tracks += 1
            elif isinstance(found, Visit):
                self._seconds[found.zone] += found.end - found.part_start
            elif isinstance(found, Entrance):
                counted.append((found.zone, "visits"))
            elif isinstance(found, Crossing):
                counted.append((found.line, found.direction))
        if counted:
            self.counts = self.counts + Counter(counted)

    def by_zone(self) -> dict[str, Any]:
        """The summary's `totals`."""
        areas = {
            name: {"visits": self.counts[name, "visits"], "seconds": round(total, 3)}
            for name, total in self._seconds.items()
        }
        lines = {
            line.name: {side: self.counts[line.name, side] for side in ("left", "right")}
            for line in self._zones.lines
        }
        return {"areas": areas, "lines": lines}


def _figure(value: float) -> str:
    """With significant digits, not decimals: the unit may be a kilometre or a micron."""
    return f"{value:.7g}"
