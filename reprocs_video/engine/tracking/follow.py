"""Follows the components of the support from one picture to the next."""

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.stages.components import Evidence
from reprocs_video.engine.tracking.confirming import confirmed
from reprocs_video.engine.tracking.identities import Cast, identified, untangled
from reprocs_video.engine.tracking.matching import match
from reprocs_video.engine.tracking.track import RECENT, TRIAL, Track, Tracks, begun, continued
from reprocs_video.separation import TRACK_PATIENCE


def follow(tracks: Tracks, evidence: Evidence, tick: Tick, cast: Cast) -> Tracks:
    recent = [*tracks.seen, *(t for t in tracks.unseen if _is_recent(t, tick))]
    sightings, newcomers = match(recent, evidence, tick.time, cast.limit)
    seen = [continued(recent[index], sighting, tick) for index, sighting in sightings.items()]
    for number, (component, is_piece) in enumerate(newcomers, tracks.next_number):
        seen.append(begun(number, component, tick, confirmed=is_piece))
    found = {track.number for track in seen}
    missing = [
        track._replace(misses=track.misses + 1)
        for track in tracks.seen + tracks.unseen
        if track.number not in found
    ]
    rejected = [t for t in missing if not (t.confirmed or _may_return(t, tick, cast))]
    unseen = [track for track in missing if _may_return(track, tick, cast)]
    seen, unseen = identified(confirmed(seen, tick), unseen, cast)
    if cast.limit and cast.limit > 1:
        seen = untangled(seen, tick.elapsed)
    return Tracks(tuple(seen), tuple(unseen), tuple(rejected), tracks.next_number + len(newcomers))


def tracks_in_view(tracks: Tracks, pose: Plane) -> Tracks:
    """The same tracks, for a scene that has moved to `pose`."""

    def moved(track: Track) -> Track:
        origin, place = (complex(*pose @ (p.real, p.imag, 1)) for p in (track.origin, track.place))
        return track._replace(origin=origin, place=place)

    seen, unseen = (tuple(map(moved, group)) for group in (tracks.seen, tracks.unseen))
    return tracks._replace(seen=seen, unseen=unseen)


def _is_recent(track: Track, tick: Tick) -> bool:
    """One that was last seen at the edge has most likely left."""
    return tick.time - track.last_seen < (RECENT if track.component.is_at_edge else TRIAL)


def _may_return(track: Track, tick: Tick, cast: Cast) -> bool:
    unseen_for = tick.time - track.last_seen
    if track.confirmed:
        return bool(cast.limit and track.identity) or unseen_for < TRACK_PATIENCE
    return track.misses < track.sightings and unseen_for < RECENT
