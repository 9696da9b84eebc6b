"""Holds frames back until it is known which of their tracks are subjects.

A subject is then masked from its very first frame, and a brief false track never shows.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import starmap
from typing import Generic, TypeVar

from reprocs_video.engine.drawing.cutout import Undrawn
from reprocs_video.engine.tracking.track import Track, Tracks
from reprocs_video.frame import Frame

MIN_LIFE = 0.5  # seconds for which a subject must be seen, unless it leaves its place
MIN_SIGHTINGS = 4  # of one that does
PLAIN_MASS = 5000.0  # summed logits from which two frames of one are enough
MAX_WAIT = 4.0  # seconds
MAX_PIXELS = 70_000_000  # of the frames held: a second of 1080p

Item = TypeVar("Item")
Subjects = dict[int, int]
"""For the number that a track had in one frame, the subject that it proved to be."""


def confirmed(frames: Iterable[Undrawn]) -> Iterator[Undrawn]:
    """Give each frame the subjects that its tracks prove to be. All must be of one scene."""
    delay: Delay[Undrawn] = Delay()
    for undrawn in frames:
        yield from starmap(_with_subjects, delay.push(undrawn, undrawn.frame, undrawn.tracks))
    yield from starmap(_with_subjects, delay.flush())


def confirmed_at_once(undrawn: Undrawn) -> Undrawn:
    """Give it the subjects that are known by now."""
    tracks = undrawn.tracks or Tracks()
    return _with_subjects(undrawn, {t.number: t.number for t in tracks.seen if t.is_subject})


def _with_subjects(undrawn: Undrawn, subjects: Subjects) -> Undrawn:
    if not (undrawn.cutout and subjects):
        return undrawn
    return undrawn._replace(cutout=undrawn.cutout.with_subjects(subjects))


def _is_established(track: Track) -> bool:
    has_lasted = track.seen_for >= MIN_LIFE
    has_gone = track.roams and track.sightings >= MIN_SIGHTINGS
    is_plain = track.detection.mass > PLAIN_MASS and track.sightings > 1
    return track.is_subject and (has_lasted or has_gone or is_plain)


@dataclass
class _Held(Generic[Item]):
    item: Item
    time: float
    undecided: dict[int, int]
    """For the present number of each such track, the one that it had in this frame."""
    subjects: Subjects = field(default_factory=dict)


class Delay(Generic[Item]):
    """Each item comes out in order, with those of its tracks that proved to be subjects."""

    def __init__(self) -> None:
        self._held: deque[_Held[Item]] = deque()
        self._established: set[int] = set()
        self._tracks = Tracks()

    def push(
        self, item: Item, frame: Frame, tracks: Tracks | None
    ) -> Iterator[tuple[Item, Subjects]]:
        """`tracks` are the latest, or None if `frame` was not judged."""
        if tracks is None:
            self._held.append(_Held(item, frame.time, {}))
        else:
            self._rename(tracks.admitted)
            self._held.append(_Held(item, frame.time, {t.number: t.number for t in tracks.seen}))
            self._decide(tracks)
        while self._held and not self._must_wait(self._held[0], frame):
            first = self._held.popleft()
            yield first.item, first.subjects

    def flush(self) -> Iterator[tuple[Item, Subjects]]:
        """The footage ends here, so subjects that are still too young get the benefit of doubt."""
        young = {track.number for track in self._tracks.seen if track.is_subject}
        while self._held:
            first = self._held.popleft()
            own = {first.undecided[number]: number for number in first.undecided.keys() & young}
            yield first.item, first.subjects | own

    @property
    def _alive(self) -> set[int]:
        return {track.number for track in self._tracks.seen + self._tracks.unseen}

    def _decide(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._established &= self._alive
        self._established |= {track.number for track in tracks.seen if _is_established(track)}
        for held in self._held:
            for number in held.undecided.keys() & self._established:
                held.subjects[held.undecided.pop(number)] = number

    def _must_wait(self, first: _Held[Item], latest: Frame) -> bool:
        has_room = len(self._held) * latest.y.size <= MAX_PIXELS
        is_recent = latest.time - first.time < MAX_WAIT
        return has_room and is_recent and not self._alive.isdisjoint(first.undecided)

    def _rename(self, admitted: tuple[tuple[int, int], ...]) -> None:
        for old, new in admitted:
            for held in self._held:
                is_taken = new in held.undecided or new in held.subjects.values()
                if old in held.undecided and not is_taken:
                    held.undecided[new] = held.undecided.pop(old)
