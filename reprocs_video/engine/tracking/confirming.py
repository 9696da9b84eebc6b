"""Tells objects from clutter.

A track is *tentative* until it proves to be large and sure, to go somewhere, or to last. Leaves and
waves do none of these. Snowflakes go somewhere, but all of them go down.
"""

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.tracking.track import MIN_TRAVEL, TRIAL, Track

SURE_MASS = 600.0  # summed logits at which a component is an object at once
MIN_PEAK = 2.5  # the logit that a smaller one must reach, on average over its track
MAX_FLAKE = 60  # cells
MIN_FLAKES = 6
MIN_FALL = 4.0  # times its own side in a second


def confirmed(seen: list[Track], tick: Tick) -> list[Track]:
    specks = [t for t in seen if t.usual_area <= MAX_FLAKE and t.sightings > 1]
    flakes = {track.number for track in specks if _falls(track)}
    if len(flakes) < max(MIN_FLAKES, 2 * len(specks) / 3):
        flakes.clear()
    return [
        track._replace(confirmed=True)
        if not track.confirmed and track.number not in flakes and _is_object(track, tick)
        else track
        for track in seen
    ]


def is_on_trial(track: Track, tick: Tick) -> bool:
    return not track.confirmed and tick.time - track.first_seen < TRIAL


def _is_object(track: Track, tick: Tick) -> bool:
    if track.component.mass >= SURE_MASS:
        return True
    is_straight = track.range >= max(MIN_TRAVEL, 0.7 * track.path_length)
    lasts = tick.time + tick.elapsed - track.first_seen >= TRIAL
    return track.mean_peak >= MIN_PEAK and (lasts or (is_straight and track.sightings > 3))


def _falls(track: Track) -> bool:
    way, seconds = track.place - track.origin, track.last_seen - track.first_seen
    return way.imag > max(abs(way.real) / 2, MIN_FALL * track.side * seconds)
