"""Follow each track through the frames: its figures, its path, its visits and its crossings."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from reprocs_video.analysis.findings import Finding, TrackFigures, Waypoint
from reprocs_video.analysis.odometer import Observation, Odometer
from reprocs_video.analysis.passages import Crossings, Stays
from reprocs_video.analysis.scale import Scale
from reprocs_video.analysis.zones import Zones
from reprocs_video.separation import TRACK_PATIENCE, Blob

_AREA_BITS = 12  # significant bits kept of each area, so that a track's histogram stays small
_SPARE_FRAMES = 1.5  # waited beyond the engine's own patience, since frame times vary


class TrackAnalysis:
    """Measures tracks, given every frame in order. It forgets those that cannot return.

    `objects` is the setting of that name. With it, a track may return at any time.
    """

    def __init__(self, zones: Zones, frame_rate: float, objects: int | None) -> None:
        self._zones, self._scale, self._numbers_return = zones, zones.scale, objects is not None
        self._frame_seconds = 1 / frame_rate
        self._patience = TRACK_PATIENCE + _SPARE_FRAMES * self._frame_seconds
        self._tracks: dict[int, _TrackState] = {}
        self._time = -math.inf

    def update(self, time: float, blobs: Iterable[Blob]) -> list[Finding]:
        """Take one frame, and return what is now known."""
        found: list[Finding] = []
        elapsed = time - self._time
        for track in self._tracks.values():
            if track.last.time == self._time and elapsed <= self._patience:
                track.part.correct_end(time)
            if time - track.last.time > self._patience:
                found += track.lose()
        for blob in blobs:
            observation = Observation.of(blob, time)
            if blob.track not in self._tracks:
                self._tracks[blob.track] = _TrackState(blob.track, observation, self._zones)
            found += self._tracks[blob.track].see(observation, blob.moving, self._frame_seconds)
        self._time = time
        if self._numbers_return:
            return found
        over = [number for number, t in self._tracks.items() if time - t.last.time > self._patience]
        for number in over:
            found += self._tracks.pop(number).cut(self._scale)
        return found

    def interrupt(self) -> list[Finding]:
        """Footage is missing here, so no path, visit or crossing may reach the next frame."""
        self._time = -math.inf
        return [finding for track in self._tracks.values() for finding in track.lose()]

    def cut(self) -> list[Finding]:
        """Return the parts of the tracks and visits since the last cut. They go on."""
        tracks = (self._tracks[number] for number in sorted(self._tracks))
        return [finding for track in tracks for finding in track.cut(self._scale)]

    def finish(self) -> list[Finding]:
        return self.interrupt() + self.cut()


class _Part:
    """The sums of a track since the last cut."""

    def __init__(self) -> None:
        self.start = self.end = 0.0
        self.distance = self.max_speed = self.followed_seconds = 0.0
        self.seconds = {True: 0.0, False: 0.0}
        self.areas: Counter[int] = Counter()
        self._moving = False

    def add(self, observation: Observation, moving: bool, seconds: float) -> None:
        if not self.areas:
            self.start = observation.time
        self.end, self._moving = observation.time + seconds, moving
        self.seconds[moving] += seconds
        dropped = max(int(observation.area).bit_length() - _AREA_BITS, 0)
        self.areas[observation.area >> dropped << dropped] += 1

    def correct_end(self, time: float) -> None:
        """Replace the last frame's guessed end with the true one, since frame rates vary."""
        self.seconds[self._moving] += time - self.end if self.areas else 0
        self.end = time

    def figures(self, track: int, unit: float) -> TrackFigures:
        mean_speed = self.followed_seconds and self.distance / self.followed_seconds
        return TrackFigures(
            *(track, self.start, self.end, unit * self.distance),
            *(unit * mean_speed, unit * max(self.max_speed, mean_speed)),
            *(self.seconds[True], self.seconds[False], unit**2 * _median(self.areas)),
        )


class _TrackState:
    def __init__(self, number: int, first: Observation, zones: Zones) -> None:
        self.last, self.part = first, _Part()
        self._number, self._zones = number, zones
        self._passages: tuple[Stays, Crossings] | None = None
        """None while it is lost."""
        self._odometer: Odometer | None = None
        self._leg = -1

    def see(self, now: Observation, moving: bool, seconds: float) -> list[Finding]:
        found: list[Finding] = []
        last, self.last = self.last, now
        self.part.add(now, moving, seconds)
        if self._passages is None:
            stays = Stays(self._number, self._zones.areas)
            self._passages = stays, Crossings(self._number, self._zones.lines, now)
            self._leg, self._odometer = self._leg + 1, Odometer(now)
            return [*self._waypoints([now]), *stays.begin(now)]
        if self._odometer is None:  # after a cut
            self._odometer = Odometer(last)
            found += self._waypoints([last])
        self.part.followed_seconds += now.time - last.time
        found += self._waypoints(self._odometer.add(now))
        for passages in self._passages:
            found += passages.follow(last, now)
        return found

    def lose(self) -> list[Finding]:
        """End its path and visits here, since its way to where it is next seen is unknown."""
        if self._passages is None:
            return []
        (stays, crossings), self._passages = self._passages, None
        return [*self._read_odometer(), *crossings.finish(), *stays.finish(self.part.end)]

    def cut(self, scale: Scale) -> list[Finding]:
        found: list[Finding] = [*self._read_odometer()]
        if self._passages:
            found += self._passages[0].cut(self.part.end)
        if self.part.areas:
            found.append(self.part.figures(self._number, scale.per_pixel))
        end, self.part = self.part.end, _Part()
        self.part.end = end
        return found

    def _read_odometer(self) -> Iterator[Waypoint]:
        odometer, self._odometer = self._odometer, None
        if odometer:
            yield from self._waypoints(odometer.finish())
            self.part.distance += odometer.distance
            self.part.max_speed = max(self.part.max_speed, odometer.max_speed)

    def _waypoints(self, observations: list[Observation]) -> list[Waypoint]:
        number, leg = self._number, self._leg
        return [Waypoint(number, leg, s.time, s.place.real, s.place.imag) for s in observations]


def _median(counts: Counter[int]) -> float:
    values = sorted(counts)
    ranks = list(accumulate(counts[value] for value in values))
    middles = (ranks[-1] + 1) // 2, ranks[-1] // 2 + 1
    return sum(values[bisect_left(ranks, middle)] for middle in middles) / 2
