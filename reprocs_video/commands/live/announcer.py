"""Follow a run's events and tracks, for the page, the terminal and the segments alike."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from reprocs_video.analysis.events import Event, EventTracker, last_part
from reprocs_video.analysis.findings import Crossing, Entrance, Finding, Visit
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.commands.live.recorder import Recorder
from reprocs_video.separation import Separation
from reprocs_video.video.cameras.feed import Arrival

Notice = dict[str, Any]
"""One line of `--json`. docs/live.md explains each field."""


class Announcer:
    """Announces each event, visit and crossing once. The recorder gets each segment's part."""

    def __init__(
        self,
        tracker: EventTracker,
        tracks: TrackAnalysis,
        announce: Callable[[Notice], None],
        recorder: Recorder | None,
    ) -> None:
        self._tracker, self._tracks = tracker, tracks
        self._announce, self._recorder = announce, recorder
        self._latest: tuple[Arrival, str | None] | None = None
        self._count = 0
        self._segment: str | None = None
        self._began: datetime | None = None
        self._is_recorded = False

    @property
    def active(self) -> bool:
        return self._began is not None

    def update(self, separation: Separation, arrival: Arrival, segment: str | None) -> None:
        """`segment` is the folder that the frame goes to."""
        self._end(self._tracker.update(separation.index, separation.time, separation.blobs))
        if (event := self._tracker.current) and not self.active:
            self._count += 1
            self._began, self._segment = arrival.clock_at(event.start), segment
            self._is_recorded = False
            self._announce(self._notice("start", event))
        self._latest = arrival, segment
        self._pass_on(self._tracks.update(separation.time, separation.blobs))

    def cut(self) -> None:
        """The segment ends here, but events, tracks and visits go on."""
        if event := self._tracker.current:
            self._record_part(event)
        self._tracker.cut()
        self._record(self._tracks.cut())

    def finish(self) -> None:
        """End what is under way, because the footage ends or breaks off."""
        self._pass_on(self._tracks.finish())
        self._end(self._tracker.finish())

    def _pass_on(self, findings: list[Finding]) -> None:
        self._record(findings)
        for finding in findings:
            if self._latest and isinstance(finding, Entrance | Visit | Crossing):
                self._announce(_zone_notice(finding, *self._latest))

    def _record(self, findings: list[Finding]) -> None:
        if self._recorder:
            self._recorder.add_findings(findings)

    def _end(self, event: Event | None) -> None:
        if event:
            notice = self._notice("end", event)
            try:
                self._record_part(event)
            finally:
                self._began = None
                self._announce(notice)

    def _record_part(self, event: Event) -> None:
        if self._recorder and self._began and (part := last_part(event)):
            later = timedelta(seconds=part.start - event.start if self._is_recorded else 0)
            self._is_recorded = True
            ended = self._dated(event).end_clock
            self._recorder.add_event(
                replace(part, start_clock=self._began + later, end_clock=ended)
            )

    def _dated(self, event: Event) -> Event:
        assert self._began
        ended = self._began + timedelta(seconds=event.end - event.start)
        return replace(event, start_clock=self._began, end_clock=ended)

    def _notice(self, kind: str, event: Event) -> Notice:
        start_clock, end_clock = self._dated(event).clock_texts
        ending = {"end": round(event.end, 3), "end_clock": end_clock} if kind == "end" else {}
        return {
            "event": kind,
            "id": self._count,
            "start": round(event.start, 3),
            "start_clock": start_clock,
            "segment": self._segment,
            "peak_area": event.peak_area,
            "box": event.box,
        } | ending


def _zone_notice(
    finding: Entrance | Visit | Crossing, arrival: Arrival, segment: str | None
) -> Notice:
    notice = {"event": type(finding).__name__.lower(), **finding._asdict(), "segment": segment}
    notice.pop("part_start", None)
    for name, clock_name in (("time", "clock"), ("start", "start_clock"), ("end", "end_clock")):
        if name in notice:
            notice[clock_name] = arrival.clock_at(notice[name]).isoformat("T", "milliseconds")
            notice[name] = round(notice[name], 3)
    return notice
