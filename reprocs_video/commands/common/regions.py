"""Where in the picture objects count: `--region` and `--ignore`."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.commands.common.recipe import parse_area
from reprocs_video.errors import ReprocsError
from reprocs_video.video import read_picture

_WHITE = 224  # in every channel: JPEG's white passes, and scenery left around the paint does not
_SHAPE_TOLERANCE = 0.02  # a picture may be a scaled copy, give or take rounding


def build_region(
    regions: Sequence[str], ignores: Sequence[str], size: tuple[int, int]
) -> NDArray[np.bool_] | None:
    """Return (height, width), true inside any region and outside every ignored area.

    With no regions the whole picture is one; with no areas at all, return None.
    """
    if not regions and not ignores:
        return None
    counted = np.full(size[::-1], not regions)
    for text in regions:
        counted |= _draw(text, size)
    for text in ignores:
        counted &= ~_draw(text, size)
    if not counted.any():
        raise ReprocsError("--region and --ignore leave nothing to watch; white means chosen")
    return counted


def _draw(text: str, size: tuple[int, int]) -> NDArray[np.bool_]:
    area = parse_area(text)
    if isinstance(area, Path):
        return _read(area, size)
    x, y, width, height = area
    if x >= size[0] or y >= size[1]:
        raise ReprocsError(f"area {text} lies outside the {size[0]}x{size[1]} picture; use x,y,w,h")
    chosen = np.zeros(size[::-1], bool)
    chosen[y : y + height, x : x + width] = True
    return chosen


def _read(path: Path, size: tuple[int, int]) -> NDArray[np.bool_]:
    pixels = read_picture(path)
    grey = pixels.min(axis=2)
    height, width = grey.shape
    if abs(width * size[1] / (height * size[0]) - 1) > _SHAPE_TOLERANCE:
        raise ReprocsError(
            f"{path}: is {width}x{height}, but the video is {size[0]}x{size[1]}; "
            "paint the area white on black, at the video's size"
        )
    chosen = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA)) >= _WHITE
    if pixels.any() and not chosen.any():  # plain black chooses nothing on purpose
        raise ReprocsError(f"{path}: has no white, so it chooses nothing; paint the area white")
    return chosen
