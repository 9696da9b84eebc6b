"""Count a run's frames and findings, for its summary."""

import time
from dataclasses import replace
from datetime import datetime

from reprocs_video.analysis.findings import Crossing, Entrance, TrackFigures, Visit
from reprocs_video.analysis.zones import Zones
from reprocs_video.results.summary import AreaTotals, LineTotals, Summary, Timings, Totals
from reprocs_video.results.tables import EventRow
from reprocs_video.results.writing.sinks import Entry, Findings, Sink

_MIN_SECONDS = 1e-3  # keeps a run's frame rate finite


class Tally(Sink):
    """`started` is when the run began, as `time.time` gives it."""

    def __init__(self, zones: Zones, started: float) -> None:
        self._zones, self._started = zones, started
        self.totals = zero_totals(zones)
        self.frames = self._events = self._tracks = self._largest_area = 0
        self._start = self.end = self._engine_seconds = self._active_seconds = 0.0

    def write(self, entry: Entry) -> None:
        if not self.frames:
            self._start = entry.time
        self.frames, self.end = self.frames + 1, entry.end
        self._engine_seconds += entry.separation.figures.milliseconds / 1000
        for blob in entry.separation.blobs:
            self._largest_area = max(self._largest_area, blob.area)

    def add_findings(self, findings: Findings) -> None:
        for finding in findings:
            match finding:
                case EventRow():
                    self._events += 1
                    self._active_seconds += finding.duration
                case TrackFigures():
                    self._tracks += 1
                case Entrance() | Visit() | Crossing():
                    self.totals = with_finding(self.totals, finding, self._zones)

    def fill_in(self, summary: Summary) -> Summary:
        """Return a copy of `summary` with the figures so far."""
        seconds = max(time.time() - self._started, _MIN_SECONDS)
        began = datetime.fromtimestamp(self._started).astimezone()
        areas = {
            name: AreaTotals(area.visits, round(area.seconds, 3))
            for name, area in self.totals.areas.items()
        }
        return replace(
            summary,
            frames=self.frames,
            events=self._events,
            active_seconds=round(self._active_seconds, 3),
            tracks=self._tracks,
            largest_area=self._largest_area,
            totals=Totals(areas, self.totals.lines) if self._zones.shapes else None,
            start=round(self._start, 6),
            end=round(self.end, 6),
            timings=Timings(
                started=began.isoformat(timespec="seconds"),
                seconds=round(seconds, 3),
                engine_seconds=round(self._engine_seconds, 3),
                frames_per_second=round(self.frames / seconds, 1),
            ),
        )


def zero_totals(zones: Zones) -> Totals:
    return Totals(
        {area.name: AreaTotals() for area in zones.areas},
        {line.name: LineTotals() for line in zones.lines},
    )


def with_finding(totals: Totals, finding: Entrance | Visit | Crossing, zones: Zones) -> Totals:
    """Return a copy, since frames that wait for an encoder must keep their own totals."""
    if isinstance(finding, Crossing):
        line = totals.lines[finding.line]
        is_left = finding.direction == zones.directions[finding.line]["left"]
        line = LineTotals(line.left + is_left, line.right + (not is_left))
        return Totals(totals.areas, totals.lines | {finding.line: line})
    area = totals.areas[finding.zone]
    if isinstance(finding, Entrance):
        area = replace(area, visits=area.visits + 1)
    else:
        area = replace(area, seconds=area.seconds + max(finding.end - finding.start, 0))
    return Totals(totals.areas | {finding.zone: area}, totals.lines)
