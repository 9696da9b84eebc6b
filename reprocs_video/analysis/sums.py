"""Add findings up into figures. A track and a bin of time are summed alike, so that they agree."""

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate

from reprocs_video.analysis.findings import (
    Amounts,
    Bout,
    Crossing,
    Entrance,
    Finding,
    Key,
    TrackFigures,
    Visit,
)
from reprocs_video.analysis.scale import in_kmh
from reprocs_video.analysis.zones import Zones

SEEN, FOLLOWED, STILL, DISTANCE = (("", name) for name in ("seen", "followed", "still", "distance"))
"""Seconds in sight, seconds in which the way is known, seconds in bouts, and the way's length."""
_ARENA_SHARE = 0.95  # of its time in sight, which a track spends in its arena


def amounts_of(finding: Finding) -> Amounts | None:
    """What a finding adds to its track's sums. A zone's keys are its name with a column's."""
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


def zone_keys(zones: Zones) -> list[Key]:
    return [
        *((area.name, measure) for area in zones.areas for measure in ("visits", "seconds")),
        *((line.name, name) for line in zones.lines for name in line.directions.values()),
    ]


def figures_of(
    sums: Counter[Key], track: int, start: float, end: float, zones: Zones
) -> TrackFigures:
    mean_speed = sums[FOLLOWED] and sums[DISTANCE] / sums[FOLLOWED]
    max_speed = max([mean_speed, *_histogram(sums, "speed")])
    return TrackFigures(
        *(track, start, end, sums[DISTANCE], mean_speed, max_speed),
        *(max(sums[SEEN] - sums[STILL], 0), sums[STILL], _median(_histogram(sums, "area"))),
        _arena(sums, zones),
        *(in_kmh(speed, zones.scale.unit) for speed in (mean_speed, max_speed)),
    )


def _arena(sums: Counter[Key], zones: Zones) -> str:
    """The area in which the track stayed. Of several, the largest, since the others lie in it."""
    least = _ARENA_SHARE * sums[SEEN]
    stayed = [area for area in zones.areas if sums[area.name, "seen"] > least]
    return max(stayed, key=lambda area: area.size).name if stayed else ""


def _histogram(sums: Counter[Key], name: str) -> dict[float, float]:
    return {v: count for (v, of), count in sums.items() if of == name and not isinstance(v, str)}


def _median(counts: dict[float, float]) -> float:
    if not counts:
        return 0.0
    values = sorted(counts)
    ranks = list(accumulate(counts[value] for value in values))
    return sum(values[find(ranks, ranks[-1] / 2)] for find in (bisect_left, bisect_right)) / 2
