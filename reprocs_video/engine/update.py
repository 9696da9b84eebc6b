"""The one writer of a `Scene`: what it remembers of a picture, and what it learns from it."""

import cv2
import numpy as np

from reprocs_video.engine.carrying import move_to_the_camera
from reprocs_video.engine.clock import rate
from reprocs_video.engine.drawing.detail import FLAT, with_detail_of
from reprocs_video.engine.grid import as_bytes, flat, grown
from reprocs_video.engine.learning.contest import network_evidence, outline_evidence
from reprocs_video.engine.learning.noise import contrast_of, learn_mean_and_noise
from reprocs_video.engine.learning.rest import advance_rest, change_floor, has_rested, move_anchor
from reprocs_video.engine.scene import LEARNING_PERIOD, Scene
from reprocs_video.engine.stages.alignment import find_corners
from reprocs_video.engine.stages.attention import clutter_after
from reprocs_video.engine.stages.components import MARGIN, Region, attached, mask_of
from reprocs_video.engine.stages.recovery import Basis, learned_weights, with_rank
from reprocs_video.engine.step import Split
from reprocs_video.engine.tracking.confirming import MIN_PEAK, SURE_MASS
from reprocs_video.engine.tracking.population import Population
from reprocs_video.engine.tracking.track import MIN_TRAVEL, Track
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings

GHOST_PERIOD = 3 * LEARNING_PERIOD  # seconds between searches for ghosts
GHOST_OUTLINE = 0.2  # the evidence of an outline, from which the network is asked about one
REFRESH_PERIOD = 1.0  # seconds between rebuilds of what is made from the mean and the noise
DETAIL_PERIOD = 3 * REFRESH_PERIOD  # the fine texture is costly, and barely changes
RESTLESS_NOISE = 4.0  # grey levels of noise from which a place has ripples
LEAF_NOISE = 6.0  # the same for leaves
MAX_SCENERY_MASS = 3 * SURE_MASS
MISFIT_SHARE = 0.2  # of the cells, by which more than usual must be unexplained
MISFIT_MEMORY = 1.0  # seconds
MAX_SWING = 4.0  # times its own side, that a branch may go


def remember_fit(scene: Scene, split: Split, is_judged: bool) -> None:
    """Keep what the next picture's recovery and pacing start from."""
    fit = split.fit
    scene.tick, scene.camera = split.tick, split.camera
    if is_judged:
        scene.judged_at = split.tick.time
    if not fit.is_reused:
        scene.solved = fit
    scene.background, scene.coefficients = fit.background, fit.coefficients
    scene.luma = fit.picture[0]


def update(
    scene: Scene,
    split: Split,
    frame: Frame,
    settings: Settings,
    population: Population,
    learns: bool,
) -> None:
    """Keep a judged picture's subjects. If it `learns`, update the model outside them."""
    _remember_subjects(scene, split)
    if not learns:
        return
    _note_misfit(scene, split)
    scenery = _ghosts(scene, split) if split.tick.is_due(GHOST_PERIOD) else []
    if split.tick.is_due(LEARNING_PERIOD):
        span = max(LEARNING_PERIOD, split.tick.elapsed)
        scene.noise = scene.noise.copy()  # the next picture's network may be reading it
        learn_mean_and_noise(scene.mean, scene.noise, split.fit.residual(), scene.hidden, span)
        if not population.is_closed:
            scenery += _parked(scene, split, settings.hold)
    if scenery:
        scene.mean += split.fit.residual() * (mask_of(scenery, scene.grid.shape, MARGIN) > 0)
    if scene.subspace.wants_sample(split.tick):
        _track_subspace(scene, split)
    if split.tick.is_due(REFRESH_PERIOD):
        _refresh(scene, split, frame)
    if split.camera.has_left:
        move_to_the_camera(scene, scene.grid.reduce(frame), split.fit.luma_residual, settings)


def _remember_subjects(scene: Scene, split: Split) -> None:
    fit, support, tracks = split.fit, split.support, split.tracks
    scene.tracks = tracks
    scene.watched = grown(split.busy.view(np.uint8), 2) > 0
    if support.sides is not None:
        scene.clutter = clutter_after(scene.clutter, split.busy, support.logits, split.tick.elapsed)
    if scene.anchor is None:
        scene.anchor = fit.luma_residual.copy()
    move_anchor(flat(scene.anchor), flat(fit.luma_residual), change_floor(fit))
    tracked = [track for track in tracks.seen if not _may_be_scenery(track, scene)]
    objects = (t.detection.region for t in tracked if t.is_subject or t.host)
    on_trial = (t.detection.region for t in tracked if _is_on_trial(t))
    scene.objects = mask_of(objects, scene.grid.shape)
    cover = grown(scene.objects | mask_of(on_trial, scene.grid.shape), MARGIN)
    scene.hidden = attached(cover, support.darker)


def _note_misfit(scene: Scene, split: Split) -> None:
    unexplained = (split.support.sizes[::4, ::4] > 0) & (scene.hidden[::4, ::4] == 0)
    share = np.count_nonzero(unexplained) / unexplained.size
    usual = share if scene.unexplained is None else scene.unexplained
    if share > usual + MISFIT_SHARE:
        scene.misfit_since = min(scene.misfit_since, split.tick.time)
    scene.unexplained = usual + rate(split.tick.elapsed, MISFIT_MEMORY) * (share - usual)


def _is_on_trial(track: Track) -> bool:
    """Whether a tentative track may yet be a subject: it is young, or the network is very sure."""
    return track.is_young or track.mean_peak > 2 * MIN_PEAK


def _may_be_scenery(track: Track, scene: Scene) -> bool:
    """Whether the model may absorb a track: it has faded, or it only swings among leaves."""
    if track.host or track.detection.mass > MAX_SCENERY_MASS:
        return False
    if track.mean_peak < MIN_PEAK and not track.moving:
        return True
    is_steady = 2 * track.range > track.path_length  # as a distant car is, though slow
    if is_steady or track.range > MIN_TRAVEL + MAX_SWING * track.side:
        return False
    restless = scene.noise[0][track.detection.region.box] > LEAF_NOISE**2
    return bool(2 * np.count_nonzero(restless) > restless.size)


def _parked(scene: Scene, split: Split, hold: float) -> list[Region]:
    """The subjects that have rested for `hold`."""
    luma, floor = flat(split.fit.luma_residual), change_floor(split.fit)
    span = LEARNING_PERIOD * split.tick.periods_begun(LEARNING_PERIOD)  # so that they add up
    advance_rest(flat(scene.rest), luma, flat(scene.objects), floor, np.float32(span))
    resting = (t.detection.region for t in split.tracks.seen if t.is_subject and not t.moving)
    return [region for region in resting if has_rested(scene.rest, region, hold)]


def _ghosts(scene: Scene, split: Split) -> list[Region]:
    """The regions of tracks that stay in place, where the model and not the picture is wrong."""
    staying = [t.detection.region for t in split.tracks.seen if _stays(t)]
    suspects = [region for region in staying if outline_evidence(split.fit, region) > GHOST_OUTLINE]
    evidence = network_evidence(split.fit, suspects)
    return [region for region, emptier in zip(suspects, evidence, strict=True) if emptier > 0]


def _stays(track: Track) -> bool:
    """One sighting proves nothing: a passing subject's dark parts can look like ghosts."""
    return track.sightings > 1 and not (track.moving and (track.roams or track.host))


def _track_subspace(scene: Scene, split: Split) -> None:
    """Step 4 of ReProCS, on l̂ = m − ŝ less the mean and the light."""
    fit, subspace = split.fit, scene.subspace
    explained = learned_weights(fit.coefficients) @ split.directions
    if subspace.observe(fit.luma_residual, scene.hidden, explained):
        scene.basis, scene.solved = Basis.of(scene.mean, subspace.directions), None
        scene.coefficients = with_rank(
            scene.coefficients or fit.coefficients, len(subspace.directions)
        )


def _refresh(scene: Scene, split: Split, frame: Frame) -> None:
    scene.basis = scene.basis.on(scene.mean)
    scene.contrast = contrast_of(scene.mean[0], scene.noise[0])
    scene.camera = scene.camera._replace(corners=find_corners(scene.mean[0], scene.noise[0]))
    if split.tick.is_due(DETAIL_PERIOD) or scene.is_on_the_move:
        scene.detail = with_detail_of(
            scene.detail, frame.y, split.camera.pose, scene.hidden == 0, scene.grid, 0.5
        )
    ripples = as_bytes(FLAT + split.fit.luma_residual * (scene.noise[0] > RESTLESS_NOISE**2))
    scene.ripples = cv2.copyTo(scene.ripples, grown(scene.hidden, 3 * MARGIN), ripples)
