"""Holds frames back until it is known which of their tracks are subjects.

A subject is then masked from its very first frame, and a brief false track never shows.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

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


def subjects_of(tracks: Tracks) -> Subjects:
    return {track.number: track.number for track in tracks.seen if track.is_subject}


def _is_established(track: Track, elapsed: float) -> bool:
    has_lasted = track.sightings * elapsed >= MIN_LIFE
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
        self._time = math.inf

    def push(self, item: Item, frame: Frame, tracks: Tracks) -> Iterator[tuple[Item, Subjects]]:
        """`tracks` are the latest of the same scene as all that is held."""
        self._rename(tracks.admitted)
        elapsed, self._time = max(frame.time - self._time, 0), frame.time
        self._held.append(_Held(item, frame.time, {t.number: t.number for t in tracks.seen}))
        alive = {track.number for track in tracks.seen + tracks.unseen}
        self._established &= alive
        self._established |= {t.number for t in tracks.seen if _is_established(t, elapsed)}
        for held in self._held:
            for number in held.undecided.keys() & self._established:
                held.subjects[held.undecided.pop(number)] = number
        while self._held:
            first = self._held[0]
            is_full = len(self._held) * frame.y.size > MAX_PIXELS
            if (
                first.undecided.keys() & alive
                and frame.time - first.time < MAX_WAIT
                and not is_full
            ):
                return
            yield self._held.popleft().item, first.subjects

    def flush(self) -> Iterator[tuple[Item, Subjects]]:
        """The footage ends here, so subjects that are still too young get the benefit of doubt."""
        while self._held:
            first = self._held.popleft()
            latest = self._held[-1] if self._held else first
            young = (n for n in first.undecided if n > 0 and n in latest.undecided)
            yield first.item, first.subjects | {first.undecided[n]: n for n in young}

    def _rename(self, admitted: tuple[tuple[int, int], ...]) -> None:
        for old, new in admitted:
            for held in self._held:
                is_taken = new in held.undecided or new in held.subjects.values()
                if old in held.undecided and not is_taken:
                    held.undecided[new] = held.undecided.pop(old)
