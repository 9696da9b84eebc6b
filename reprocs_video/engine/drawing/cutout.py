"""What is kept of a split until its frame is drawn, in the camera's own view."""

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


class Cutout(NamedTuple):
    frame: Frame
    grid: Grid
    picture: Bytes
    background: Bytes
    shade: Plane
    detail: Plane
    ripples: Plane
    patches: list[Patch]


def cut_out(frame: Frame, scene: Scene, split: Split) -> Cutout:
    grid, pose = scene.grid, split.view.camera.pose
    picture, background, shade = split.fit.picture, split.fit.background, split.support.shade
    patches = [Patch(t.number, t.component.region, t.moving) for t in split.tracks.seen]
    if not is_home(pose):
        picture = grid.reduce(frame)
        background, shade = warped(background, pose, beyond=picture), warped(shade[None], pose)[0]
        moved = (s._replace(region=_moved(s.region, pose, grid)) for s in patches)
        patches = [patch for patch in moved if patch.region.cells.any()]
    detail = detail_in_view(scene.detail, pose, grid)
    return Cutout(frame, grid, picture, background, shade, detail, scene.ripples, patches)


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
