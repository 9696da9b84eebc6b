"""Who gets which number: anyone who comes, in an open scene, or one of a fixed count."""

import math
from typing import Protocol

import numpy as np

from reprocs_video.engine.grid import Plane
from reprocs_video.engine.tracking.matching import APPEARANCE_ERROR
from reprocs_video.engine.tracking.track import MIN_TRAVEL, Track
from reprocs_video.separation import TRACK_PATIENCE

EDGE_PATIENCE = 0.3  # seconds after which one that was lost at the edge has left
MAX_OVERLAP = 0.1  # seconds for which a newcomer and the subject that it is may both be seen
MAX_FIXTURE, MIN_DRIFT = 7.0, 3.0  # cells: a speck that drifts less is a status lamp or the like
MAX_DETOUR = 1.6  # the cost from which a newcomer is not a lost subject
MAX_SPEEDUP = 2.0  # times its speed, at which it may have gone on unseen
MIN_SIDE_RATIO = 0.5  # of a subject's side, under which a newcomer is too small to be it
OUTRANKING = 4.0  # times a subject's mass, at which a newcomer takes its number
MIN_ARM = 0.25  # share of the picture's side, from which a thing at its edge may be an arm
ALIKE = 1.5  # ratio of areas, within which a newcomer is of the same kind as a subject
ARM_PATIENCE = 3.5  # seconds for which a newcomer at the edge must wait, lest it be one


class Population(Protocol):
    is_closed: bool
    """Whether its subjects stay so, however long they rest or huddle."""

    def patience(self, track: Track) -> float:
        """The seconds for which a subject that is unseen may come back."""

    def number_for(self, newcomer: Track, seen: list[Track], lost: list[Track]) -> int | None:
        """A new number, or one that it takes over from a subject. None if it gets no track."""


class OpenScene:
    """Subjects come and go."""

    is_closed = False

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, self._count = shape, 0

    def patience(self, track: Track) -> float:
        has_left = _is_at_edge(track, self._shape) and track.roams
        return EDGE_PATIENCE if has_left else TRACK_PATIENCE

    def number_for(self, newcomer: Track, seen: list[Track], lost: list[Track]) -> int | None:
        lost = [track for track in lost if track.last_seen < newcomer.first_seen + MAX_OVERLAP]
        nearest = min(lost, key=lambda track: _detour(newcomer, track), default=None)
        if nearest and _detour(newcomer, nearest) < MAX_DETOUR:
            return nearest.number
        if newcomer.side < MAX_FIXTURE and newcomer.range < MIN_DRIFT:
            return None
        self._count += 1
        return self._count


class FixedCount:
    """There are at most `count` subjects, and they stay within the true cells of `arena`."""

    is_closed = True

    def __init__(self, count: int, arena: Plane) -> None:
        self._count, self._arena = count, arena

    def patience(self, track: Track) -> float:
        return math.inf

    def number_for(self, newcomer: Track, seen: list[Track], lost: list[Track]) -> int | None:
        box, cells = newcomer.detection.region
        if not self._arena[box][cells > 0].any():
            return None
        unused = set(range(1, self._count + 1)) - {track.number for track in seen + lost}
        lost = [t for t in lost if newcomer.side > MIN_SIDE_RATIO * t.side or newcomer.roams]
        nearest = min(lost, key=lambda track: _detour(newcomer, track), default=None)
        if nearest and _detour(newcomer, nearest) < MAX_DETOUR:
            return nearest.number
        is_one_of_them = any(1 / ALIKE < newcomer.area / track.area < ALIKE for track in seen)
        may_be_arm = _is_at_edge(newcomer, self._arena.shape) and not is_one_of_them
        if may_be_arm and newcomer.apart_for < ARM_PATIENCE:
            return None
        if nearest and not unused:
            return nearest.number
        outranked = (track.number for track in seen if self._outranks(newcomer, track))
        return min(unused or outranked, default=None)

    def _outranks(self, newcomer: Track, holder: Track) -> bool:
        """Whether `holder` is likely a speck, a mark on the floor or an arm, beside `newcomer`."""
        if newcomer.host or self._reaches_in(newcomer):
            return False
        margin = 1 if newcomer.roams and not holder.roams else OUTRANKING
        return newcomer.detection.mass > margin * holder.detection.mass or self._reaches_in(holder)

    def _reaches_in(self, track: Track) -> bool:
        is_long = max(track.size.real, track.size.imag) > MIN_ARM * min(self._arena.shape)
        return is_long and _is_at_edge(track, self._arena.shape)


def _is_at_edge(track: Track, shape: tuple[int, ...]) -> bool:
    rows, columns = track.detection.region.box
    return 0 in (rows.start, columns.start, shape[0] - rows.stop, shape[1] - columns.stop)


def _detour(newcomer: Track, lost: Track) -> float:
    """The cost of taking `newcomer` for `lost`, which went on or stopped. 1 is just plausible."""
    hidden_for = min(newcomer.first_seen - lost.last_seen, TRACK_PATIENCE)
    way, offset = lost.course * hidden_for, newcomer.origin - lost.place
    share = min(max((offset / way).real, 0), MAX_SPEEDUP) if way else 0
    miss = abs(offset - share * way) / (MIN_TRAVEL + lost.side + abs(share * way) / 4)
    unlike = float(np.abs(newcomer.appearance - lost.appearance).mean()) / APPEARANCE_ERROR
    return miss + unlike + abs(math.log(newcomer.side / lost.side))
