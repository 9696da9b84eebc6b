"""Draw lines and words on a frame, in its own planes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Frame

Colour = tuple[int, int, int]
"""Y, U and V."""

_PIXELS_PER_LINE_WIDTH = 400  # of the longer side
_PIXELS_PER_FONT_SCALE, _MIN_FONT_SCALE = 1500, 0.36
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Canvas:
    """A copy of a frame. Lines and words grow with its size."""

    def __init__(self, frame: Frame) -> None:
        self.frame = Frame(frame.y.copy(), frame.u.copy(), frame.v.copy(), frame.time, frame.matrix)
        side = max(frame.size)
        self._thickness = max(1, round(side / _PIXELS_PER_LINE_WIDTH / 2))  # in chroma pixels
        self._font_scale = max(side / _PIXELS_PER_FONT_SCALE, _MIN_FONT_SCALE)
        self.text_height = 2 * round(18 * self._font_scale)

    def lines(self, paths: Sequence[ArrayLike], colour: Colour, closed: bool = False) -> None:
        """Each path is a row of (x, y)."""
        points = [np.round(path).astype(np.int32) for path in map(np.asarray, paths)]
        cv2.polylines(self.frame.y, points, closed, colour[:1], 2 * self._thickness - 1)
        for plane, level in zip(self.frame.planes[1:], colour[1:], strict=True):
            cv2.polylines(plane, points, closed, (level,), self._thickness, shift=1)

    def label(
        self, text: str, place: complex, towards: complex, colour: Colour | None = None
    ) -> None:
        """Write beside `place`, within the frame, black on `colour` or else white on black.

        Each part of `towards` is from -1 to 1: at -1j, the words are centred above the place.
        """
        weight, margin = max(1, round(1.4 * self._font_scale)), self.text_height // 4
        width = cv2.getTextSize(text, _FONT, self._font_scale, weight)[0][0] + 2 * margin
        height, (frame_width, frame_height) = self.text_height, self.frame.size
        left = _even(place.real + (towards.real - 1) * width / 2, frame_width - width)
        top = _even(place.imag + (towards.imag - 1) * height / 2, frame_height - height)
        levels = colour or (BLACK, NEUTRAL, NEUTRAL)
        for plane, level, step in zip(self.frame.planes, levels, (1, 2, 2), strict=True):
            rows = slice(top // step, (top + height) // step)
            plane[rows, left // step : (left + width) // step] = level
        ink, baseline = (BLACK if colour else WHITE,), (left + margin, top + height - margin)
        cv2.putText(self.frame.y, text, baseline, _FONT, self._font_scale, ink, weight, cv2.LINE_AA)


def _even(position: float, most: int) -> int:
    """Where the chroma has a pixel too."""
    return int(max(min(position, most), 0)) // 2 * 2
