"""One track's stays in areas and crossings of lines.

A passage over an edge is pending until the subject is clear of it, and a passage back cancels
it. So dithering counts once, and the time is still that of the passage itself.
"""

from collections.abc import Iterator

from reprocs_video.analysis.findings import Crossing, Entrance, Visit
from reprocs_video.analysis.odometer import Sighting
from reprocs_video.analysis.zones import Area, Line

_SETTLE_SECONDS = 1.0  # after which a subject that is barely over an area's edge is over it


class Stays:
    def __init__(self, track: int, areas: list[Area]) -> None:
        self._track, self._areas = track, areas
        self._open: dict[Area, Visit] = {}
        self._pending: dict[Area, float] = {}

    def begin(self, first: Sighting) -> list[Entrance | Visit]:
        return [self._pass(area, first.time) for area in self._areas if first.place in area]

    def follow(self, last: Sighting, now: Sighting) -> Iterator[Entrance | Visit]:
        for area in self._areas:
            if (now.place in area) == (area in self._open):
                self._pending.pop(area, None)
                continue
            depth = abs(area.depth(now.place))
            if area not in self._pending:
                share = depth and depth / (depth + abs(area.depth(last.place)))
                self._pending[area] = now.time - share * (now.time - last.time)
            is_clear = depth >= min(now.jitter, area.thickness / 2)
            if is_clear or now.time - self._pending[area] >= _SETTLE_SECONDS:
                yield self._pass(area, self._pending.pop(area))

    def cut(self, time: float) -> list[Visit]:
        """The parts of the open visits up to `time`. The visits go on."""
        parts = [v._replace(end=self._pending.get(area, time)) for area, v in self._open.items()]
        for area, part in zip(self._open, parts, strict=True):
            self._open[area] = part._replace(part_start=part.end)
        return parts

    def finish(self, time: float) -> list[Entrance | Visit]:
        settled = [self._pass(*pending) for pending in self._pending.items()]
        return settled + [self._pass(area, time) for area in list(self._open)]

    def _pass(self, area: Area, time: float) -> Entrance | Visit:
        if visit := self._open.pop(area, None):
            return visit._replace(end=time)
        self._open[area] = Visit(area.name, self._track, time, time, time)
        return Entrance(area.name, self._track, time)


class Crossings:
    def __init__(self, track: int, lines: list[Line], first: Sighting) -> None:
        self._track, self._lines = track, lines
        self._pending: dict[Line, Crossing] = {}
        self._first, self._has_travelled = first, False

    def follow(self, last: Sighting, now: Sighting) -> Iterator[Crossing]:
        clearance = max(now.jitter, now.size / 2)
        self._has_travelled |= abs(now.place - self._first.place) >= clearance
        for line in self._lines:
            for share, direction in sorted(line.crossed(last.place, now.place)):
                earlier = self._pending.pop(line, None)
                if earlier is None or earlier.direction == direction:
                    time = last.time + share * (now.time - last.time)
                    self._pending[line] = Crossing(line.name, self._track, time, direction)
            if line in self._pending and line.distance(now.place) >= clearance:
                yield self._pending.pop(line)

    def finish(self) -> list[Crossing]:
        """One that vanishes just over a line has crossed it, unless it only ever sat there."""
        return list(self._pending.values()) if self._has_travelled else []
