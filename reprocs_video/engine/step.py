"""A frame's way through ReProCS, in three stages. Start reading here.

None of them changes the scene: `update.py` does that. `segment` does not even read it, so it can
run on another thread while the next frame is recovered.
"""

from typing import NamedTuple

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import CameraMotion, align, is_home
from reprocs_video.engine.stages.attention import CLUTTER_PERIOD, busy_tiles
from reprocs_video.engine.stages.detection import detect
from reprocs_video.engine.stages.network import refine
from reprocs_video.engine.stages.recovery import Fit, recover
from reprocs_video.engine.stages.support import Support, persisting, threshold
from reprocs_video.engine.tracking.follow import follow
from reprocs_video.engine.tracking.population import Population
from reprocs_video.engine.tracking.track import Tracks
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings


class Recovered(NamedTuple):
    """One picture as m = l + s, in the scene's view, with the paper's own support."""

    tick: Tick
    camera: CameraMotion
    fit: Fit
    candidates: Support
    clutter: Plane | None
    previous: Bytes | None
    """The luma of the picture before."""
    directions: Floats
    """The learned ones that it was fitted with."""


class Split(NamedTuple):
    """The same picture, once its subjects are known."""

    tick: Tick
    camera: CameraMotion
    fit: Fit
    support: Support
    tracks: Tracks
    directions: Floats


def recover_picture(scene: Scene, picture: Bytes, elapsed: float, settings: Settings) -> Recovered:
    """Steps 1 to 3 of ReProCS on `picture`, which comes `elapsed` seconds after the last."""
    tick = scene.tick.after(elapsed)
    steady, camera = align(picture, scene.camera, scene.background, tick)
    fit = recover(  # projected CS by FISTA, then least squares: l and s
        steady, scene.mean, scene.basis, scene.noise, scene.contrast,
        scene.hidden, scene.coefficients, settings.solver_steps,
    )  # fmt: skip
    candidates = threshold(fit, settings.sensitivity)  # the paper's support: |s| > ω
    return Recovered(
        tick, camera, fit, candidates, scene.clutter, scene.luma, scene.subspace.directions
    )


def segment(recovered: Recovered, settings: Settings) -> Support:
    """Decide which cells belong to subjects."""
    tick, _, fit, candidates, clutter, previous, _ = recovered
    if settings.support == "threshold":
        return candidates
    busy = busy_tiles(candidates.sizes, clutter, tick)
    return refine(candidates, busy, fit, previous, settings.sensitivity)


def track(scene: Scene, recovered: Recovered, support: Support, population: Population) -> Split:
    """Gather the support into detections, and continue the scene's tracks with them."""
    tick, camera, fit, *_ = recovered
    support = persisting(support, scene.objects)
    tracks = follow(scene.tracks, detect(support, fit, scene.anchor), tick, population)
    return Split(tick, camera, fit, support, tracks, recovered.directions)


def is_idle(scene: Scene, picture: Bytes, elapsed: float, settings: Settings) -> bool:
    """Whether `picture` can be skipped: it has no subject, and the last background explains it."""
    tick = scene.tick.after(elapsed)
    is_due = scene.luma is None or tick.is_due(CLUTTER_PERIOD)
    has_subjects = any(track.is_subject for track in scene.tracks.seen)
    if is_due or has_subjects or not is_home(scene.camera.pose):
        return False
    fit = Fit.against(picture, scene.background, scene.noise, scene.contrast)
    return not busy_tiles(threshold(fit, settings.sensitivity).sizes, scene.clutter, tick).any()
