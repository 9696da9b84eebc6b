"""Draw lines and words on a frame, in its own planes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Frame

Colour = tuple[int, int, int]
"""Y, U and V."""
Point = tuple[float, float]
TOP_CENTRE, BOTTOM_CENTRE, BOTTOM_LEFT = (0.5, 0.0), (0.5, 1.0), (0.0, 1.0)

_PIXELS_PER_LINE_WIDTH = 400  # of the longer side
_PIXELS_PER_FONT_SCALE, _MIN_FONT_SCALE = 1500, 0.36
_HALF_BOX_HEIGHT, _STROKE_WIDTH = 18, 1.4  # pixels, at a font scale of 1
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Canvas:
    """A copy of a frame. Lines and words grow with its size."""

    def __init__(self, frame: Frame) -> None:
        self.frame = Frame(frame.y.copy(), frame.u.copy(), frame.v.copy(), frame.time, frame.matrix)
        side = max(frame.size)
        self._thickness = max(1, round(side / _PIXELS_PER_LINE_WIDTH / 2))  # in chroma pixels
        self._font_scale = max(side / _PIXELS_PER_FONT_SCALE, _MIN_FONT_SCALE)
        self.text_height = 2 * round(_HALF_BOX_HEIGHT * self._font_scale)

    def lines(self, paths: Sequence[ArrayLike], colour: Colour, closed: bool = False) -> None:
        """Each path is a row of (x, y)."""
        points = [np.round(path).astype(np.int32) for path in map(np.asarray, paths)]
        cv2.polylines(self.frame.y, points, closed, colour[:1], 2 * self._thickness - 1)
        for plane, level in zip(self.frame.planes[1:], colour[1:], strict=True):
            cv2.polylines(plane, points, closed, (level,), self._thickness, shift=1)

    def label(self, text: str, point: Point, anchor: Point, colour: Colour | None = None) -> None:
        """Write `text` in a box, black on `colour` or else white on black, kept within the frame.

        `anchor` is the spot of the box that lies on `point`, in shares of its width and height.
        """
        weight, margin = max(1, round(_STROKE_WIDTH * self._font_scale)), self.text_height // 4
        width = cv2.getTextSize(text, _FONT, self._font_scale, weight)[0][0] + 2 * margin
        height, (frame_width, frame_height) = self.text_height, self.frame.size
        left = _even(point[0] - anchor[0] * width, frame_width - width)
        top = _even(point[1] - anchor[1] * height, frame_height - height)
        levels = colour or (BLACK, NEUTRAL, NEUTRAL)
        for plane, level, step in zip(self.frame.planes, levels, (1, 2, 2), strict=True):
            rows = slice(top // step, (top + height) // step)
            plane[rows, left // step : (left + width) // step] = level
        ink, baseline = (BLACK if colour else WHITE,), (left + margin, top + height - margin)
        cv2.putText(self.frame.y, text, baseline, _FONT, self._font_scale, ink, weight, cv2.LINE_AA)


def _even(position: float, most: int) -> int:
    """Clamp, and round down to an even position, where the chroma planes have a pixel too."""
    return int(max(min(position, most), 0)) // 2 * 2
