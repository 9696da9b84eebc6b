"""Follow each track through the frames: its figures, path, bouts, visits and crossings."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from reprocs_video.analysis.findings import Amounts, Finding, SumKey, Waypoint
from reprocs_video.analysis.passages import CrossingFinder, VisitFinder
from reprocs_video.analysis.paths import LeapDetector, Observation, Odometer
from reprocs_video.analysis.stillness import BoutFinder, StillnessRule
from reprocs_video.analysis.sums import SEEN, amounts_of, figures_of, histogram_key
from reprocs_video.analysis.zones import Zones
from reprocs_video.separation import TRACK_PATIENCE, Blob

_SPARE_FRAMES = 1.5  # waited beyond the engine's own patience, since frame times vary
_DROPOUT_SECONDS = 0.25  # a shorter absence counts as time in sight, and ends no bout


class TrackAnalysis:
    """Measures tracks, given every frame in order. It forgets those that cannot return.

    If the number of `objects` is given, a track may return at any time, so none is forgotten.
    """

    def __init__(
        self, zones: Zones, frame_rate: float, objects: int | None, stillness: StillnessRule
    ) -> None:
        self._zones, self._rule, self._tracks_return = zones, stillness, objects is not None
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
                    track.end = time  # now we know how long its last frame was shown
            elif self._tracks_return:
                found += track.lose()
            else:
                found += track.leave() + self._tracks.pop(number).cut()
        for blob in blobs:
            now = Observation.of(blob, time, self._zones)
            if blob.track not in self._tracks:
                self._tracks[blob.track] = _TrackState(blob.track, now, self._zones, self._rule)
            found += self._tracks[blob.track].see(now, time + self._frame_seconds)
        self._time = time
        return found

    def interrupt(self) -> list[Finding]:
        """End every path, visit and crossing, since footage is missing before the next frame."""
        self._time = -math.inf
        return [finding for track in self._tracks.values() for finding in track.leave()]

    def cut(self) -> list[Finding]:
        """Return the tracks, bouts and visits since the last cut, without ending them."""
        return [finding for _, track in sorted(self._tracks.items()) for finding in track.cut()]

    def finish(self) -> list[Finding]:
        return self.interrupt() + self.cut()


class _TrackState:
    """Passes one track's observations to its finders, and sums what they find."""

    def __init__(self, number: int, first: Observation, zones: Zones, rule: StillnessRule) -> None:
        self.last, self.end = first, first.time
        """Its last observation, and when that frame stops being shown."""
        self._number, self._zones, self._rule = number, zones, rule
        self._visits, self._leaps = VisitFinder(number, zones.areas), LeapDetector(first)
        self._bouts = BoutFinder(number, rule)
        self._crossings: CrossingFinder | None = None  # None while the track is lost
        self._odometer: Odometer | None = None
        self._leg = -1
        self._last_is_summed = True  # an observation is summed only once its end is known
        self._start_since_cut: float | None = None
        self._sums_since_cut: Counter[SumKey] = Counter()

    def see(self, now: Observation, end: float) -> list[Finding]:
        found = self._summed(self._move_to(now))
        self.last, self.end, self._last_is_summed = now, end, False
        if self._start_since_cut is None:
            self._start_since_cut = now.time
        return found + self._summed(self._bouts.add(now))

    def lose(self) -> list[Finding]:
        """End its path, since it is out of sight. Its visits stay open until it returns."""
        return self._summed(self._lose())

    def leave(self) -> list[Finding]:
        """End its path and its visits."""
        return self._summed([*self._lose(), *self._visits.finish(self.end)])

    def cut(self) -> list[Finding]:
        parts = [*self._amounts_of_last(), *self._end_path(), *self._bouts.cut(self.end)]
        found = self._summed([*parts, *self._visits.cut(self.end)])
        start, sums = self._start_since_cut, self._sums_since_cut
        if start is not None:
            found.append(figures_of(sums, self._number, start, self.end, self._zones))
        self._start_since_cut, self._sums_since_cut = None, Counter()
        return found

    def _move_to(self, now: Observation) -> Iterator[Finding]:
        leap = self._leaps.judge(self.last, now) if self._crossings else None
        if leap == "far" or self._crossings is None:
            yield from self._lose()
            self._crossings = CrossingFinder(self._number, self._zones, now)
            yield self._begin_leg(now)
            yield from self._visits.resume(self.end, now)
            return
        if now.time - self.end <= _DROPOUT_SECONDS and not leap:
            self.end = now.time
        else:
            yield from self._end_bout()
        yield from self._amounts_of_last()
        if leap:
            yield from self._end_path()
            yield self._begin_leg(now)
        else:
            yield from self._extend_path(now)
        yield from self._visits.follow(self.last, now)
        yield from self._crossings.follow(self.last, now)

    def _lose(self) -> Iterator[Finding]:
        crossings, self._crossings = self._crossings, None
        if crossings:
            yield from (*self._amounts_of_last(), *self._end_path(), *self._end_bout())
            yield from (*crossings.finish(), *self._visits.settle())

    def _amounts_of_last(self) -> Iterator[Amounts]:
        """Yield the last observation's area and time in sight, unless that was done already."""
        if not self._last_is_summed:
            self._last_is_summed, last = True, self.last
            seen = [SEEN, *((area.name, "seen") for area in self._visits.inside)]
            amounts = dict.fromkeys(seen, self.end - last.time)
            amounts[histogram_key("area", last.true_area)] = 1.0
            yield Amounts(self._number, last.time, self.end, amounts)

    def _end_bout(self) -> Iterable[Finding]:
        bouts, self._bouts = self._bouts, BoutFinder(self._number, self._rule)
        return bouts.cut(self.end)

    def _begin_leg(self, first: Observation) -> Waypoint:
        self._leg += 1
        self._odometer = Odometer(self._number, self._leg, first)
        return self._odometer.waypoint

    def _extend_path(self, now: Observation) -> Iterator[Finding]:
        if self._odometer is None:  # after a cut, the same leg goes on
            self._odometer = Odometer(self._number, self._leg, self.last)
            yield self._odometer.waypoint
        yield from self._odometer.add(now)

    def _end_path(self) -> Iterable[Finding]:
        odometer, self._odometer = self._odometer, None
        return odometer.finish() if odometer else ()

    def _summed(self, findings: Iterable[Finding]) -> list[Finding]:
        """Add the findings to the track's sums, and return them."""
        found = list(findings)
        for added in filter(None, map(amounts_of, found)):
            self._sums_since_cut.update(added.amounts)
        return found
