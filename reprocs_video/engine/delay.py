"""Holds frames back while their tracks are on trial, so that an object's first frames count."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from reprocs_video.engine.tracking.track import TRIAL, Tracks
from reprocs_video.frame import Frame

MAX_PIXELS = 70_000_000  # of the frames held: a second of 1080p

Item = TypeVar("Item")
Identities = dict[int, int]
"""For the number of each track that is a subject."""


def identities(tracks: Tracks) -> Identities:
    return {track.number: track.identity for track in tracks.seen if track.identity}


class Delay(Generic[Item]):
    """Each item comes out in order, with those of its tracks that proved to be subjects."""

    def __init__(self) -> None:
        self._held: deque[tuple[Item, float, set[int], Identities]] = deque()

    def push(self, item: Item, frame: Frame, tracks: Tracks) -> Iterator[tuple[Item, Identities]]:
        """`tracks` are the latest of the same scene as all that is held."""
        self._held.append((item, frame.time, {track.number for track in tracks.seen}, {}))
        known = identities(tracks)
        tentative = {track.number for track in tracks.seen + tracks.unseen if not track.confirmed}
        for _, _, undecided, subjects in self._held:
            for number in sorted(undecided & known.keys()):
                if known[number] not in subjects.values():  # its last holder was still in view
                    subjects[number] = known[number]
            undecided &= tentative
        while self._held:
            _, time, undecided, _ = self._held[0]
            is_full = frame.time - time >= TRIAL or len(self._held) * frame.y.size > MAX_PIXELS
            if undecided and not is_full:
                return
            yield self._pop()

    def flush(self) -> Iterator[tuple[Item, Identities]]:
        while self._held:
            yield self._pop()

    def _pop(self) -> tuple[Item, Identities]:
        item, _, _, subjects = self._held.popleft()
        return item, subjects
