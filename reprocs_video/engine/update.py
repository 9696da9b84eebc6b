"""The one writer of a `Scene`: what it remembers of a picture, and what it learns from it."""

import cv2
import numpy as np

from reprocs_video.engine.drawing.detail import FLAT, detail_in_view, with_detail_of
from reprocs_video.engine.grid import Plane, as_bytes, flat, grown
from reprocs_video.engine.learning.directions import Subspace
from reprocs_video.engine.learning.noise import learn_clutter, learn_mean_and_noise
from reprocs_video.engine.learning.rest import advance_rest, has_rested, move_anchor
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import Camera, find_corners, has_left, warped
from reprocs_video.engine.stages.attention import clutter_after
from reprocs_video.engine.stages.components import MARGIN, Region, change_floor, mask_of
from reprocs_video.engine.stages.ghosts import is_ghost
from reprocs_video.engine.stages.recovery import Basis, learned_weights, with_rank
from reprocs_video.engine.stages.support import with_shadows
from reprocs_video.engine.step import Split
from reprocs_video.engine.tracking.confirming import MIN_PEAK, SURE_MASS, is_on_trial
from reprocs_video.engine.tracking.follow import tracks_in_view
from reprocs_video.engine.tracking.track import MIN_TRAVEL, Track
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings

LEARNING_PERIOD = 0.16  # seconds between updates of the mean, the noise and the subspace
REFRESH_PERIOD = 1.0  # seconds between rebuilds of what is made from them
RESTLESS_NOISE = 4.0  # grey levels of noise from which a place has ripples
MAX_SWING = 4.0  # times its own side, that a branch may go


def update(scene: Scene, split: Split, frame: Frame, settings: Settings, learns: bool) -> None:
    """It `learns` only outside objects and their shadows, so a resting one stays foreground."""
    _remember(scene, split)
    if not learns:
        return
    for track in split.tracks.rejected:  # or the same leaf would be tried again for ever
        seconds = track.last_seen - track.first_seen + split.tick.elapsed
        learn_clutter(scene.noise, track.component.region.box, track.component.residual, seconds)
    if span := split.tick.every(LEARNING_PERIOD):
        spared = scene.hidden | _absorb_scenery(scene, split, span, settings.hold)
        learn_mean_and_noise(scene.mean, scene.noise, split.fit.residual, spared, span)
    if scene.subspace.wants_sample(split.tick):
        _track_subspace(scene, split)
    if split.tick.every(REFRESH_PERIOD):
        _refresh(scene, split, frame)
    if has_left(scene.camera, scene.grid.shape):
        _move_to_the_camera(scene, split, frame, settings)


def _remember(scene: Scene, split: Split) -> None:
    fit, tracks = split.fit, split.tracks
    scene.tick, scene.camera, scene.tracks = split.tick, split.view.camera, tracks
    scene.background, scene.coefficients = fit.background, fit.coefficients
    scene.luma, (logits, shade, _, judged) = fit.picture[0], split.support
    if judged is not None:
        scene.clutter = clutter_after(scene.clutter, judged, logits, split.tick.elapsed)
    if scene.anchor is None:
        scene.anchor = fit.residual[0].copy()
    move_anchor(flat(scene.anchor), flat(fit.residual[0]), change_floor(fit))
    tracked = [track for track in tracks.seen if not _may_be_scenery(track, scene)]
    scene.objects = mask_of((t.component.region for t in tracked if t.confirmed), scene.grid.shape)
    suspects = [track for track in tracked if track.confirmed or is_on_trial(track, split.tick)]
    cover = mask_of((track.component.region for track in suspects), scene.grid.shape, MARGIN)
    scene.hidden = with_shadows(cover, shade)


def _may_be_scenery(track: Track, scene: Scene) -> bool:
    """An object that has faded, or that stays where it appeared among leaves, may be learned."""
    if not track.confirmed or track.component.mass > 3 * SURE_MASS:
        return False
    if track.mean_peak < MIN_PEAK and not track.moving:
        return True
    is_steady = 2 * track.range > track.path_length  # as a distant car is, though slow
    if is_steady or track.range > MIN_TRAVEL + MAX_SWING * track.side:
        return False
    restless = scene.noise[0][track.component.region.box] > (1.5 * RESTLESS_NOISE) ** 2
    return bool(2 * np.count_nonzero(restless) > restless.size)


def _absorb_scenery(scene: Scene, split: Split, span: float, hold: float) -> Plane:
    """Give ghosts, and objects that have rested for `hold`, to the mean. Return where."""
    fit, shape = split.fit, scene.grid.shape
    objects = [track for track in split.tracks.seen if track.confirmed]
    luma, floor = flat(fit.residual[0]), change_floor(fit)
    advance_rest(flat(scene.rest), luma, flat(scene.objects), floor, np.float32(span))
    scenery: list[Region] = []
    for track in objects:
        region = track.component.region
        if track.moving and track.roams:
            continue
        is_parked = not track.moving and has_rested(scene.rest, region, hold)
        if is_parked or is_ghost(region, fit.picture, fit.background):
            scenery.append(region)
    absorbed = mask_of(scenery, shape, MARGIN)
    if split.support.ghosts is not None:
        # A passer-by may look like a ghost once, but is not there for a second look.
        ghosts = grown(split.support.ghosts, 1) & ~scene.hidden
        absorbed, scene.ghosts = absorbed | ghosts & scene.ghosts, ghosts
    if cv2.hasNonZero(absorbed):
        scene.mean += fit.residual * (absorbed > 0)
    return absorbed


def _track_subspace(scene: Scene, split: Split) -> None:
    """Step 4 of ReProCS, on l̂ = m − ŝ less the mean and the light."""
    fit, subspace = split.fit, scene.subspace
    if subspace.observe(fit.residual[0], scene.hidden, learned_weights(fit.coefficients)):
        scene.basis = Basis.of(scene.mean, subspace.directions)
        scene.coefficients = with_rank(fit.coefficients, len(subspace.directions))


def _refresh(scene: Scene, split: Split, frame: Frame) -> None:
    scene.basis = scene.basis.on(scene.mean)
    scene.camera = scene.camera._replace(corners=find_corners(scene.mean[0], scene.noise[0]))
    scene.detail = with_detail_of(
        scene.detail, frame.y, scene.camera.pose, scene.hidden == 0, scene.grid, 0.5
    )
    ripples = as_bytes(FLAT + split.fit.residual[0] * (scene.noise[0] > RESTLESS_NOISE**2))
    scene.ripples = cv2.copyTo(scene.ripples, grown(scene.hidden, 3 * MARGIN), ripples)


def _move_to_the_camera(scene: Scene, split: Split, frame: Frame, settings: Settings) -> None:
    """Carry all that was learned over to the view of the last picture, which fills in the rest."""
    pose, picture, shape = scene.camera.pose, scene.grid.reduce(frame), scene.grid.shape
    scene.objects, scene.hidden = warped(np.array([scene.objects, scene.hidden]), pose)
    carried = warped(scene.background, pose, beyond=picture)
    scene.mean = np.where(scene.hidden, carried, (carried + picture.astype(np.float32)) / 2)
    scene.background, scene.luma, scene.coefficients = as_bytes(scene.mean), picture[0], None
    scene.noise, scene.rest = warped(scene.noise, pose), warped(scene.rest, pose)
    scene.anchor = warped(split.fit.residual[:1], pose)[0]
    scene.ripples = warped(scene.ripples[None], pose)[0]
    scene.detail = detail_in_view(scene.detail, pose, scene.grid)
    directions = warped(scene.subspace.directions.reshape(-1, *shape), pose)
    scene.subspace = Subspace(flat(directions), settings, scene.subspace.changes)
    scene.basis = Basis.of(scene.mean, scene.subspace.directions)
    scene.tracks, scene.clutter = tracks_in_view(scene.tracks, pose), None
    scene.camera = Camera(find_corners(scene.mean[0], scene.noise[0]), moved_at=split.tick.time)
