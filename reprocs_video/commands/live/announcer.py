"""Turn findings into the notices of `live`'s page, terminal and `--json`."""

from collections.abc import Iterable, Iterator
from typing import Any

from reprocs_video.analysis.analyser import Clock
from reprocs_video.analysis.events import Event
from reprocs_video.analysis.findings import Crossing, Entrance, EventEnd, EventStart, Exit, Finding
from reprocs_video.results.tables import clock_text

Notice = dict[str, Any]
"""One line of `--json`. docs/live.md explains each field."""

_ZONE_NOTICES = {Entrance: "entrance", Exit: "visit", Crossing: "crossing"}
_CLOCK_FIELDS = {"time": "clock", "start": "start_clock", "end": "end_clock"}


class Announcer:
    """Makes a notice as each event and visit starts and ends, and for each crossing."""

    def __init__(self, clock_at: Clock) -> None:
        self._clock_at = clock_at
        self._event_count = 0
        self._event_segment: str | None = None

    def notices(self, findings: Iterable[Finding], segment: str | None) -> Iterator[Notice]:
        """`segment` is the name of the folder that is being recorded."""
        for finding in findings:
            match finding:
                case EventStart(event):
                    self._event_count, self._event_segment = self._event_count + 1, segment
                    yield self._event_notice("start", event)
                case EventEnd(event):
                    ending = {"end": round(event.end, 3), "end_clock": clock_text(event.end_clock)}
                    yield self._event_notice("end", event) | ending
                case Entrance() | Exit() | Crossing():
                    yield self._zone_notice(finding, segment)

    def _event_notice(self, kind: str, event: Event) -> Notice:
        return {
            "event": kind,
            "id": self._event_count,
            "start": round(event.start, 3),
            "start_clock": clock_text(event.start_clock),
            "segment": self._event_segment,
            "peak_area": event.peak_area,
            "box": event.box,
        }

    def _zone_notice(self, finding: Entrance | Exit | Crossing, segment: str | None) -> Notice:
        notice = {"event": _ZONE_NOTICES[type(finding)], **finding._asdict(), "segment": segment}
        for name, clock_name in _CLOCK_FIELDS.items():
            if name in notice:
                notice[clock_name] = clock_text(self._clock_at(notice[name]))
                notice[name] = round(notice[name], 3)
        return notice
