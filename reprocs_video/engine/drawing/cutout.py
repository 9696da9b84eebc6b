"""What is kept of a split until its frame is drawn, in the camera's own view."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reprocs_video.engine.drawing.detail import detail_in_view, in_pixels
from reprocs_video.engine.grid import Grid, Plane, above
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import (
    is_home,
    moved_place,
    moved_points,
    moved_region,
    warped,
)
from reprocs_video.engine.stages.components import Region
from reprocs_video.engine.step import Split
from reprocs_video.engine.tracking.track import Track
from reprocs_video.frame import Bytes, Floats, Frame

FAINT_LEVEL = -1.5  # noise units from ω


class Patch(NamedTuple):
    track: int
    host: int
    """The subject that it is a part of, unless it proves to be one itself."""
    region: Region
    box: Floats
    """Of its body, as in a `Detection`."""
    component: int
    is_whole: bool
    moving: bool


@dataclass(frozen=True)
class Cutout:
    """Planes are moved to the camera's view only if something is drawn from them."""

    frame: Frame
    grid: Grid
    pose: Plane
    displacement: Plane
    """The pose of this frame in the camera's first view, in pixels."""
    patches: list[Patch]
    ripples: Plane
    _background: Bytes
    _differing: Plane
    _detail: Plane

    @cached_property
    def background(self) -> Bytes:
        return self._background if is_home(self.pose) else warped(self._background, self.pose)

    @cached_property
    def differing(self) -> Plane:
        """255 where the picture is not the background, however faintly."""
        differing = self._differing
        return differing if is_home(self.pose) else warped(differing[None], self.pose)[0]

    @cached_property
    def detail(self) -> Plane:
        return detail_in_view(self._detail, self.pose, self.grid)

    def in_view(self, region: Plane | None) -> Plane | None:
        """Move a region that was drawn on the camera's first view along with the scene."""
        if region is None or self._return is None:
            return region
        return warped(region[None] * np.uint8(255), self.displacement)[0] > 127

    def camera_shift(self, x: float, y: float) -> complex:
        """How far the camera's motion has moved the point of the scene that is now at (x, y)."""
        place = complex(x, y)
        return 0j if self._return is None else place - moved_place(place, self._return)

    @cached_property
    def _return(self) -> Plane | None:
        """From this frame to the camera's first view. None if the camera has not moved."""
        return None if is_home(self.displacement) else np.linalg.inv(self.displacement)


def cut_out(frame: Frame, scene: Scene, split: Split) -> Cutout:
    grid, pose, fit = scene.grid, split.camera.pose, split.fit
    patches = [patch_of(track) for track in split.tracks.seen]
    if not is_home(pose):
        moved = (
            p._replace(region=moved_region(p.region, pose, grid.shape), box=_moved_box(p.box, pose))
            for p in patches
        )
        patches = [patch for patch in moved if patch.region.cells.any()]
    planes = fit.background, above(split.support.sizes, FAINT_LEVEL), scene.detail
    displacement = in_pixels(pose @ scene.displacement, grid)
    return Cutout(frame, grid, pose, displacement, patches, scene.ripples, *planes)


def patch_of(track: Track) -> Patch:
    found = track.detection
    facts = found.region, found.box, found.component, found.is_whole
    return Patch(track.number, track.host, *facts, track.moving)


def _moved_box(box: Floats, pose: Plane) -> Floats:
    return moved_points(box.reshape(2, 2), pose).ravel()
