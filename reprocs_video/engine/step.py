"""A frame's way through ReProCS. Start reading here."""

from typing import NamedTuple

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import View, align, is_home
from reprocs_video.engine.stages.attention import CLUTTER_PERIOD, busy_tiles
from reprocs_video.engine.stages.detection import detect
from reprocs_video.engine.stages.network import refine
from reprocs_video.engine.stages.recovery import Fit, recover
from reprocs_video.engine.stages.support import Support, persisting, threshold
from reprocs_video.engine.tracking.follow import follow
from reprocs_video.engine.tracking.population import Population
from reprocs_video.engine.tracking.track import Tracks
from reprocs_video.frame import Bytes
from reprocs_video.settings import Settings


class Split(NamedTuple):
    """One picture as m = l + s, in the scene's view."""

    tick: Tick
    view: View
    fit: Fit
    support: Support
    tracks: Tracks


def step(
    scene: Scene, picture: Bytes, elapsed: float, settings: Settings, population: Population
) -> Split:
    """Split `picture`, which comes `elapsed` seconds after the last. `update` learns from it."""
    tick = scene.tick.after(elapsed)
    view = align(picture, scene.camera, scene.background, tick)
    fit = recover(  # projected CS by FISTA, then least squares: l and s
        view.picture, scene.mean, scene.basis, scene.noise, scene.contrast,
        scene.hidden, scene.coefficients, settings.solver_steps,
    )  # fmt: skip
    support = threshold(fit, settings.sensitivity)  # the paper's support: |s| > ω
    if settings.support == "network":
        busy = busy_tiles(support.sizes, scene.clutter, tick)
        support = refine(support, busy, fit, scene.luma, settings.sensitivity)
    support = persisting(support, scene.objects)
    detections = detect(support, fit, scene.anchor)
    tracks = follow(scene.tracks, detections, tick, population)
    return Split(tick, view, fit, support, tracks)


def is_idle(scene: Scene, picture: Bytes, elapsed: float, settings: Settings) -> bool:
    """Whether `picture` needs no step: nothing is followed, and the last background explains it."""
    tick = scene.tick.after(elapsed)
    is_due = scene.luma is None or tick.every(CLUTTER_PERIOD)
    has_objects = any(track.is_subject for track in scene.tracks.seen)
    if is_due or has_objects or not is_home(scene.camera.pose):
        return False
    fit = Fit.against(picture, scene.background, scene.noise, scene.contrast)
    return not busy_tiles(threshold(fit, settings.sensitivity).sizes, scene.clutter, tick).any()
