"""One track's visits to areas, and its crossings of lines.

Passing an edge counts only once the subject is clear of it, and going back before then cancels
it. So a subject that hovers on an edge counts once, at the time when it passed the edge.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

from reprocs_video.analysis.findings import (
    AREA_DIGITS,
    SPEED_DIGITS,
    Crossing,
    Entrance,
    Exit,
    Finding,
    Visit,
    significant,
)
from reprocs_video.analysis.paths import Observation
from reprocs_video.analysis.scale import in_kmh
from reprocs_video.analysis.zones import Area, Line, Side, Zones

_SETTLE_SECONDS = 1.0  # a subject that stays barely over an area's edge this long has passed it
_MEASURING_SECONDS = 0.5  # before and after a crossing, for its speed and area
_DECIMALS = 3  # of a visit's times as they are stored, so that its table adds up to the totals


class VisitFinder:
    """One track's visits to the areas."""

    def __init__(self, track: int, areas: list[Area]) -> None:
        self._track, self._areas = track, areas
        self._entered: dict[Area, float] = {}  # when each open visit began
        self._part_start: dict[Area, float] = {}  # the same, or when it was last cut
        self._pending: dict[Area, float] = {}  # when it passed an edge that it is not yet clear of

    @property
    def inside(self) -> Iterable[Area]:
        return self._entered

    def resume(self, vanished: float, now: Observation) -> Iterator[Finding]:
        """Take a lost track up again. A visit goes on if it reappears in the same area."""
        for area in self._areas:
            if (is_inside := now.place in area) != (area in self._entered):
                yield from self._pass(area, now.time if is_inside else vanished)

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
        """Return the open visits up to `time`. They stay open."""
        ends = {area: round(self._pending.get(area, time), _DECIMALS) for area in self._entered}
        return [self._end_part(a, end) for a, end in ends.items() if end > self._part_start[a]]

    def settle(self) -> Iterator[Finding]:
        """Count the pending passages, since the track has vanished."""
        for area in list(self._pending):
            yield from self._pass(area, self._pending.pop(area))

    def finish(self, time: float) -> Iterator[Finding]:
        for area in list(self._entered):
            yield from self._pass(area, time)

    def _pass(self, area: Area, time: float) -> list[Finding]:
        """Enter the area, or leave it if the track is inside."""
        time = round(time, _DECIMALS)
        if area in self._entered:
            start = self._entered.pop(area)
            return [self._end_part(area, time), Exit(area.name, self._track, start, time)]
        self._entered[area] = self._part_start[area] = time
        return [Entrance(area.name, self._track, time)]

    def _end_part(self, area: Area, end: float) -> Visit:
        start = self._part_start[area]
        end = self._part_start[area] = max(end, start)  # it may have left during a cut's last frame
        return Visit(area.name, self._track, start, end)


class _PendingCrossing(NamedTuple):
    time: float
    side: Side
    around: list[Observation]
    """The observations just before and after it."""


class CrossingFinder:
    """One track's crossings of the lines."""

    def __init__(self, track: int, zones: Zones, first: Observation) -> None:
        self._track, self._zones = track, zones
        self._pending: dict[Line, _PendingCrossing] = {}
        self._first, self._has_travelled = first, False
        self._recent = deque([first])

    def follow(self, last: Observation, now: Observation) -> Iterator[Crossing]:
        clearance = max(now.jitter, now.size / 2)
        self._has_travelled |= abs(now.place - self._first.place) >= clearance
        self._remember(now)
        for line in self._zones.lines:
            for share, side in sorted(line.crossed(last.place, now.place)):
                earlier = self._pending.pop(line, None)
                if earlier is None or earlier.side == side:
                    time = last.time + share * (now.time - last.time)
                    self._pending[line] = _PendingCrossing(time, side, list(self._recent))
            if line in self._pending and line.distance(now.place) >= clearance:
                yield self._measured(line, self._pending.pop(line))

    def finish(self) -> list[Crossing]:
        """Count the pending crossings of a track that ends, unless it never left its place."""
        pending = self._pending.items() if self._has_travelled else ()
        return [self._measured(line, crossing) for line, crossing in pending]

    def _remember(self, now: Observation) -> None:
        self._recent.append(now)
        while now.time - self._recent[1].time > _MEASURING_SECONDS:
            self._recent.popleft()
        for pending in self._pending.values():
            if now.time - pending.time <= _MEASURING_SECONDS:
                pending.around.append(now)

    def _measured(self, line: Line, pending: _PendingCrossing) -> Crossing:
        """Add the speed and area, as medians since a mask may lose a part for some frames.

        They are rounded here, so that `live`'s notices agree with the table.
        """
        whole = [observation for observation in pending.around if observation.is_whole]
        around = whole if len(whole) > 1 else pending.around
        area = significant(median(observation.true_area for observation in around), AREA_DIGITS)
        crossing = Crossing(line.name, self._track, pending.time, line.directions[pending.side])
        speeds = [
            distance / (later.time - earlier.time)
            for earlier, later in zip(around, around[len(around) // 2 :], strict=False)
            if later.time > earlier.time and (distance := later.distance_to(earlier)) is not None
        ]
        if not speeds:
            return crossing._replace(area=area)
        speed = median(speeds)
        kmh = in_kmh(speed, self._zones.scale.unit)
        return crossing._replace(
            speed=significant(speed, SPEED_DIGITS),
            area=area,
            speed_kmh=kmh and significant(kmh, SPEED_DIGITS),
        )
