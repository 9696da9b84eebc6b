"""Read the parts of the picture that a recipe names: `--region`, `--ignore` and `--zones`."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.scale import parse_scale
from reprocs_video.analysis.zones import Zones, is_scaled_copy
from reprocs_video.commands.common.recipe import Recipe, parse_area
from reprocs_video.errors import ReprocsError
from reprocs_video.results.model_file import load_model
from reprocs_video.results.zones_file import read_zones
from reprocs_video.video import read_picture

_WHITE = 224  # the least level in every channel; JPEG's white passes, and most scenery does not


def check_files(recipe: Recipe) -> None:
    """Refuse an unreadable model, zones file or picture of an area, before any video is opened."""
    if recipe.model:
        load_model(recipe.model)
    if recipe.zones:
        read_zones(recipe.zones)
    for area in map(parse_area, (*recipe.regions, *recipe.ignores)):
        if isinstance(area, Path):
            read_picture(area)


def load_zones(recipe: Recipe, size: tuple[int, int]) -> Zones:
    zones = read_zones(recipe.zones, size) if recipe.zones else Zones(size)
    return replace(zones, given_scale=parse_scale(recipe.scale)) if recipe.scale else zones


def build_region(recipe: Recipe, zones: Zones) -> NDArray[np.bool_] | None:
    """Return (height, width), true inside any region and outside every ignored area.

    Without `--region`, the whole picture is the region. Return None if nothing is left out.
    """
    size, ignored = zones.size, zones.ignored()
    if not recipe.regions and not recipe.ignores and ignored is None:
        return None
    counted = np.full(size[::-1], not recipe.regions)
    for text in recipe.regions:
        counted |= _area_mask(text, size)
    for text in recipe.ignores:
        counted &= ~_area_mask(text, size)
    if not counted.any():
        raise ReprocsError("--region and --ignore leave nothing to watch; white means chosen")
    if ignored is not None:
        counted &= ~ignored
    if not counted.any():
        raise ReprocsError(f"{recipe.zones}: what it ignores leaves nothing to watch")
    return counted


def _area_mask(text: str, size: tuple[int, int]) -> NDArray[np.bool_]:
    area = parse_area(text)
    if isinstance(area, Path):
        return _white_pixels(area, size)
    x, y, width, height = area
    if x >= size[0] or y >= size[1]:
        raise ReprocsError(f"area {text} lies outside the {size[0]}x{size[1]} picture; use x,y,w,h")
    chosen = np.zeros(size[::-1], bool)
    chosen[y : y + height, x : x + width] = True
    return chosen


def _white_pixels(path: Path, size: tuple[int, int]) -> NDArray[np.bool_]:
    pixels = read_picture(path)
    grey = pixels.min(axis=2)
    height, width = grey.shape
    if not is_scaled_copy((width, height), size):
        raise ReprocsError(
            f"{path}: is {width}x{height}, but the video is {size[0]}x{size[1]}; "
            "paint the area white on black, at the video's size"
        )
    chosen = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA)) >= _WHITE
    if pixels.any() and not chosen.any():  # plain black chooses nothing on purpose
        raise ReprocsError(f"{path}: has no white, so it chooses nothing; paint the area white")
    return chosen
