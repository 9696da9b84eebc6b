"""A track, and what one more sighting does to it."""

import math
from typing import NamedTuple

from reprocs_video.engine.clock import Tick, rate
from reprocs_video.engine.stages.components import Component
from reprocs_video.engine.tracking.looks import Looks
from reprocs_video.separation import TRACK_PATIENCE

MIN_TRAVEL = 6.0  # cells that a track must go, to have gone somewhere
TRIAL = 1.0  # seconds for which one that goes nowhere must last
MOVING_SHARE = 0.01  # of an object's cells, that must have changed for it to stir
RECENT = 0.15  # seconds for which a stir counts as motion


class Sighting(NamedTuple):
    component: Component
    is_shared: bool = False
    """It is this track's part of a component that holds others too."""
    is_broken: bool = False
    """It is several components, of which more than one is large."""


class Track(NamedTuple):
    number: int
    component: Component
    first_seen: float
    last_seen: float
    origin: complex
    """Where it was first seen, as x + iy."""
    place: complex
    """Where it was last seen. Unlike the component, it moves when the scene does."""
    usual_area: float
    mean_peak: float
    velocity: complex = 0j
    path_length: float = 0.0
    range: float = 0.0
    """The farthest that it has been from its origin."""
    sightings: int = 1
    misses: int = 0
    stirred_at: float = -math.inf
    moving: bool = False
    confirmed: bool = False
    identity: int = 0
    """Who it is, or 0. A hidden subject comes back as a new track with its old identity."""
    is_shared: bool = False
    alone_for: float = 0.0
    """Seconds that it has been seen alone, less those that it has since spent touching others."""
    broken_for: float = 0.0
    looks: Looks = Looks()

    @property
    def side(self) -> float:
        return math.sqrt(self.usual_area)

    @property
    def roams(self) -> bool:
        """Whether it has ever left the place where it was first seen."""
        return self.range > MIN_TRAVEL + self.side

    def predicted(self, time: float) -> complex:
        return self.place + self.velocity * (time - self.last_seen)


class Tracks(NamedTuple):
    seen: tuple[Track, ...] = ()
    unseen: tuple[Track, ...] = ()
    """Those that may yet come back."""
    rejected: tuple[Track, ...] = ()
    """Those that have just ended without being confirmed."""
    next_number: int = 0


def begun(number: int, component: Component, tick: Tick, confirmed: bool) -> Track:
    time, place = tick.time, component.centre
    track = Track(number, component, time, time, place, place, component.area, component.peak)
    return _with_motion(track._replace(confirmed=confirmed), tick)


def continued(track: Track, sighting: Sighting, tick: Tick) -> Track:
    component, is_shared, is_broken = sighting
    step, sightings = component.centre - track.place, track.sightings + 1
    velocity = step / max(tick.time - track.last_seen, 1e-3)
    area_rate = 0 if is_shared else max(rate(tick.elapsed, TRIAL), 1 / sightings)
    inertia = 5 if is_shared else 2  # sightings; a place within a shared component is a guess
    alone_for = track.alone_for + (-tick.elapsed if is_shared else tick.elapsed)
    track = track._replace(
        component=component,
        place=component.centre,
        last_seen=tick.time,
        usual_area=track.usual_area + area_rate * (component.area - track.usual_area),
        mean_peak=track.mean_peak + (component.peak - track.mean_peak) / min(sightings, 10),
        velocity=track.velocity + (velocity - track.velocity) / min(track.sightings, inertia),
        path_length=track.path_length + abs(step),
        range=max(track.range, abs(component.centre - track.origin)),
        sightings=sightings,
        misses=0,
        is_shared=is_shared,
        alone_for=min(max(alone_for, 0), TRACK_PATIENCE),
        broken_for=track.broken_for + tick.elapsed if is_broken else 0.0,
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
