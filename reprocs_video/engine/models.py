"""A scene as a `Model`, which is what users save, and back."""

import numpy as np

from reprocs_video.engine.drawing.detail import flat_detail, with_detail_of
from reprocs_video.engine.drawing.layers import plate_of
from reprocs_video.engine.grid import Grid, as_bytes
from reprocs_video.engine.scene import Scene, new_scene
from reprocs_video.engine.stages.alignment import HOME
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Matrix
from reprocs_video.model import Model
from reprocs_video.settings import Settings


def model_of(scene: Scene, matrix: Matrix) -> Model:
    plate = plate_of(as_bytes(scene.mean), scene.detail, scene.grid, matrix)
    basis = scene.subspace.directions.reshape(-1, *scene.grid.shape)
    return Model(plate, scene.mean.copy(), basis.copy(), scene.noise.copy())


def scene_of(model: Model, settings: Settings) -> Scene:
    grid = _grid_of(model)
    everywhere = np.ones(grid.shape, bool)
    detail = with_detail_of(flat_detail(grid), model.plate.y, HOME, everywhere, grid)
    return new_scene(grid, model.mean.copy(), model.basis, model.noise.copy(), detail, settings)


def _grid_of(model: Model) -> Grid:
    size = model.plate.size
    for factor in range(1, max(size) + 1):
        if Grid(size, factor).shape == model.mean.shape[1:]:
            return Grid(size, factor)
    raise ReprocsError("the model's arrays do not fit its picture; save the model again")
