"""Follows components from frame to frame, to tell which are objects and which of those move.

A track is *tentative* until it proves to be large and sure, to go somewhere, or to last. Leaves,
waves and raindrops do none of these.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.stages.components import MARGIN, Component

SURE_MASS = 600.0  # summed logits at which a component is an object at once
MIN_PEAK = 2.5  # the logit that a smaller one must reach, on average over its track
MIN_TRAVEL = 6.0  # cells that it must then go, or
TRIAL = 1.0  # seconds for which it must last
MAX_GAP = 4.0  # cells between a track's predicted box and its component
MAX_FIRST_STEP = 16.0  # the same while its velocity is unknown
MOVING_SHARE = 0.01  # of an object's cells, that must have changed for it to stir
RECENT = 0.15  # seconds for which a stir counts as motion

_FORBIDDEN = 1e9


class Track(NamedTuple):
    number: int
    component: Component
    first_seen: float
    last_seen: float
    origin: complex
    """Where it was first seen, as x + iy."""
    place: complex
    """Where it was last seen. Unlike the component, it moves when the scene does."""
    velocity: complex = 0j
    path_length: float = 0.0
    sightings: int = 1
    misses: int = 0
    mean_peak: float = 0.0
    stirred_at: float = -math.inf
    moving: bool = False
    confirmed: bool = False


class Tracks(NamedTuple):
    seen: tuple[Track, ...] = ()
    """One for each component of the picture."""
    unseen: tuple[Track, ...] = ()
    """Those that may yet come back."""
    rejected: tuple[Track, ...] = ()
    """Those that have just ended without being confirmed."""
    count: int = 0


def follow(tracks: Tracks, components: list[Component], tick: Tick) -> Tracks:
    known = tracks.seen + tracks.unseen
    gaps = _gaps(known, components, tick.time)
    owners = _assign(known, components, gaps, tick.time)
    # A piece that comes off an object is an object.
    parents = [index for index, track in enumerate(tracks.seen) if track.confirmed]
    is_piece = (gaps[parents] <= 0).any(0)
    seen, count = [], tracks.count
    for index, component in enumerate(components):
        if index in owners:
            track = _continued(known[owners[index]], component, tick)
        else:
            track, count = _begun(count, component, tick), count + 1
        seen.append(track._replace(confirmed=bool(is_piece[index]) or _is_object(track, tick)))
    found = set(owners.values())
    missing = [t._replace(misses=t.misses + 1) for i, t in enumerate(known) if i not in found]
    unseen = [track for track in missing if _may_return(track, tick)]
    rejected = [track for track in missing if not (track.confirmed or _may_return(track, tick))]
    return Tracks(tuple(seen), tuple(unseen), tuple(rejected), count)


def is_on_trial(track: Track, tick: Tick) -> bool:
    return not track.confirmed and tick.time - track.first_seen < TRIAL


def tracks_in_view(tracks: Tracks, pose: Plane) -> Tracks:
    """The same tracks, for a scene that has moved to `pose`."""

    def moved(point: complex) -> complex:
        return complex(*pose @ (point.real, point.imag, 1))

    seen, unseen = (
        tuple(
            track._replace(origin=moved(track.origin), place=moved(track.place)) for track in group
        )
        for group in (tracks.seen, tracks.unseen)
    )
    return tracks._replace(seen=seen, unseen=unseen)


def _predicted(tracks: tuple[Track, ...], time: float) -> Plane:
    return np.array([t.place + t.velocity * (time - t.last_seen) for t in tracks], complex)


def _gaps(tracks: tuple[Track, ...], components: list[Component], time: float) -> Plane:
    """(tracks, components): cells between each predicted box and each component's."""
    shifts = _predicted(tracks, time) - [track.component.centre for track in tracks]
    expected = _corners([t.component for t in tracks]) + np.column_stack([shifts.real, shifts.imag])
    actual = _corners(components)
    apart = np.maximum(expected[0, :, None] - actual[1], actual[0] - expected[1, :, None])
    return apart.max(2) + 2 * MARGIN


def _corners(components: list[Component]) -> Plane:
    """(2, count, 2): the x and y of the top left and of the bottom right."""
    boxes = [component.region.box for component in components]
    corners = [((x.start, y.start), (x.stop, y.stop)) for y, x in boxes]
    return np.array(corners, float).reshape(-1, 2, 2).swapaxes(0, 1)


def _assign(
    tracks: tuple[Track, ...], components: list[Component], gaps: Plane, time: float
) -> dict[int, int]:
    """For each component that continues a track, the index of that track."""
    if not gaps.size:
        return {}
    distances = np.abs(_predicted(tracks, time)[:, None] - [c.centre for c in components])
    sides = np.sqrt([t.component.area for t in tracks])[:, None] - np.sqrt(
        [c.area for c in components]
    )
    reach = np.array([MAX_GAP if t.sightings > 1 else MAX_FIRST_STEP for t in tracks])
    seniority = np.array([MAX_GAP * (t.confirmed - bool(t.misses)) for t in tracks])
    costs = np.where(
        gaps <= reach[:, None], distances + np.abs(sides) - seniority[:, None], _FORBIDDEN
    )
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(column): int(row) for row, column in pairs if costs[row, column] < _FORBIDDEN}


def _begun(number: int, component: Component, tick: Tick) -> Track:
    place = component.centre
    track = Track(number, component, tick.time, tick.time, place, place, mean_peak=component.peak)
    return _with_motion(track, tick)


def _continued(track: Track, component: Component, tick: Tick) -> Track:
    step, sightings = component.centre - track.place, track.sightings + 1
    velocity = step / max(tick.time - track.last_seen, 1e-3)
    track = track._replace(
        component=component,
        place=component.centre,
        last_seen=tick.time,
        velocity=track.velocity + (velocity - track.velocity) / min(track.sightings, 4),
        path_length=track.path_length + abs(step),
        sightings=sightings,
        misses=0,
        mean_peak=track.mean_peak + (component.peak - track.mean_peak) / min(sightings, 10),
    )
    return _with_motion(track, tick)


def _with_motion(track: Track, tick: Tick) -> Track:
    """One slight stir of a resting object, such as a keyframe gives, is no motion."""
    component, calm_for = track.component, tick.time - track.stirred_at
    if component.changed < min(MOVING_SHARE * component.area, math.sqrt(component.area) / 2):
        return track._replace(moving=track.moving and calm_for < RECENT)
    is_bold = component.changed > 10 * MOVING_SHARE * component.area
    moving = is_bold or calm_for < max(TRIAL / 2, 1.5 * tick.elapsed)
    return track._replace(stirred_at=tick.time, moving=moving)


def _is_object(track: Track, tick: Tick) -> bool:
    if track.confirmed or track.component.mass >= SURE_MASS:
        return True
    travel = abs(track.place - track.origin)
    goes_somewhere = track.sightings > 3 and travel >= max(MIN_TRAVEL, 0.7 * track.path_length)
    lasts = tick.time + tick.elapsed - track.first_seen >= TRIAL
    return track.mean_peak >= MIN_PEAK and (goes_somewhere or lasts)


def _may_return(track: Track, tick: Tick) -> bool:
    unseen_for = tick.time - track.last_seen
    if track.confirmed:
        return unseen_for < TRIAL
    return track.misses < track.sightings and unseen_for < RECENT
