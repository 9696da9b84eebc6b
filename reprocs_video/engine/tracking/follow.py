"""Follows the detections from one picture to the next."""

from collections.abc import Iterable
from typing import TypeVar

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.stages.detection import Detection
from reprocs_video.engine.tracking.confirming import outgrows, proven, with_hosts
from reprocs_video.engine.tracking.matching import match, match_by_overlap
from reprocs_video.engine.tracking.occlusion import shared_out, with_pieces
from reprocs_video.engine.tracking.population import Population
from reprocs_video.engine.tracking.track import Track, Tracks, begun, continued, continued_in_group

TENTATIVE_PATIENCE = 0.15  # seconds for which a tentative track may go unseen, or one picture
MAX_COASTING = 1.0  # seconds for which an unseen subject is sought on its way

Item = TypeVar("Item")


def follow(
    tracks: Tracks, detections: list[Detection], tick: Tick, population: Population
) -> Tracks:
    """Continue the subjects, then the tentative tracks. Each other detection begins one."""
    sought = [*tracks.seen, *(t for t in tracks.unseen if _is_coasting(t, tick))]
    subjects = [track for track in sought if track.is_subject]
    subjects, loose = _continued_subjects(subjects, detections, tick, population)
    tentative = [track for track in sought if not track.is_subject]
    pairs = match(tentative, loose, tick.time)
    others = [continued(tentative[row], loose[column], tick) for row, column in pairs.items()]
    newcomers = _without(loose, pairs.values())
    others += [begun(-serial, new, tick) for serial, new in enumerate(newcomers, tracks.begun + 1)]
    seen = (*subjects, *with_hosts(others, subjects, tick))
    found = {track.number for track in seen}
    missing = (track for track in tracks.seen + tracks.unseen if track.number not in found)
    unseen = tuple(track for track in missing if _may_return(track, tick, population))
    tracks = Tracks(seen, unseen, begun=tracks.begun + len(newcomers))
    for track in proven(seen, tick):
        tracks = _admitted(tracks, track, population)
    return tracks


def _continued_subjects(
    subjects: list[Track], detections: list[Detection], tick: Tick, population: Population
) -> tuple[list[Track], list[Detection]]:
    """The subjects that are seen again, and the detections that none of them took."""
    pairs = match(subjects, detections, tick.time)
    parts = shared_out(subjects, detections, pairs, tick.time, population.is_closed)
    seen = [
        continued_in_group(subjects[row], s.part, tick, s.is_hidden) for row, s in parts.items()
    ]
    divided = {share.column for share in parts.values()}
    alone = [(subjects[row], detections[c]) for row, c in pairs.items() if c not in divided]
    missing = _without(subjects, [*pairs, *parts])
    loose = _without(detections, [*pairs.values(), *divided])
    pairs = match_by_overlap(missing, loose, tick.time)
    alone += [(missing[row], loose[column]) for row, column in pairs.items()]
    loose = _without(loose, pairs.values())
    bodies, loose = with_pieces([track for track, _ in alone], [body for _, body in alone], loose)
    seen += [continued(track, body, tick) for (track, _), body in zip(alone, bodies, strict=True)]
    return seen, loose


def _without(items: list[Item], taken: Iterable[int]) -> list[Item]:
    return [items[index] for index in sorted(set(range(len(items))) - set(taken))]


def _is_coasting(track: Track, tick: Tick) -> bool:
    """Its way is predicted for no longer than it was seen."""
    return tick.time - track.last_seen <= min(MAX_COASTING, (track.sightings + 1.5) * tick.elapsed)


def _may_return(track: Track, tick: Tick, population: Population) -> bool:
    if track.is_subject:
        patience = population.patience(track)
    else:
        lasted = track.last_seen - track.first_seen
        patience = min(max(TENTATIVE_PATIENCE, 1.5 * tick.elapsed), lasted)
    return tick.time - track.last_seen < patience


def _admitted(tracks: Tracks, newcomer: Track, population: Population) -> Tracks:
    """Make `newcomer` a subject, if there is a number for it."""
    seen, lost = ([t for t in group if t.is_subject] for group in (tracks.seen, tracks.unseen))
    touches = any(track.detection.component == newcomer.detection.component for track in seen)
    if touches and not newcomer.host:  # the other was admitted just now
        return tracks
    is_heir = any(track.number == newcomer.host and outgrows(newcomer, track) for track in seen)
    number = newcomer.host if is_heir else population.number_for(newcomer, seen, lost)
    if number is None:
        return tracks
    ranges = [track.range for track in lost if track.number == number]
    newcomer = newcomer._replace(range=max([newcomer.range, *ranges]))
    others = (track for track in tracks.seen if track.number not in (number, newcomer.number))
    return tracks._replace(
        seen=(*others, newcomer._replace(number=number, host=0)),
        unseen=tuple(track for track in tracks.unseen if track.number != number),
        admitted=(*tracks.admitted, (newcomer.number, number)),
    )
