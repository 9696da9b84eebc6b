"""Tells subjects from clutter.

A track is *tentative* until it proves to be large and sure, to go somewhere, or to last. Leaves and
waves do none of these. Snowflakes go somewhere, but all of them go down.
"""

import numpy as np

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.stages.detection import containment
from reprocs_video.engine.tracking.track import MIN_TRAVEL, TRIAL, Track

MIN_JOURNEY = 0.3  # seconds for which a speck that goes somewhere must last
STRAIGHT = 0.6  # its range over its path's length, at least
SURE_MASS = 600.0  # summed logits from which a detection on its own is a subject at once
MIN_PEAK = 2.5  # the logit that a smaller one must reach, on average
PARTING = 0.3  # seconds for which a part of a subject must look like another, to become one
MAX_DOUBT = 2 * PARTING
WEAK_FILL, SURE_FILL = 0.2, 0.45  # of its box, at which it looks not at all and fully like one
SCRAP = 0.25  # share of a subject's area, under which a thing beside it is a part of it
SCRAP_REACH = 0.5  # times the subject's side, within which it is beside it
SCRAP_SPEED = 1.5  # times that side in a second, by which their velocities may differ
LACKING = 0.75  # share of its usual area, under which a subject has a part missing
REGROWTH = 1.6  # times that area, which it may have together with that part
TAIL_TIP = 0.08  # share of that area, under which a thing gets no track near it:
TAIL_REACH = 2.0  # within this many times its side
MAX_FLAKE = 9.0  # cells to a side
MIN_FLAKES = 6
MIN_FALL = 4.0  # times its own side in a second


def proven(seen: tuple[Track, ...], tick: Tick) -> list[Track]:
    """The tentative tracks that have proved to be subjects, the weightiest first."""
    specks = [track for track in seen if track.side <= MAX_FLAKE and track.sightings > 1]
    flakes = {track.number for track in specks if _falls(track)}
    if len(flakes) < max(MIN_FLAKES, 2 * len(specks) / 3):
        flakes.clear()
    subjects = {track.number: track for track in seen if track.is_subject}
    tentative = (t for t in seen if not t.is_subject and t.number not in flakes)
    found = [track for track in tentative if _is_proven(track, tick)]
    found = [track for track in found if not any(_dwarfs(s, track) for s in subjects.values())]
    return sorted(found, key=lambda track: -track.detection.mass)


def with_hosts(tentative: list[Track], subjects: list[Track], tick: Tick) -> list[Track]:
    """Give each the nearest subject that it touches, lies within, or may have come off."""
    if not (tentative and subjects):
        return [_doubted(track, None, tick) for track in tentative]
    places, extents, velocities = np.array([(t.place, t.extent, t.velocity) for t in subjects]).T
    sides, areas, shown, components = np.array(
        [(t.side, t.area, t.detection.area, t.detection.component) for t in subjects]
    ).T

    def host_of(track: Track) -> Track | None:
        keeps_pace = abs(track.velocity - velocities) < SCRAP_SPEED * sides
        is_scrap = keeps_pace & (track.area < SCRAP * areas)
        is_lacking = (shown < LACKING * areas) & (shown + track.detection.area < REGROWTH * areas)
        reach = sides * np.maximum(SCRAP_REACH * is_scrap, is_lacking)
        apart = track.place - places
        gaps = np.maximum(abs(apart.real) - extents.real / 2, abs(apart.imag) - extents.imag / 2)
        gaps[(gaps >= reach) & (components != track.detection.component)] = np.inf
        return subjects[gaps.argmin()] if gaps.min() < np.inf else None

    return [_doubted(track, host_of(track), tick) for track in tentative]


def outgrows(track: Track, host: Track) -> bool:
    """Whether `track` is the body, and `host` has followed only a headlamp or a rear wheel."""
    if (track.velocity * host.course.conjugate()).real < 0:  # one comes as the other leaves
        return False
    area = track.detection.area
    return host.detection.area < SCRAP * area and (host.is_young or area < REGROWTH * host.area)


def _doubted(track: Track, host: Track | None, tick: Tick) -> Track:
    """Lower its doubt while it is away from hosts or fills a box of its own, and else raise it."""
    if host is None:
        doubt = max(track.doubt - tick.elapsed, 0)
        return track._replace(host=track.host if doubt else 0, doubt=doubt)
    if outgrows(track, host):
        return track._replace(host=host.number, doubt=0)
    found = track.detection
    inside = containment(found.box, host.detection.box[None]).item()
    fill = found.fill * max(SURE_FILL / max(host.detection.fill, WEAK_FILL), 1)  # fish fill little
    likeness = min((fill - WEAK_FILL) / (SURE_FILL - WEAK_FILL), 1) - inside
    if found.area < SCRAP * host.area:
        likeness = -1
    doubt = track.doubt if track.host else PARTING
    return track._replace(host=host.number, doubt=min(doubt - likeness * tick.elapsed, MAX_DOUBT))


def _is_proven(track: Track, tick: Tick) -> bool:
    lasted, is_sure = tick.time + tick.elapsed - track.first_seen, track.mean_peak >= MIN_PEAK
    if track.doubt > 0:
        return False
    is_straight = track.range >= max(MIN_TRAVEL, STRAIGHT * track.path_length)
    is_speck = lasted < MIN_JOURNEY and track.detection.mass < SURE_MASS / 2
    has_travelled = is_straight and track.sightings > 3 and not is_speck
    return track.detection.mass >= SURE_MASS or (is_sure and (lasted >= TRIAL or has_travelled))


def _dwarfs(subject: Track, track: Track) -> bool:
    """Whether `track` is tiny and near `subject`, as the tip of a faint tail is."""
    is_near = abs(subject.place - track.place) < TAIL_REACH * subject.side
    return is_near and track.area < TAIL_TIP * subject.area


def _falls(track: Track) -> bool:
    way, seconds = track.place - track.origin, track.last_seen - track.first_seen
    return way.imag > max(abs(way.real) / 2, MIN_FALL * track.side * seconds)
