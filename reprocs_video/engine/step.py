"""A frame's way through ReProCS, in three stages. Start reading here.

None of them changes the scene: `update.py` does that. `segment` does not even read it, so it can
run on another thread while the next frame is recovered.
"""

from typing import NamedTuple

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import CameraMotion, align
from reprocs_video.engine.stages.attention import busy_tiles
from reprocs_video.engine.stages.detection import detect
from reprocs_video.engine.stages.judging import judge, refined
from reprocs_video.engine.stages.recovery import Fit, recover
from reprocs_video.engine.stages.support import Support, persisting, threshold
from reprocs_video.engine.tracking.follow import follow
from reprocs_video.engine.tracking.population import Population
from reprocs_video.engine.tracking.track import Tracks
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings


class Split(NamedTuple):
    """One picture as m = l + s, in the scene's view."""

    tick: Tick
    camera: CameraMotion
    fit: Fit
    support: Support
    """The paper's own at first, and from `track` on the final one."""
    busy: Plane
    """The tiles that are worth the network's time."""
    previous: Bytes | None
    """The luma of the picture before."""
    directions: Floats
    """The learned ones that it was fitted with."""
    tracks: Tracks = Tracks()


def recover_picture(scene: Scene, picture: Bytes, elapsed: float, settings: Settings) -> Split:
    """Steps 1 to 3 of ReProCS on `picture`, which comes `elapsed` seconds after the last."""
    tick, fit = scene.tick.after(elapsed), None
    steady, camera = align(picture, scene.camera, scene.background, tick)
    if scene.solved and not tick.is_due(scene.period):
        fit = scene.solved.reused_for(steady, scene.hidden)
    fit = fit or recover(  # projected CS by FISTA, then least squares: l and s
        steady, scene.mean, scene.basis, scene.noise, scene.contrast,
        scene.hidden, scene.coefficients, settings.solver_steps,
    )  # fmt: skip
    candidates = threshold(fit, settings.sensitivity)  # the paper's support: |s| > ω
    busy = busy_tiles(candidates.sizes, scene.clutter, tick)
    return Split(tick, camera, fit, candidates, busy, scene.luma, scene.subspace.directions)


def segment(split: Split, settings: Settings) -> Support:
    """Decide which cells belong to subjects."""
    if settings.support == "threshold":
        return split.support
    verdict = judge(split.fit, split.support.sizes, split.busy, split.previous)
    return refined(split.support, verdict, settings.sensitivity)


def track(scene: Scene, split: Split, support: Support, population: Population) -> Split:
    """Gather the support into detections, and continue the scene's tracks with them."""
    support = persisting(support, scene.objects)
    detections = detect(support, split.fit, scene.anchor)
    tracks = follow(scene.tracks, detections, split.tick, population)
    return split._replace(support=support, tracks=tracks)
