"""A track, and what one more detection does to it.

A place is x + iy, and a size is width + i height, in cells.
"""

import math
from typing import NamedTuple

from reprocs_video.engine.clock import Tick, rate
from reprocs_video.engine.stages.detection import Detection
from reprocs_video.frame import Floats

TRIAL = 1.0  # seconds for which a track that goes nowhere must last, to be a subject
MIN_TRAVEL = 6.0  # cells that a track must go, to have gone somewhere
MOVING_SHARE = 0.01  # of an object's cells, that must have changed for it to stir
BOLD_SHARE = 0.1  # the same, for one stir alone to count as motion
STIR_MEMORY = 0.15  # seconds for which a stir counts as motion
STIR_INTERVAL = 0.5  # seconds within which a second slight stir makes motion
# The seconds over which each of a track's figures is averaged.
VELOCITY_MEMORY, COURSE_MEMORY = 0.25, 1.0
SIZE_MEMORY, AREA_MEMORY, EXTENT_MEMORY, APPEARANCE_MEMORY = 0.3, 1.0, 1.5, 2.0
MAX_APART = 10.0  # seconds


class Track(NamedTuple):
    number: int
    """Negative while it is tentative, and from 1 once it is a subject."""
    detection: Detection
    first_seen: float
    last_seen: float
    origin: complex
    place: complex
    size: complex
    extent: complex
    """Its largest recent size, which outlasts an occlusion."""
    area: float
    appearance: Floats
    mean_peak: float
    velocity: complex = 0j
    course: complex = 0j
    """Its velocity over a longer time, which a shrinking box does not mislead."""
    path_length: float = 0.0
    range: float = 0.0
    """The farthest that it has been from its origin."""
    sightings: int = 1
    seen_for: float = 0.0
    """Seconds, without those in which it was missed."""
    stirred_at: float = -math.inf
    moving: bool = False
    apart_for: float = 0.0
    """Seconds for which it was seen on its own, less those that it was since hidden by another."""
    host: int = 0
    """The subject that a tentative track may be a part of."""
    doubt: float = 0.0
    """Seconds for which it must yet look like a subject of its own, to be more than that part."""

    @property
    def is_subject(self) -> bool:
        return self.number > 0

    @property
    def is_young(self) -> bool:
        return self.last_seen - self.first_seen < TRIAL

    @property
    def side(self) -> float:
        return math.sqrt(self.size.real * self.size.imag)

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
    admitted: tuple[tuple[int, int], ...] = ()
    """The old and the new number of each that has just become a subject."""
    begun: int = 0


def begun(number: int, detection: Detection, tick: Tick) -> Track:
    time, place, size = tick.time, detection.place, detection.size
    means = size, size, detection.area, detection.appearance, detection.peak
    return _with_motion(Track(number, detection, time, time, place, place, *means), tick)


def continued(track: Track, detection: Detection, tick: Tick) -> Track:
    elapsed, step = max(tick.time - track.last_seen, 1e-3), detection.place - track.place

    def weight(memory: float, count: int = track.sightings + 1) -> float:
        return max(1 - math.exp(-elapsed / memory), 1 / count)

    size = track.size + weight(SIZE_MEMORY) * (detection.size - track.size)
    extent = track.extent + rate(elapsed, EXTENT_MEMORY) * (size - track.extent)
    # Pieces that were joined to it must not make room for more pieces.
    bound, limit = (max, size) if detection.is_whole else (min, track.extent)
    extent = complex(bound(extent.real, limit.real), bound(extent.imag, limit.imag))
    unlike, surprise = detection.appearance - track.appearance, step / elapsed - track.velocity
    apart_for = track.apart_for + (-tick.elapsed if track.host else tick.elapsed)
    track = track._replace(
        detection=detection,
        last_seen=tick.time,
        place=detection.place,
        size=size,
        extent=extent,
        area=track.area + weight(AREA_MEMORY) * (detection.area - track.area),
        appearance=track.appearance + weight(APPEARANCE_MEMORY) * unlike,
        mean_peak=track.mean_peak + weight(SIZE_MEMORY) * (detection.peak - track.mean_peak),
        velocity=track.velocity + weight(VELOCITY_MEMORY, track.sightings) * surprise,
        course=track.course
        + weight(COURSE_MEMORY, track.sightings) * (step / elapsed - track.course),
        path_length=track.path_length + abs(step),
        range=max(track.range, abs(detection.place - track.origin)),
        sightings=track.sightings + 1,
        seen_for=track.seen_for + tick.elapsed,
        apart_for=min(max(apart_for, 0), MAX_APART),
    )
    return _with_motion(track, tick)


def continued_in_group(track: Track, part: Detection, tick: Tick, is_hidden: bool) -> Track:
    """Its `part` of a shared detection tells nothing but its place."""
    apart_for = max(track.apart_for - tick.elapsed * is_hidden, 0)
    kept = continued(track, part, tick)
    return kept._replace(area=track.area, appearance=track.appearance, apart_for=apart_for)


def _with_motion(track: Track, tick: Tick) -> Track:
    """Set `moving`. One slight change of a resting object, as at a keyframe, does not count."""
    detection, calm_for = track.detection, tick.time - track.stirred_at
    if detection.changed < min(MOVING_SHARE * detection.area, math.sqrt(detection.area) / 2):
        return track._replace(moving=track.moving and calm_for < STIR_MEMORY)
    is_bold = detection.changed > BOLD_SHARE * detection.area
    moving = is_bold or calm_for < max(STIR_INTERVAL, 1.5 * tick.elapsed)
    return track._replace(stirred_at=tick.time, moving=moving)
