"""Tells subjects from clutter.

A track is *tentative* until it proves to be large and sure, to go somewhere, or to last. Leaves and
waves do none of these. Snowflakes go somewhere, but all of them go down.
"""

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.tracking.track import MIN_TRAVEL, Track

TRIAL = 1.0  # seconds for which a track that goes nowhere must last
MIN_JOURNEY = 0.3  # seconds for which a speck that goes somewhere must last
STRAIGHT = 0.6  # its range over its path's length, at least
SURE_MASS = 600.0  # summed logits from which a detection on its own is a subject at once
MIN_PEAK = 2.5  # the logit that a smaller one must reach, on average
MIN_FILL = 0.25  # that a detection which touches a subject must have, to be another
SCRAP = 0.25  # share of a subject's area, under which a thing beside it is a part of it
TAIL_TIP = 0.08  # the same for a thing that is only near it,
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
    found = [track for track in tentative if _is_proven(track, subjects.get(track.host), tick)]
    found = [track for track in found if not any(_dwarfs(s, track) for s in subjects.values())]
    return sorted(found, key=lambda track: -track.detection.mass)


def _is_proven(track: Track, host: Track | None, tick: Tick) -> bool:
    lasted, is_sure = tick.time + tick.elapsed - track.first_seen, track.mean_peak >= MIN_PEAK
    if host:
        is_whole = track.detection.fill >= MIN_FILL and track.area >= SCRAP * host.area
        return is_sure and is_whole and lasted >= TRIAL
    is_straight = track.range >= max(MIN_TRAVEL, STRAIGHT * track.path_length)
    is_speck = lasted < MIN_JOURNEY and track.detection.mass < SURE_MASS / 2
    has_travelled = is_straight and track.sightings > 3 and not is_speck
    return track.detection.mass >= SURE_MASS or (is_sure and (lasted >= TRIAL or has_travelled))


def _dwarfs(subject: Track, track: Track) -> bool:
    """The tip of a tail may show while the rest of it does not."""
    is_near = abs(subject.place - track.place) < TAIL_REACH * subject.side
    return is_near and track.area < TAIL_TIP * subject.area


def _falls(track: Track) -> bool:
    way, seconds = track.place - track.origin, track.last_seen - track.first_seen
    return way.imag > max(abs(way.real) / 2, MIN_FALL * track.side * seconds)
