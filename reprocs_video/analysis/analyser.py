"""The analysis stage: separations in; events, tracks, visits and crossings out."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from reprocs_video.analysis.events import Event, EventTracker, Stretch
from reprocs_video.analysis.findings import Crossing, EventEnd, EventStart, Finding
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.frame import Gap
from reprocs_video.separation import Separation

Clock = Callable[[float], datetime | None]
"""Gives the wall-clock time of a time in the footage, if it is known."""

_SETTLE_AFTER_SEAM = 0.4  # seconds for which the engine may take one sudden change for movement
_SETTLE_AFTER_MISSING = 1.0  # longer, since a restarted camera is still finding its exposure


class Analysed(NamedTuple):
    separation: Separation
    findings: list[Finding]
    """What became known with this frame."""
    in_event: bool


class Analyser:
    """Give it every separation in order. `has_model` says whether the engine loaded a model."""

    def __init__(
        self, events: EventTracker, tracks: TrackAnalysis, clock_at: Clock, has_model: bool
    ) -> None:
        self._events, self._tracks = events, tracks
        self._clock_at, self._has_model = clock_at, has_model
        self._moving_tracks: set[int] = set()
        self._settled_at = -math.inf
        self._in_event = self._has_stored_part = False
        self._start_clock: datetime | None = None

    def update(self, separation: Separation) -> Analysed:
        findings = self._cross_gap(separation.frame.gap, separation.time)
        separation = self._without_false_movement(separation)
        time, blobs = separation.time, separation.blobs
        findings += self._end_event(self._events.update(separation.index, time, blobs))
        if (event := self._events.current) and not self._in_event:
            self._in_event, self._has_stored_part = True, False
            self._start_clock = self._clock_at(event.start)
            findings.append(EventStart(self._dated(event, event.start)))
        findings += self._with_clocks(self._tracks.update(time, blobs))
        return Analysed(separation, findings, self._in_event)

    def cut(self) -> list[Finding]:
        """End a segment, and return its parts of the event, tracks and visits, which stay open."""
        parts = self._last_part(event) if (event := self._events.current) else []
        self._events.cut()
        return parts + self._tracks.cut()

    def finish(self) -> list[Finding]:
        """End all that is under way, because the footage ends or breaks off."""
        return self._with_clocks(self._tracks.finish()) + self._end_event(self._events.finish())

    def _cross_gap(self, gap: Gap, time: float) -> list[Finding]:
        """Let the engine settle after a gap. If footage is missing, end all that is open."""
        if gap and not gap.needs_relearning(self._has_model):
            settling = _SETTLE_AFTER_SEAM if gap is Gap.SEAM else _SETTLE_AFTER_MISSING
            self._settled_at = time + settling
        if gap < Gap.MISSING:
            return []
        return self._with_clocks(self._tracks.interrupt()) + self._end_event(self._events.finish())

    def _with_clocks(self, findings: list[Finding]) -> list[Finding]:
        return [
            found._replace(clock=self._clock_at(found.time)) if type(found) is Crossing else found
            for found in findings
        ]

    def _without_false_movement(self, separation: Separation) -> Separation:
        """Just after a gap, only the tracks that were moving before it count as moving."""
        if separation.time >= self._settled_at:
            self._moving_tracks = {blob.track for blob in separation.blobs if blob.moving}
            return separation
        blobs = (
            blob if blob.track in self._moving_tracks else blob._replace(moving=False)
            for blob in separation.blobs
        )
        return replace(separation, blobs=tuple(blobs))

    def _end_event(self, event: Stretch | None) -> list[Finding]:
        if event is None:
            return []
        self._in_event = False
        return [*self._last_part(event), EventEnd(self._dated(event, event.start))]

    def _last_part(self, event: Stretch) -> list[Finding]:
        """Return the event since the last cut. Its first part keeps the announced clock time."""
        if (part := event.since_cut) is None:
            return []
        dated = self._dated(part, event.start)
        is_first, self._has_stored_part = not self._has_stored_part, True
        return [replace(dated, start_clock=self._start_clock) if is_first else dated]

    def _dated(self, part: Event, event_start: float) -> Event:
        """Add clock times. The clock is read once for an event, since a camera's drifts."""
        if self._start_clock is None:
            return part
        origin = self._start_clock - timedelta(seconds=event_start)
        start, end = (origin + timedelta(seconds=time) for time in (part.start, part.end))
        return replace(part, start_clock=start, end_clock=end)
