"""Set the engine up for a recipe."""

import math
from typing import TYPE_CHECKING

import numpy as np

from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.commands.common.regions import build_region
from reprocs_video.errors import ReprocsError
from reprocs_video.results.model_file import load_model
from reprocs_video.settings import Settings

if TYPE_CHECKING:
    from reprocs_video.engine.separator import Separator

_TRAINING_BYTES = 24  # for each working pixel of each training frame, at the peak


def build_separator(recipe: Recipe, size: tuple[int, int]) -> "Separator":
    from reprocs_video.engine.separator import Separator  # numba takes a while to load

    model = load_model(recipe.model) if recipe.model else None
    if model is None:
        _check_memory(recipe.settings, size)
    elif model.plate.size != size:
        raise ReprocsError(
            "{}: learned on {}x{} pictures, but the video is {}x{}; "
            "save a model from this camera".format(recipe.model, *model.plate.size, *size)
        )
    region = build_region(recipe, size)
    return Separator(recipe.settings, model=model, region=region)


def _check_memory(settings: Settings, size: tuple[int, int]) -> None:
    """Ask the system for the memory now, which costs nothing while it is untouched."""
    factor = math.ceil(max(size) / settings.working_size)
    width, height = (side // factor for side in size)
    needed = width * height * settings.training_frames * _TRAINING_BYTES
    try:
        np.empty(needed, np.uint8)
    except MemoryError:
        raise ReprocsError(
            f"learning a scene at {width}x{height} takes about {needed / 1e9:.1f} GB of memory, "
            "which is not there; lower --working-size or --training-frames"
        ) from None
