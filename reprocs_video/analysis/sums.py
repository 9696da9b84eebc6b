"""Add findings up into figures. Whole tracks and bins of time share this code, so they agree."""

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate

from reprocs_video.analysis.findings import (
    Amounts,
    Bout,
    Crossing,
    Entrance,
    SumKey,
    TrackFigures,
    Visit,
    significant,
)
from reprocs_video.analysis.scale import in_kmh
from reprocs_video.analysis.zones import Zones

SEEN: SumKey = "", "seen"  # seconds in sight
FOLLOWED: SumKey = "", "followed"  # seconds over which the distance was measured
STILL: SumKey = "", "still"  # seconds in bouts
DISTANCE: SumKey = "", "distance"
_ARENA_SHARE = 0.95  # of its time in sight, which a track spends in its arena
_HISTOGRAM_DIGITS = 3  # kept of each area and speed, so that a histogram has few bars


def amounts_of(finding: object) -> Amounts | None:
    """Return what a finding adds to its track's sums, if anything."""
    match finding:
        case Amounts():
            return finding
        case Bout(track, start, end):
            return Amounts(track, start, end, {STILL: end - start})
        case Entrance(zone, track, start):
            return Amounts(track, start, start, {(zone, "visits"): 1})
        case Visit(zone, track, start, end):
            return Amounts(track, start, end, {(zone, "seconds"): max(end - start, 0)})
        case Crossing(line, track, time, direction):
            return Amounts(track, time, time, {(line, direction): 1})
    return None


def histogram_key(name: str, value: float) -> SumKey:
    return significant(value, _HISTOGRAM_DIGITS), name


def zone_keys(zones: Zones) -> list[SumKey]:
    return [
        *((area.name, measure) for area in zones.areas for measure in ("visits", "seconds")),
        *((line.name, name) for line in zones.lines for name in line.directions.values()),
    ]


def figures_of(
    sums: Counter[SumKey], track: int, start: float, end: float, zones: Zones
) -> TrackFigures:
    mean_speed = sums[FOLLOWED] and sums[DISTANCE] / sums[FOLLOWED]
    max_speed = max([mean_speed, *_histogram(sums, "speed")])
    return TrackFigures(
        track,
        start,
        end,
        distance=sums[DISTANCE],
        mean_speed=mean_speed,
        max_speed=max_speed,
        moving_seconds=max(sums[SEEN] - sums[STILL], 0),
        still_seconds=sums[STILL],
        median_area=_median(_histogram(sums, "area")),
        arena=_arena(sums, zones),
        mean_speed_kmh=in_kmh(mean_speed, zones.scale.unit),
        max_speed_kmh=in_kmh(max_speed, zones.scale.unit),
    )


def _arena(sums: Counter[SumKey], zones: Zones) -> str:
    """The area in which the track stayed. Of several, the largest, since the others lie in it."""
    least = _ARENA_SHARE * sums[SEEN]
    stayed = [area for area in zones.areas if sums[area.name, "seen"] > least]
    return max(stayed, key=lambda area: area.size).name if stayed else ""


def _histogram(sums: Counter[SumKey], name: str) -> dict[float, float]:
    return {bar: n for (bar, kind), n in sums.items() if kind == name and not isinstance(bar, str)}


def _median(counts: dict[float, float]) -> float:
    if not counts:
        return 0.0
    values = sorted(counts)
    ranks = list(accumulate(counts[value] for value in values))
    return sum(values[find(ranks, ranks[-1] / 2)] for find in (bisect_left, bisect_right)) / 2
