"""Follow each track through the frames: its figures, path, bouts, visits and crossings."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from reprocs_video.analysis.findings import Amounts, Finding, Key, Waypoint, significant
from reprocs_video.analysis.leaps import Leaps
from reprocs_video.analysis.odometer import Observation, Odometer
from reprocs_video.analysis.passages import Crossings, Stays
from reprocs_video.analysis.stillness import Stillness, StillnessRule
from reprocs_video.analysis.sums import DISTANCE, FOLLOWED, SEEN, amounts_of, figures_of
from reprocs_video.analysis.zones import Zones
from reprocs_video.separation import TRACK_PATIENCE, Blob

_HISTOGRAM_DIGITS = 3  # kept of each area and speed, so that a track's sums stay small
_SPARE_FRAMES = 1.5  # waited beyond the engine's own patience, since frame times vary
_DROPOUT_SECONDS = 0.25  # a shorter absence counts as time in sight, and ends no bout
_STEP_SECONDS = 1.0  # a step of the path that took longer began with a rest


class TrackAnalysis:
    """Measures tracks, given every frame in order. It forgets those that cannot return.

    `objects` is the setting of that name. With it, a track may return at any time.
    """

    def __init__(
        self, zones: Zones, frame_rate: float, objects: int | None, stillness: StillnessRule
    ) -> None:
        self._zones, self._stillness, self._numbers_return = zones, stillness, objects is not None
        self._frame_seconds = 1 / frame_rate
        self._patience = TRACK_PATIENCE + _SPARE_FRAMES * self._frame_seconds
        self._tracks: dict[int, _TrackState] = {}
        self._time = -math.inf

    def update(self, time: float, blobs: Iterable[Blob]) -> list[Finding]:
        """Take one frame, and return what is now known."""
        found: list[Finding] = []
        for number, track in list(self._tracks.items()):
            if time - track.last.time <= self._patience:
                if track.last.time == self._time:
                    track.end = time  # in place of a guess, since frame rates vary
            elif self._numbers_return:
                found += track.lose()
            else:
                found += track.leave() + self._tracks.pop(number).cut()
        for blob in blobs:
            now = Observation.of(blob, time, self._zones)
            if blob.track not in self._tracks:
                self._tracks[blob.track] = _TrackState(
                    blob.track, now, self._zones, self._stillness
                )
            found += self._tracks[blob.track].see(now, time + self._frame_seconds)
        self._time = time
        return found

    def interrupt(self) -> list[Finding]:
        """Footage is missing here, so no path, visit or crossing may reach the next frame."""
        self._time = -math.inf
        return [finding for track in self._tracks.values() for finding in track.leave()]

    def cut(self) -> list[Finding]:
        """Return the parts of the tracks, bouts and visits since the last cut. They go on."""
        return [finding for _, track in sorted(self._tracks.items()) for finding in track.cut()]

    def finish(self) -> list[Finding]:
        return self.interrupt() + self.cut()


class _TrackState:
    def __init__(self, number: int, first: Observation, zones: Zones, rule: StillnessRule) -> None:
        self.last, self.end = first, first.time
        """Its last sighting, and when that frame stops being shown."""
        self._number, self._zones, self._rule = number, zones, rule
        self._stays, self._leaps = Stays(number, zones.areas), Leaps(first)
        self._stillness = Stillness(number, rule)
        self._crossings: Crossings | None = None
        """None while it is lost."""
        self._odometer: Odometer | None = None
        self._leg, self._waypoint = -1, first
        self._is_counted = True
        """Whether the last sighting is in the sums. It waits until its end is known."""
        self._start: float | None = None
        self._sums: Counter[Key] = Counter()
        """These two are since the last cut."""

    def see(self, now: Observation, end: float) -> list[Finding]:
        found = self._summed(self._move_to(now))
        self.last, self.end, self._is_counted = now, end, False
        self._start = now.time if self._start is None else self._start
        return found + self._summed(self._stillness.add(now))

    def lose(self) -> list[Finding]:
        """End its path here, since its way on is unknown. Its visits wait for its return."""
        return self._summed(self._lose())

    def leave(self) -> list[Finding]:
        """End its path and its visits."""
        return self._summed([*self._lose(), *self._stays.finish(self.end)])

    def cut(self) -> list[Finding]:
        parts = [*self._count_last(), *self._end_path(), *self._stillness.cut(self.end)]
        found = self._summed([*parts, *self._stays.cut(self.end)])
        if self._start is not None:
            found.append(figures_of(self._sums, self._number, self._start, self.end, self._zones))
        self._start, self._sums = None, Counter()
        return found

    def _move_to(self, now: Observation) -> Iterator[Finding]:
        leap = self._leaps.judge(self.last, now) if self._crossings else None
        if leap == "far" or self._crossings is None:
            yield from self._lose()
            self._crossings = Crossings(self._number, self._zones, now)
            yield from self._begin_path(now, self._leg + 1)
            yield from self._stays.resume(self.end, now)
            return
        if now.time - self.end <= _DROPOUT_SECONDS and not leap:
            self.end = now.time
        else:
            yield from self._end_stillness()
        yield from self._count_last()
        if leap:
            yield from self._end_path()
            yield from self._begin_path(now, self._leg + 1)
        else:
            yield from self._extend_path(now)
        yield from self._stays.follow(self.last, now)
        yield from self._crossings.follow(self.last, now)

    def _lose(self) -> Iterator[Finding]:
        crossings, self._crossings = self._crossings, None
        if crossings:
            yield from (*self._count_last(), *self._end_path(), *self._end_stillness())
            yield from (*crossings.finish(), *self._stays.settle())

    def _count_last(self) -> Iterator[Amounts]:
        if not self._is_counted:
            self._is_counted, last = True, self.last
            seen = [SEEN, *((area.name, "seen") for area in self._stays.inside)]
            area: Key = significant(last.true_area, _HISTOGRAM_DIGITS), "area"
            amounts = {area: 1.0} | dict.fromkeys(seen, self.end - last.time)
            yield Amounts(self._number, last.time, self.end, amounts)

    def _end_stillness(self) -> Iterable[Finding]:
        stillness, self._stillness = self._stillness, Stillness(self._number, self._rule)
        return stillness.cut(self.end)

    def _begin_path(self, first: Observation, leg: int) -> Iterator[Finding]:
        self._leg, self._waypoint, self._odometer = leg, first, Odometer(first)
        return self._pass([first])

    def _extend_path(self, now: Observation) -> Iterator[Finding]:
        if self._odometer is None:  # after a cut
            yield from self._begin_path(self.last, self._leg)
        assert self._odometer
        yield from self._pass(self._odometer.add(now))
        if now.distance_to(self.last) is not None:
            speed: Key = significant(self._odometer.speed, _HISTOGRAM_DIGITS), "speed"
            amounts = {FOLLOWED: now.time - self.last.time, speed: 1}
            yield Amounts(self._number, self.last.time, now.time, amounts)

    def _end_path(self) -> Iterator[Finding]:
        odometer, self._odometer = self._odometer, None
        return self._pass(odometer.finish() if odometer else [])

    def _pass(self, waypoints: list[Observation]) -> Iterator[Finding]:
        for point in waypoints:
            before, self._waypoint = self._waypoint, point
            yield Waypoint(self._number, self._leg, point.time, point.place.real, point.place.imag)
            if length := point.distance_to(before):
                start = max(before.time, point.time - _STEP_SECONDS)
                yield Amounts(self._number, start, point.time, {DISTANCE: length})

    def _summed(self, findings: Iterable[Finding]) -> list[Finding]:
        found = list(findings)
        for added in filter(None, map(amounts_of, found)):
            self._sums.update(added.amounts)
        return found
