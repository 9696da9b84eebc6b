"""What is kept of a split until its frame is drawn, in the camera's own view."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.drawing.detail import detail_in_view
from reprocs_video.engine.grid import Grid, Plane, above, box_around
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import is_home, warped
from reprocs_video.engine.stages.components import MARGIN, Region
from reprocs_video.engine.step import Split
from reprocs_video.frame import Bytes, Frame


class Patch(NamedTuple):
    track: int
    region: Region
    moving: bool


@dataclass(frozen=True)
class Cutout:
    """Planes are moved to the camera's view only if something is drawn from them."""

    frame: Frame
    grid: Grid
    pose: Plane
    patches: list[Patch]
    ripples: Plane
    _picture: Bytes
    _background: Bytes
    _shade: Plane
    _detail: Plane

    @cached_property
    def picture(self) -> Bytes:
        return self._picture if is_home(self.pose) else self.grid.reduce(self.frame)

    @cached_property
    def background(self) -> Bytes:
        if is_home(self.pose):
            return self._background
        return warped(self._background, self.pose, beyond=self.picture)

    @cached_property
    def shade(self) -> Plane:
        return self._shade if is_home(self.pose) else warped(self._shade[None], self.pose)[0]

    @cached_property
    def detail(self) -> Plane:
        return detail_in_view(self._detail, self.pose, self.grid)


def cut_out(frame: Frame, scene: Scene, split: Split) -> Cutout:
    grid, pose, fit = scene.grid, split.view.camera.pose, split.fit
    patches = [Patch(t.number, t.component.region, t.moving) for t in split.tracks.seen]
    if not is_home(pose):
        moved = (s._replace(region=_moved(s.region, pose, grid)) for s in patches)
        patches = [patch for patch in moved if patch.region.cells.any()]
    planes = fit.picture, fit.background, split.support.shade, scene.detail
    return Cutout(frame, grid, pose, patches, scene.ripples, *planes)


def _moved(region: Region, pose: Plane, grid: Grid) -> Region:
    rows, columns = region.box
    corners = np.array(
        [(x, y, 1) for x in (columns.start, columns.stop) for y in (rows.start, rows.stop)]
    )
    placed = np.clip(corners @ pose.T, 0, np.array(grid.shape[::-1]) - 1).astype(np.int32)
    box = box_around(cv2.boundingRect(placed), MARGIN, grid.shape)
    local = np.column_stack([pose[:, :2], pose @ corners[0] - (box[1].start, box[0].start)])
    cells = cv2.warpAffine(
        region.cells, local, (box[1].stop - box[1].start, box[0].stop - box[0].start)
    )
    return Region(box, above(cells, 127))
