"""A learned scene at both sizes: its model in cells, and its detail in pixels."""

import cv2
import numpy as np

from reprocs_video.engine.camera import HOME, warped
from reprocs_video.engine.clock import Every
from reprocs_video.engine.detail import FLAT, detail_in_view, flat_detail, with_detail_of
from reprocs_video.engine.grid import Grid, Plane, as_bytes, square
from reprocs_video.engine.layers import plate_of
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.sway import RESTLESS_NOISE
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame, Matrix
from reprocs_video.model import Model
from reprocs_video.settings import Settings

RIPPLE_PERIOD = 1.0  # seconds between fresh ripples
RIPPLE_MARGIN = 21  # cells: the side of the square around objects where none are taken
DETAIL_PERIOD, DETAIL_SHARE = 2.0, 0.5  # seconds between updates of the detail, and their weight


class Place:
    def __init__(self, scene: Scene, detail: Plane, grid: Grid) -> None:
        self.scene, self.grid = scene, grid
        self._detail = detail
        self._ripples: Plane = np.full(grid.shape, FLAT, np.uint8)
        self._pace, self._ripple_pace = Every(DETAIL_PERIOD), Every(RIPPLE_PERIOD)

    @classmethod
    def from_model(cls, model: Model, settings: Settings) -> "Place":
        grid = _grid_of(model)
        directions = model.basis.reshape(len(model.basis), model.mean[0].size)
        scene = Scene(model.mean.copy(), directions, model.noise.copy(), settings, shaky=False)
        everywhere = np.ones(grid.shape, bool)
        detail = with_detail_of(flat_detail(grid), model.plate.y, HOME, everywhere, grid)
        return cls(scene, detail, grid)

    def model(self, matrix: Matrix) -> Model:
        background, noise = self.scene.background, self.scene.evidence.noise
        plate = plate_of(as_bytes(background.mean), self._detail, self.grid, matrix)
        basis = background.directions.reshape(-1, *self.grid.shape)
        return Model(plate, background.mean.copy(), basis.copy(), noise.copy())

    def follow_ripples(self, elapsed: float, learn: bool) -> Plane:
        """A recent residual of water and leaves, offset by 128.

        Their mean is smooth, and alone it would show as an object's silhouette.
        """
        scene = self.scene
        if scene.moved_by is not HOME:
            self._ripples = warped(self._ripples[None], scene.moved_by)[0]
        if learn and self._ripple_pace.due(elapsed):
            restless = scene.evidence.noise[0] > RESTLESS_NOISE**2
            ripples = as_bytes(FLAT + scene.background.residual[0] * restless)
            near_objects = cv2.dilate(scene.hidden(), square(RIPPLE_MARGIN))
            self._ripples = cv2.copyTo(self._ripples, near_objects, ripples)
        return self._ripples

    def follow_detail(self, frame: Frame, elapsed: float, learn: bool) -> Plane:
        """Bring the detail up to the scene's last step, and return it in that frame's view."""
        scene, pose = self.scene, self.scene.camera.pose
        self._detail = detail_in_view(self._detail, scene.moved_by, self.grid)
        if learn and (self._pace.due(elapsed) or scene.rewritten):
            share = 1.0 if scene.rewritten else DETAIL_SHARE
            clear = scene.hidden() == 0
            self._detail = with_detail_of(self._detail, frame.y, pose, clear, self.grid, share)
        return detail_in_view(self._detail, pose, self.grid)


def _grid_of(model: Model) -> Grid:
    size = model.plate.size
    for factor in range(1, max(size) + 1):
        if Grid(size, factor).shape == model.mean.shape[1:]:
            return Grid(size, factor)
    raise ReprocsError("the model's arrays do not fit its picture; save the model again")
