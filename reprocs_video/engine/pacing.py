"""Chooses the pictures to *judge*: those that the network and the tracker see.

Every picture is recovered. While all that it holds is known and slow, only a few a second are
judged, and `drawing/interpolation.py` finds the subjects in the others.
"""

import cv2

from reprocs_video.engine.grid import Plane, above
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.attention import CANDIDATE_LEVEL, tile_peaks
from reprocs_video.engine.step import Split
from reprocs_video.engine.tracking.confirming import MIN_PEAK
from reprocs_video.engine.tracking.track import Track
from reprocs_video.frame import Floats

MAX_WAITING = 12.5  # frames in a row that are held for interpolation, at any frame rate
# How far a track may go from one judged picture to the next.
MAX_STEP_SHARE = 0.6  # of its side
MAX_STEP = 18.0  # cells
SEEKING = 0.4  # seconds for which a subject that was missed is sought in every picture
MIN_OCCUPIED = 0.4  # share of its last place that must still hold candidates


def must_judge(scene: Scene, split: Split, can_interpolate: bool) -> bool:
    """Without later pictures to interpolate from, all that may hold a subject are judged."""
    tick, tracks = split.tick, scene.tracks.seen
    next_wait = tick.time + tick.elapsed - scene.judged_at
    is_due = tick.is_due(scene.period) or next_wait >= MAX_WAITING * tick.elapsed
    if is_due or split.camera.has_left:
        return True
    missing = (track for track in scene.tracks.unseen if track.is_subject)
    is_seeking = any(tick.time - track.last_seen < SEEKING for track in missing)
    if not can_interpolate or is_seeking or scene.watched is None:
        return bool(split.busy.any()) or any(track.is_subject for track in tracks)
    sizes = split.support.sizes
    # While a picture is still being judged, the places of the tracks are out of date.
    subjects = (t for t in tracks if t.is_subject and t.last_seen == scene.judged_at)
    return (
        _holds_something_new(sizes, split.busy & ~scene.watched)
        or any(_is_too_fast(track, next_wait) for track in tracks)
        or any(_has_darted(track, sizes) for track in subjects)
    )


def _holds_something_new(sizes: Floats, tiles: Plane) -> bool:
    return bool(tiles.any() and tile_peaks(sizes)[tiles].max() > 0)


def _has_darted(track: Track, sizes: Floats) -> bool:
    """Whether much of its place is empty already, which its speed gave no warning of."""
    box, cells = track.detection.region
    left = cv2.countNonZero(cells & above(sizes[box], CANDIDATE_LEVEL))
    return left < MIN_OCCUPIED * track.detection.area


def _is_too_fast(track: Track, seconds: float) -> bool:
    """Whether it would go too far in `seconds`, or may. Parts and faint specks don't count."""
    if not track.is_subject and (track.host or track.mean_peak < MIN_PEAK):
        return False
    if track.sightings == 1:
        return True
    return abs(track.velocity) * seconds > min(MAX_STEP_SHARE * track.side, MAX_STEP)
