"""All that the engine knows of one view of one camera."""

import math
from dataclasses import dataclass, field

import numpy as np

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.drawing.detail import FLAT
from reprocs_video.engine.grid import Grid, Plane, as_bytes, flat
from reprocs_video.engine.learning.directions import Subspace
from reprocs_video.engine.learning.noise import contrast_of
from reprocs_video.engine.stages.alignment import HOME, CameraMotion, distance, find_corners
from reprocs_video.engine.stages.recovery import Basis, Fit
from reprocs_video.engine.tracking.track import Tracks
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings

LEARNING_PERIOD = 0.16  # seconds between updates of the model. In a calm scene, twice as many
CALM_SPEED = 15.0  # cells a second, which no subject of a calm scene reaches
FAR = 0.1  # share of the picture that a scene may move by before it is learned again
MOVE_MEMORY = 2.0  # seconds after a move, in which a misfit is put down to it


@dataclass
class Scene:
    """Plain data. `step.py` reads it, and `update.py` writes it. Planes are in cells."""

    grid: Grid
    mean: Floats
    """(3, h, w): the empty scene."""
    learned: Bytes
    """The mean as it was first learned, before any running update."""
    noise: Floats
    """(3, h, w): the usual square of the residual's luma, chroma and gradient."""
    contrast: float
    subspace: Subspace
    basis: Basis
    """P, made from `mean` and `subspace`."""
    camera: CameraMotion
    detail: Plane
    """The empty scene's fine texture, in pixels."""
    ripples: Plane
    """A recent residual of water and leaves. It is drawn behind subjects, as the mean is smooth."""

    # What the last picture left.
    background: Bytes
    objects: Plane
    """255 on the confirmed objects."""
    hidden: Plane
    """Where objects hid or shaded the scene: the support that the next recovery expects."""
    rest: Floats
    """(2, h, w): the luma residual at which each cell of an object rests, and for how long."""
    solved: Fit | None = None
    """The last fit that was solved for, which later pictures may reuse."""
    coefficients: list[Plane] | None = None
    luma: Bytes | None = None
    clutter: Plane | None = None
    """For each tile, the seconds for which it still counts as clutter."""
    watched: Plane | None = None
    """The tiles near those that were last judged. A candidate anywhere else is something new."""
    judged_at: float = 0.0
    """The time of the last picture that was chosen to be judged."""
    anchor: Floats | None = None
    """Each cell's luma residual when it last changed. Motion is measured against it."""
    tracks: Tracks = field(default_factory=Tracks)
    tick: Tick = field(default_factory=Tick)
    displacement: Plane = field(default_factory=HOME.copy)
    """The pose of the scene's view in the camera's first one, which grows as the camera moves."""
    moved: Plane = field(default_factory=HOME.copy)
    """The same since the scene was learned."""
    followed_at: float = -math.inf
    """When the scene last followed the camera to another view."""
    learned_at: float = 0.0
    unexplained: float | None = None
    """The usual share of the cells that differ, and belong to no subject or shadow."""
    misfit_since: float = math.inf
    """When that share leapt up, as at a new lamp, or when the samples stopped matching."""
    doubtful: float = 0.0
    """The share of it where the mean seems to hold a subject."""

    @property
    def period(self) -> float:
        """The most seconds between two pictures that are solved for, judged and learned from."""
        subjects = (track for track in self.tracks.seen if track.is_subject)
        is_calm = all(abs(track.velocity) < CALM_SPEED for track in subjects)
        return 2 * LEARNING_PERIOD if is_calm else LEARNING_PERIOD

    @property
    def has_moved_far(self) -> bool:
        shape = self.grid.shape
        return self.followed_at > -math.inf and distance(self.moved, HOME, shape) > FAR * max(shape)

    @property
    def is_on_the_move(self) -> bool:
        """Whether the camera's motion, and not the light, is why the scene may no longer fit."""
        since = min(self.misfit_since, self.tick.time) - MOVE_MEMORY
        return self.followed_at > since or self.has_moved_far


def new_scene(
    grid: Grid, mean: Floats, directions: Floats, noise: Floats, detail: Plane, settings: Settings
) -> Scene:
    """`directions` is (rank, h, w), each scaled by its spread."""
    subspace = Subspace(flat(directions), settings)
    return Scene(
        grid=grid,
        mean=mean,
        learned=as_bytes(mean),
        noise=noise,
        contrast=contrast_of(mean[0], noise[0]),
        subspace=subspace,
        basis=Basis.of(mean, subspace.directions),
        camera=CameraMotion(find_corners(mean[0], noise[0])),
        detail=detail,
        ripples=np.full(grid.shape, FLAT, np.uint8),
        background=as_bytes(mean),
        objects=np.zeros(grid.shape, np.uint8),
        hidden=np.zeros(grid.shape, np.uint8),
        rest=np.zeros((2, *grid.shape), np.float32),
    )
