"""What is kept of a split until its frame is drawn."""

from dataclasses import dataclass, replace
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
from reprocs_video.engine.tracking.track import Track, Tracks
from reprocs_video.frame import Bytes, Floats, Frame
from reprocs_video.separation import Figures

FAINT_LEVEL = -1.5  # noise units from ω


class Patch(NamedTuple):
    """One track in one picture, in the scene's view."""

    track: int
    host: int
    """The subject that it is a part of, unless it proves to be one itself."""
    region: Region
    box: Floats
    """Of its body, as in a `Detection`."""
    component: int
    is_whole: bool
    moving: bool
    velocity: complex


@dataclass(frozen=True)
class Cutout:
    """It is kept in the scene's view. Planes are moved to the camera's only to be drawn."""

    frame: Frame
    grid: Grid
    pose: Plane
    view: Plane
    """The scene's `displacement`."""
    subjects: dict[int, Patch]
    others: list[Patch]
    """The tracks that have not proved to be subjects."""
    luma: Bytes
    sizes: Floats
    """As in a `Support`."""
    ripples: Plane
    _background: Bytes
    _detail: Plane

    def with_subjects(self, numbers: dict[int, int]) -> "Cutout":
        """Make subjects of the tracks in `numbers`, each with those that it hosts or touches."""
        subjects = {numbers[patch.track]: patch for patch in self.others if patch.track in numbers}
        touched, others = {patch.component: number for number, patch in subjects.items()}, []
        for patch in (patch for patch in self.others if patch.track not in numbers):
            host = numbers.get(patch.host, 0)
            if number := host if host in subjects else touched.get(patch.component):
                whole = subjects[number]
                subjects[number] = whole._replace(region=whole.region.joined(patch.region))
            else:
                others.append(patch)
        return replace(self, subjects=subjects, others=others)

    def as_seen(self, patch: Patch) -> Patch:
        """`patch` in the camera's view."""
        if is_home(self.pose):
            return patch
        box = moved_points(patch.box.reshape(2, 2), self.pose).ravel()
        region = moved_region(patch.region, self.pose, self.grid.shape)
        return patch._replace(region=region, box=box)

    @cached_property
    def background(self) -> Bytes:
        return self._background if is_home(self.pose) else warped(self._background, self.pose)

    @cached_property
    def differing(self) -> Plane:
        """255 where the picture is not the background, however faintly."""
        differing = above(self.sizes, FAINT_LEVEL)
        return differing if is_home(self.pose) else warped(differing[None], self.pose)[0]

    @cached_property
    def detail(self) -> Plane:
        return detail_in_view(self._detail, self.pose, self.grid)

    def in_view(self, region: Plane | None) -> Plane | None:
        """Move a region that was drawn on the camera's first view along with the scene."""
        if region is None or self._return is None:
            return region
        return warped(region[None] * np.uint8(255), self._displacement)[0] > 127

    def camera_shift(self, x: float, y: float) -> complex:
        """How far the camera's motion has moved the point of the scene that is now at (x, y)."""
        place = complex(x, y)
        return 0j if self._return is None else place - moved_place(place, self._return)

    @cached_property
    def _displacement(self) -> Plane:
        """The pose of this frame in the camera's first view, in pixels."""
        return in_pixels(self.pose @ self.view, self.grid)

    @cached_property
    def _return(self) -> Plane | None:
        """From this frame to the camera's first view. None if the camera has not moved."""
        return None if is_home(self._displacement) else np.linalg.inv(self._displacement)


class Undrawn(NamedTuple):
    number: int
    scene_number: int
    frame: Frame
    cutout: Cutout | None
    """None if the frame is blank, or there is no scene yet."""
    tracks: Tracks | None
    """None if it was not judged."""
    figures: Figures


def cut_out(frame: Frame, scene: Scene, split: Split) -> Cutout:
    grid, pose, fit = scene.grid, split.camera.pose, split.fit
    patches = [_patch_of(track) for track in split.tracks.seen]
    planes = fit.picture[0], split.support.sizes, scene.ripples, fit.background, scene.detail
    return Cutout(frame, grid, pose, scene.displacement, {}, patches, *planes)


def _patch_of(track: Track) -> Patch:
    found = track.detection
    facts = found.region, found.box, found.component, found.is_whole
    return Patch(track.number, track.host, *facts, track.moving, track.velocity)
