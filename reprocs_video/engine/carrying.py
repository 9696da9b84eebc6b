"""Carries what is known of a scene over to another view, or to a scene that is learned again."""

import numpy as np

from reprocs_video.engine.drawing.detail import detail_in_view
from reprocs_video.engine.grid import Plane, as_bytes, flat
from reprocs_video.engine.learning.directions import Subspace
from reprocs_video.engine.learning.training import Previous
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import (
    CameraMotion,
    find_corners,
    moved_place,
    moved_region,
    warped,
)
from reprocs_video.engine.stages.components import MARGIN, mask_of
from reprocs_video.engine.stages.recovery import Basis
from reprocs_video.engine.tracking.track import Track, Tracks
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings

ONSET_SECONDS = 0.5  # before a misfit is noticed, in which it may have made tracks


def move_to_the_camera(scene: Scene, picture: Bytes, residual: Floats, settings: Settings) -> None:
    """Move `scene` to the view of its last `picture`, which fills in what has come into view."""
    pose, shape = scene.camera.pose, scene.grid.shape
    _carry_subjects(scene, scene)
    scene.moved, scene.followed_at = pose @ scene.moved, scene.tick.time
    scene.hidden = warped(scene.hidden[None], pose)[0]
    carried = warped(scene.background, pose, beyond=picture)
    scene.mean = np.where(scene.hidden, carried, (carried + picture.astype(np.float32)) / 2)
    scene.background, scene.luma = as_bytes(scene.mean), picture[0]
    scene.solved = scene.coefficients = None
    scene.learned = warped(scene.learned, pose, beyond=picture)
    scene.noise, scene.anchor = warped(scene.noise, pose), warped(residual[None], pose)[0]
    scene.ripples, scene.clutter = warped(scene.ripples[None], pose)[0], None
    scene.watched = None
    scene.detail = detail_in_view(scene.detail, pose, scene.grid)
    directions = warped(scene.subspace.directions.reshape(-1, *shape), pose)
    scene.subspace = Subspace(flat(directions), settings, scene.subspace.changes)
    scene.basis = Basis.of(scene.mean, scene.subspace.directions)
    scene.camera = CameraMotion(
        find_corners(scene.mean[0], scene.noise[0]), moved_at=scene.tick.time
    )


def as_previous(scene: Scene, picture: Bytes) -> Previous:
    """What `scene` passes to the learner, in the view of the camera's latest `picture`."""
    pose, subjects = scene.camera.pose, (t for t in scene.tracks.seen if _is_spared(t, scene))
    spared = mask_of((track.detection.region for track in subjects), scene.grid.shape, MARGIN)
    background = warped(scene.background, pose, beyond=picture)
    return Previous(background, warped(spared[None], pose)[0] > 0)


def _is_spared(track: Track, scene: Scene) -> bool:
    """A track that stays in place is trusted only if it began while the model still fitted."""
    is_older = not scene.is_on_the_move and track.first_seen < scene.misfit_since - ONSET_SECONDS
    return track.is_subject and (track.roams or is_older)


def keep_earlier_light(scene: Scene, earlier: Scene, settings: Settings) -> None:
    """Add the way back to the `earlier` mean to P, so that a lamp's next switch is explained."""
    change = flat(earlier.learned[:1] - scene.mean[:1]) / 2
    directions = np.vstack([change, scene.subspace.directions, earlier.subspace.directions])
    scene.subspace = Subspace(directions, settings)
    scene.basis = Basis.of(scene.mean, scene.subspace.directions)


def take_over(scene: Scene, earlier: Scene) -> None:
    """Give a scene that was learned again the clock and the subjects of the `earlier` one."""
    _carry_subjects(scene, earlier)
    scene.tick, scene.camera = earlier.tick, scene.camera._replace(moved_at=earlier.camera.moved_at)
    scene.learned_at, scene.judged_at = scene.tick.time, earlier.judged_at
    scene.misfit_since += scene.tick.time


def _carry_subjects(scene: Scene, earlier: Scene) -> None:
    """`scene` has, or is about to have, the view that `earlier`'s camera has now."""
    pose = earlier.camera.pose
    scene.tracks = _tracks_in_view(earlier.tracks, pose, scene.grid.shape)
    scene.objects, scene.rest = warped(earlier.objects[None], pose)[0], warped(earlier.rest, pose)
    scene.displacement = pose @ earlier.displacement


def _tracks_in_view(tracks: Tracks, pose: Plane, shape: tuple[int, ...]) -> Tracks:
    def moved(track: Track) -> Track:
        origin, place = (moved_place(place, pose) for place in (track.origin, track.place))
        found = track.detection._replace(region=moved_region(track.detection.region, pose, shape))
        return track._replace(origin=origin, place=place, detection=found)

    seen, unseen = (tuple(map(moved, group)) for group in (tracks.seen, tracks.unseen))
    return tracks._replace(seen=seen, unseen=unseen)
