"""The fine texture of the empty scene, which the working size cannot hold.

The detail is what a frame's luma has beyond its enlarged cells, offset by 128. It barely changes
with the light, so pieces from different times join without a seam. A detail is never changed in
place: results that have not been drawn yet still refer to it.
"""

import cv2
import numpy as np

from reprocs_video.engine.grid import Grid, Plane
from reprocs_video.engine.stages.alignment import is_home, shift_by, warped

FLAT = 128


def flat_detail(grid: Grid) -> Plane:
    return np.full(grid.size[::-1], FLAT, np.uint8)


def with_detail_of(
    detail: Plane, luma: Plane, pose: Plane, clear: Plane, grid: Grid, share: float = 1.0
) -> Plane:
    """Blend in `share` of the detail of a frame's `luma`, on the model's cells that are `clear`."""
    if grid.factor == 1:
        return detail
    if not is_home(pose):
        luma = warped(luma[None], in_pixels(pose, grid), to_model=True)[0]
    new = cv2.addWeighted(luma, 1, grid.enlarge(grid.reduce_luma(luma)), -1, FLAT)
    if share < 1:
        new = cv2.addWeighted(new, share, detail, 1 - share, 0)
    return cv2.copyTo(detail, grid.enlarge((~clear).view(np.uint8) * np.uint8(255)), new)


def detail_in_view(detail: Plane, pose: Plane, grid: Grid) -> Plane:
    if is_home(pose) or grid.factor == 1:
        return detail
    return warped(detail[None], in_pixels(pose, grid))[0]


def sharpened(smooth: Plane, detail: Plane) -> Plane:
    return cv2.addWeighted(smooth, 1, detail, 1, -FLAT)


def in_pixels(pose: Plane, grid: Grid) -> Plane:
    """The same pose for pixels as `pose` is for cells."""
    if is_home(pose):
        return pose
    centre = (grid.factor - 1) / 2
    to_pixels = shift_by(centre, centre) @ np.diag([grid.factor, grid.factor, 1])
    return to_pixels @ pose @ np.linalg.inv(to_pixels)
