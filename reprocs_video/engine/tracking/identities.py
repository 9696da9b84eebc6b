"""Says who each object is: one that was lost a while ago, or a new subject."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from reprocs_video.engine.grid import Plane
from reprocs_video.engine.tracking.looks import unlikeness
from reprocs_video.engine.tracking.matching import MAX_GAP
from reprocs_video.engine.tracking.track import RECENT, TRIAL, Track

SWAP_REACH = 6.0  # sides of a subject, at which a swap is e times less likely


class Cast(NamedTuple):
    """What the user has said of the subjects."""

    limit: int | None = None
    stage: Plane | None = None
    """The cells where they can be. It matters only with a limit."""


def identified(
    seen: list[Track], unseen: list[Track], cast: Cast
) -> tuple[list[Track], list[Track]]:
    """Give each new object an identity. Whoever held that one loses it."""
    nameless = [t for t in seen if t.confirmed and not t.identity and _is_on_stage(t, cast)]
    for track in sorted(nameless, key=lambda track: -track.component.mass):
        lost = [other for other in unseen if other.identity]
        if cast.limit:
            identity = _vacant(track, seen, lost, cast.limit)
        else:
            identity = _returning(track, lost) or track.number + 1
        if identity:
            seen = [_passed(other, identity, track.number) for other in seen]
            unseen = [other for other in unseen if other.identity != identity]
    return seen, unseen


def untangled(seen: list[Track], elapsed: float) -> list[Track]:
    """Swap the identities of subjects that have just touched, if each looks like the other."""
    seen = [_looked_at(track, elapsed) for track in seen]
    doubtful = [
        t for t in seen if RECENT < t.looks.clear_for < TRIAL < t.looks.seconds and t.identity
    ]
    if len(doubtful) < 2:
        return seen
    places = np.array([track.place for track in doubtful])
    apart = np.abs(places[:, None] - places) / np.mean([track.side for track in doubtful])
    costs = unlikeness([track.looks for track in doubtful]) + (apart > 0) + apart / SWAP_REACH
    swapped = {}
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        track, truly = doubtful[row], doubtful[column]
        looks = truly.looks._replace(recent=track.looks.recent, clear_for=track.looks.clear_for)
        swapped[track.number] = track._replace(identity=truly.identity, looks=looks)
    return [swapped.get(track.number, track) for track in seen]


def _looked_at(track: Track, elapsed: float) -> Track:
    if track.is_shared or not (track.identity and elapsed):
        return track._replace(looks=track.looks._replace(clear_for=0.0))
    return track._replace(looks=track.looks.after(track.component, elapsed, 2 * RECENT))


def _passed(track: Track, identity: int, heir: int) -> Track:
    if track.number == heir:
        return track._replace(identity=identity)
    return track._replace(identity=0) if track.identity == identity else track


def _is_on_stage(track: Track, cast: Cast) -> bool:
    box, cells = track.component.region
    return cast.limit is None or cast.stage is None or bool(cast.stage[box][cells > 0].any())


def _returning(track: Track, lost: list[Track]) -> int:
    """The lost subject that `track` began nearest to, if that is on its way."""
    earlier = [other for other in lost if other.last_seen < track.first_seen + RECENT]
    miss, identity = min(
        ((_miss(track, other), other.identity) for other in earlier), default=(1, 0)
    )
    return identity if miss < 1 else 0


def _miss(track: Track, lost: Track) -> float:
    """Under 1 if `track` began where `lost` could be, had it gone on or stopped."""
    if lost.component.is_at_edge:  # it has left, and the next to come in is another
        return 1.0
    way, offset = lost.predicted(track.first_seen) - lost.place, track.origin - lost.place
    share = min(max((offset / way).real, 0), 2) if way else 0  # it seemed to slow as it was hidden
    return abs(offset - share * way) / (MAX_GAP + lost.side + abs(share * way) / 4)


def _vacant(track: Track, seen: list[Track], lost: list[Track], limit: int) -> int:
    """An unused identity, or else one whose holder is lost, or is less likely to be a subject."""
    holders = [other for other in seen if other.identity]
    unused = set(range(1, limit + 1)) - {other.identity for other in holders + lost}
    lost = [other for other in lost if _could_be(track, other) or track.roams]
    if unused:
        return _returning(track, lost) or min(unused)
    weaker = lost or [other for other in holders if _outranks(track, other)]
    nearest = min(weaker, key=lambda other: abs(other.place - track.origin), default=None)
    return nearest.identity if nearest else 0


def _could_be(track: Track, other: Track) -> bool:
    return 2 * track.side > other.side


def _outranks(track: Track, holder: Track) -> bool:
    """The holder may have been left on a neighbour, on its own tail, or on a speck."""
    if holder.is_shared:
        return 2 * track.usual_area > holder.usual_area
    is_slight = 4 * holder.component.area < track.component.area
    return is_slight and (2 * holder.component.area < holder.usual_area or not holder.roams)
