"""Measure on flat ground that the camera sees at a slant. Points are x + iy."""

import cmath
import re

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.scale import parse_length

_NUMBER = r"(\d[\d.,]*)\s*"
_SIDES = re.compile(
    rf"[^\d]*(?<![.,]){_NUMBER}([^\W\d_]*?)\s*(?:[x×*]|by)\s*{_NUMBER}([^\W\d_]+)[\s.)\]]*", re.I
)
_MIN_W = 0.1  # the homography's divisor, which is 1 at the far corner and 0 at the horizon
_OVERHEAD = 0.85  # the least foreshortening, as a cosine, of a view that counts as from above


class Ground:
    """A `Scale` that varies over the picture, from a rectangle of known size on the ground.

    `corners` is (4, 2), in pixels, and `label` is like `ground 7m x 30m`. A fault in either is a
    `ValueError`.
    """

    def __init__(self, corners: NDArray[np.float32], label: str) -> None:
        first, second, self.unit = _parse_sides(label)
        sides = np.roll(corners, -1, axis=0) - corners
        turns = sides[:, 0] * np.roll(sides[:, 1], -1) - sides[:, 1] * np.roll(sides[:, 0], -1)
        if len(corners) != 4 or abs(np.sign(turns).sum()) != 4:
            raise ValueError("the ground needs the four corners of a rectangle, in order around it")
        on_ground = np.array([(0, 0), (first, 0), (first, second), (0, second)], np.float32)
        homography = np.asarray(cv2.getPerspectiveTransform(corners, on_ground), np.float64)
        homography /= min(corners @ homography[2, :2] + homography[2, 2], key=abs)
        self._xy_row: list[complex] = (homography[0] + 1j * homography[1]).tolist()
        self._w_row: list[float] = homography[2].tolist()
        _, self.per_pixel, foreshortened = self._project(complex(*corners.mean(0)))
        self._is_overhead = self.per_pixel / foreshortened >= _OVERHEAD

    def locate(self, centre: complex, foot: complex) -> tuple[complex, float]:
        """Return where a subject touches the ground, and the length of one of its pixels.

        The position is NaN near and above the horizon.
        """
        return self._project(centre if self._is_overhead else foot)[:2]

    def _project(self, place: complex) -> tuple[complex, float, float]:
        """Return the position on the ground, and the shortest and longest side of a pixel there."""
        (a, b, c), (d, e, f) = self._xy_row, self._w_row
        w = d * place.real + e * place.imag + f
        divisor = max(w, _MIN_W)
        position = (a * place.real + b * place.imag + c) / divisor
        across, down = (a - position * d) / divisor, (b - position * e) / divisor
        # The singular values of the Jacobian are the sum and the difference of these two.
        turning, mirroring = abs(across - 1j * down) / 2, abs(across + 1j * down) / 2
        known = position if w >= _MIN_W else complex(cmath.nan)
        return known, abs(turning - mirroring), turning + mirroring


def _parse_sides(label: str) -> tuple[float, float, str]:
    if match := _SIDES.fullmatch(label):
        first, unit = parse_length(match[1] + (match[2] or match[4]))
        second, other_unit = parse_length(match[3] + match[4])
        if unit == other_unit:
            return first, second, unit
    raise ValueError("the ground needs two lengths in one unit, like 7m x 30m")
