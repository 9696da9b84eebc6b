"""The map of where time was spent: for how many seconds objects covered each place."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import Bytes
from reprocs_video.results.writing.sinks import Entry, Sink
from reprocs_video.video.convert import fitted

_GRID_SIDE = 480  # cells along the longer side, at most
_PICTURE_WIDTH, _MAX_HEIGHT = 800, 800
_KEY_HEIGHT, _KEY_MARGIN, _BAR_ROWS, _BASELINE = 48, 16, slice(8, 20), 39  # pixels
_KEY_LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.55
_DARK, _LIGHT = 30, (235, 235, 235)
_SCENE_BRIGHTNESS, _OPACITY = 0.8, 0.75
_FADE_LEVEL = 0.1  # below it, the colour fades into the scene
_DARKEST_SHADE = 0.2  # the colour map's black end would not show on a dark scene


class HeatMap(Sink):
    """Adds up masks on a coarse grid. `size` is the input's width and height."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._step = step = math.ceil(max(size) / _GRID_SIDE)
        self.seconds = np.zeros([math.ceil(side / step) for side in size[::-1]])

    def write(self, entry: Entry) -> None:
        if entry.separation.blobs:
            self.add(entry.separation.mask_plane, entry.seconds)

    def add(self, mask: Bytes, seconds: float) -> None:
        covered = mask[:: self._step, :: self._step] > 127
        np.add(self.seconds, seconds, out=self.seconds, where=covered)

    def picture(self, scene: Bytes | None) -> Bytes:
        """Colour the times on a grey copy of the RGB `scene`, above a key in seconds.

        The colour follows the square root of the time, so that a path shows beside a resting place.
        """
        rows, columns = self.seconds.shape
        scale = min(_PICTURE_WIDTH / columns, _MAX_HEIGHT / rows)
        size = max(1, round(columns * scale)), max(1, round(rows * scale))
        longest = float(self.seconds.max())
        level = np.sqrt(np.asarray(cv2.resize(self.seconds, size)) / (longest or 1))
        grey = _DARK if scene is None else fitted(scene, size).mean(axis=2, keepdims=True)
        opacity = _OPACITY * np.minimum(1, level / _FADE_LEVEL)[..., None]
        picture = np.full((size[1], _PICTURE_WIDTH, 3), _DARK, np.uint8)
        left = (_PICTURE_WIDTH - size[0]) // 2
        picture[:, left : left + size[0]] = (
            opacity * _colours(level) + (1 - opacity) * _SCENE_BRIGHTNESS * grey
        )
        return np.vstack([picture, _key(longest)])


def _colours(level: NDArray[np.floating]) -> Bytes:
    shades = (255 * (_DARKEST_SHADE + (1 - _DARKEST_SHADE) * level)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(shades, cv2.COLORMAP_INFERNO)[..., ::-1], np.uint8)


def _key(longest: float) -> Bytes:
    """Draw the colour bar, labelled from 0 to `longest` seconds."""
    key = np.full((_KEY_HEIGHT, _PICTURE_WIDTH, 3), _DARK, np.uint8)
    length = _PICTURE_WIDTH - 2 * _KEY_MARGIN
    key[_BAR_ROWS, _KEY_MARGIN:-_KEY_MARGIN] = _colours(np.linspace(0, 1, length)[None])
    for level in _KEY_LEVELS if longest else (0.0,):
        seconds = longest * level**2
        text = f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
        width = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)[0][0]
        corner = _KEY_MARGIN + round(level * (length - width)), _BASELINE
        cv2.putText(key, text, corner, _FONT, _FONT_SCALE, _LIGHT, 1, cv2.LINE_AA)
    return key
