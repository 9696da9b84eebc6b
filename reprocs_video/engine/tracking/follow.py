"""Follows the detections from one picture to the next."""

from collections.abc import Iterable

import numpy as np

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.stages.detection import Detection
from reprocs_video.engine.tracking.confirming import SCRAP, proven
from reprocs_video.engine.tracking.matching import match
from reprocs_video.engine.tracking.occlusion import shared_out, with_pieces
from reprocs_video.engine.tracking.population import Population
from reprocs_video.engine.tracking.track import Track, Tracks, begun, continued

TENTATIVE_PATIENCE = 0.15  # seconds for which a tentative track may go unseen
MAX_COASTING = 1.0  # seconds for which an unseen subject is sought on its way
PARTING = 0.3  # seconds for which what has come off a subject is still a part of it
SCRAP_REACH = 0.5  # times a subject's side, within which a scrap is a part of it
SCRAP_SPEED = 1.5  # times that side in a second, by which their velocities may differ


def follow(
    tracks: Tracks, detections: list[Detection], tick: Tick, population: Population
) -> Tracks:
    """Continue the subjects, then the tentative tracks. Each other detection begins one."""
    sought = [*tracks.seen, *(t for t in tracks.unseen if tick.time - t.last_seen <= MAX_COASTING)]
    subjects = [track for track in sought if track.is_subject]
    subjects, loose = _continued_subjects(subjects, detections, tick, population)
    tentative = [track for track in sought if not track.is_subject]
    pairs = match(tentative, loose, tick.time)
    others = [continued(tentative[row], loose[column], tick) for row, column in pairs.items()]
    newcomers = _without(loose, pairs.values())
    others += [begun(-serial, new, tick) for serial, new in enumerate(newcomers, tracks.begun + 1)]
    seen = (*subjects, *_with_hosts(others, subjects))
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
        continued(subjects[row], part, tick, is_shared=True) for row, (_, part) in parts.items()
    ]
    divided = {column for column, _ in parts.values()}
    loose = _without(detections, [*pairs.values(), *divided])
    alone = [(subjects[row], detections[c]) for row, c in pairs.items() if c not in divided]
    bodies, loose = with_pieces([track for track, _ in alone], [body for _, body in alone], loose)
    seen += [continued(track, body, tick) for (track, _), body in zip(alone, bodies, strict=True)]
    return seen, loose


def _without(detections: list[Detection], taken: Iterable[int]) -> list[Detection]:
    return [detections[index] for index in sorted(set(range(len(detections))) - set(taken))]


def _may_return(track: Track, tick: Tick, population: Population) -> bool:
    lasted = track.last_seen - track.first_seen
    patience = population.patience(track) if track.is_subject else min(TENTATIVE_PATIENCE, lasted)
    return tick.time - track.last_seen < patience


def _with_hosts(tentative: list[Track], subjects: list[Track]) -> list[Track]:
    """Give each the nearest subject that it touches, lies within, or is a scrap beside."""
    if not (tentative and subjects):
        return [track._replace(host=0) for track in tentative]
    places, extents, velocities = np.array([(t.place, t.extent, t.velocity) for t in subjects]).T
    sides, areas, components = np.array(
        [(t.side, t.area, t.detection.component) for t in subjects]
    ).T

    def with_host(track: Track) -> Track:
        is_scrap = (track.area < SCRAP * areas) & (
            abs(track.velocity - velocities) < SCRAP_SPEED * sides
        )
        apart, reach = track.place - places, SCRAP_REACH * sides * is_scrap
        gaps = np.maximum(abs(apart.real) - extents.real / 2, abs(apart.imag) - extents.imag / 2)
        gaps[(gaps >= reach) & (components != track.detection.component)] = np.inf
        if gaps.min() < np.inf:
            return track._replace(host=subjects[gaps.argmin()].number, hosted_at=track.last_seen)
        return track._replace(host=track.host * (track.last_seen - track.hosted_at < PARTING))

    return [with_host(track) for track in tentative]


def _admitted(tracks: Tracks, newcomer: Track, population: Population) -> Tracks:
    """Make `newcomer` a subject, if there is a number for it."""
    seen, lost = ([t for t in group if t.is_subject] for group in (tracks.seen, tracks.unseen))
    touches = any(track.detection.component == newcomer.detection.component for track in seen)
    if touches and not newcomer.host:  # the other was admitted just now
        return tracks
    if (number := population.number_for(newcomer, seen, lost)) is None:
        return tracks
    others = (track for track in tracks.seen if track.number not in (number, newcomer.number))
    return tracks._replace(
        seen=(*others, newcomer._replace(number=number, host=0)),
        unseen=tuple(track for track in tracks.unseen if track.number != number),
        admitted=(*tracks.admitted, (newcomer.number, number)),
    )
