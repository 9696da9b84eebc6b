"""One track's stays in areas and crossings of lines.

Passing an edge counts only once the subject is clear of it, and going back before then cancels
it. So a subject that hovers on an edge counts once, at the time when it passed the edge.
"""

from collections.abc import Iterator

from reprocs_video.analysis.findings import Crossing, Entrance, Exit, Finding, Visit
from reprocs_video.analysis.odometer import Observation
from reprocs_video.analysis.zones import Area, Line

_SETTLE_SECONDS = 1.0  # a subject that stays barely over an area's edge this long has passed it


class Stays:
    """One track's visits to the areas."""

    def __init__(self, track: int, areas: list[Area]) -> None:
        self._track, self._areas = track, areas
        self._entered: dict[Area, float] = {}
        self._part_start: dict[Area, float] = {}
        """When each visit began, or was last cut."""
        self._pending: dict[Area, float] = {}

    def begin(self, first: Observation) -> Iterator[Finding]:
        for area in self._areas:
            if first.place in area:
                yield from self._pass(area, first.time)

    def follow(self, last: Observation, now: Observation) -> Iterator[Finding]:
        for area in self._areas:
            if (now.place in area) == (area in self._entered):
                self._pending.pop(area, None)
                continue
            depth = abs(area.depth(now.place))
            if area not in self._pending:
                share = depth and depth / (depth + abs(area.depth(last.place)))
                self._pending[area] = now.time - share * (now.time - last.time)
            is_clear = depth >= min(now.jitter, area.thickness / 2)
            if is_clear or now.time - self._pending[area] >= _SETTLE_SECONDS:
                yield from self._pass(area, self._pending.pop(area))

    def cut(self, time: float) -> list[Visit]:
        """Return the parts of the open visits up to `time`. The visits go on."""
        return [self._end_part(area, self._pending.get(area, time)) for area in self._entered]

    def finish(self, time: float) -> Iterator[Finding]:
        for area, passed in self._pending.items():
            yield from self._pass(area, passed)
        for area in list(self._entered):
            yield from self._pass(area, time)

    def _pass(self, area: Area, time: float) -> list[Finding]:
        """Enter the area, or leave it if the track is inside."""
        if area in self._entered:
            start = self._entered.pop(area)
            return [self._end_part(area, time), Exit(area.name, self._track, start, time)]
        self._entered[area] = self._part_start[area] = time
        return [Entrance(area.name, self._track, time)]

    def _end_part(self, area: Area, end: float) -> Visit:
        start, self._part_start[area] = self._part_start[area], end
        return Visit(area.name, self._track, start, end)


class Crossings:
    """One track's crossings of the lines."""

    def __init__(self, track: int, lines: list[Line], first: Observation) -> None:
        self._track, self._lines = track, lines
        self._pending: dict[Line, Crossing] = {}
        self._first, self._has_travelled = first, False

    def follow(self, last: Observation, now: Observation) -> Iterator[Crossing]:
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
        """Count the pending crossings of a track that ends, unless it never left its place."""
        return list(self._pending.values()) if self._has_travelled else []
