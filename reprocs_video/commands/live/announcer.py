"""Report each event as it starts, and again when it has ended."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from reprocs_video.analysis.events import Event, EventTracker
from reprocs_video.separation import Separation

Notice = dict[str, Any]
"""One line of `--json`. docs/live.md explains each field."""


class Announcer:
    """Gives each start exactly one end, with the same id."""

    def __init__(self, tracker: EventTracker, announce: Callable[[Notice], None]) -> None:
        self._tracker, self._announce = tracker, announce
        self._count = 0
        self._open: tuple[Notice, datetime] | None = None
        self._latest: Event | None = None

    @property
    def active(self) -> bool:
        return self._open is not None

    def update(self, separation: Separation, clock: datetime, segment: str | None) -> None:
        """`clock` is the frame's wall-clock time, and `segment` the folder that it goes to."""
        self._end(self._tracker.update(separation.index, separation.time, separation.blobs))
        if (event := self._tracker.current) and not self._open:
            self._count += 1
            began = clock - timedelta(seconds=separation.time - event.start)
            notice = {
                "event": "start",
                "id": self._count,
                "start": round(event.start, 3),
                "start_clock": _written(began),
                "segment": segment,
            }
            self._open = notice, began
            self._announce(notice | _peak(event))
        self._latest = event or self._latest

    def finish(self) -> None:
        """End the event under way, because the footage ends or breaks off."""
        self._end(self._tracker.finish())

    def _end(self, event: Event | None) -> None:
        # The tracker can take back an event that barely counted, but its start has been told.
        event = event or (None if self._tracker.current else self._latest)
        if event and self._open:
            (notice, began), self._open = self._open, None
            ended = began + timedelta(seconds=event.end - event.start)
            ending = {"event": "end", "end": round(event.end, 3), "end_clock": _written(ended)}
            self._announce(notice | ending | _peak(event))


def _peak(event: Event) -> Notice:
    return {"peak_area": event.peak_area, "box": event.box}


def _written(clock: datetime) -> str:
    return clock.isoformat(timespec="milliseconds")
