"""Holds frames back while their tracks are on trial, so that an object's first frames count."""

from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from reprocs_video.engine.stages.tracking import TRIAL, Tracks
from reprocs_video.frame import Frame

MAX_PIXELS = 70_000_000  # of the frames held: a second of 1080p

Item = TypeVar("Item")


class Delay(Generic[Item]):
    """Each item comes out in order, with the numbers of its tracks that proved to be objects."""

    def __init__(self) -> None:
        self._held: deque[tuple[Item, float, set[int], set[int]]] = deque()

    def push(self, item: Item, frame: Frame, tracks: Tracks) -> Iterator[tuple[Item, set[int]]]:
        """`tracks` are the latest of the same scene as all that is held."""
        self._held.append((item, frame.time, {track.number for track in tracks.seen}, set()))
        alive = {track.number for track in tracks.seen + tracks.unseen}
        confirmed = {track.number for track in tracks.seen if track.confirmed}
        for _, _, undecided, objects in self._held:
            objects |= undecided & confirmed
            undecided &= alive - confirmed
        while self._held:
            _, time, undecided, _ = self._held[0]
            is_full = frame.time - time >= TRIAL or len(self._held) * frame.y.size > MAX_PIXELS
            if undecided and not is_full:
                return
            yield self._pop()

    def flush(self) -> Iterator[tuple[Item, set[int]]]:
        while self._held:
            yield self._pop()

    def _pop(self) -> tuple[Item, set[int]]:
        item, _, _, objects = self._held.popleft()
        return item, objects
