"""Brushes. Pictures are RGB, painted at twice the clip's size so that edges come out smooth."""

from collections.abc import Sequence

import cv2
import numpy as np

WIDTH, HEIGHT = 960, 540
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)

Colour = tuple[float, ...]
Point = tuple[float, float]
Random = np.random.Generator

_FRACTION_BITS = 4  # OpenCV takes sub-pixel positions as fixed-point numbers


def _fixed(values: Sequence) -> list:
    return np.round(np.asarray(values) * 2**_FRACTION_BITS).astype(int).tolist()


def _opaque(colour: Colour) -> Colour:
    return (*map(float, colour), 255)


def polygon(picture: np.ndarray, corners: Sequence[Point], colour: Colour) -> None:
    cv2.fillPoly(picture, [np.int32(_fixed(corners))], _opaque(colour), shift=_FRACTION_BITS)


def box(picture: np.ndarray, corner: Point, size: Point, colour: Colour) -> None:
    (x, y), (width, height) = corner, size
    polygon(picture, [(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour)


def stroke(picture: np.ndarray, points: Sequence[Point], width: float, colour: Colour) -> None:
    path, thickness = [np.int32(_fixed(points))], max(1, round(width))
    cv2.polylines(picture, path, False, _opaque(colour), thickness, shift=_FRACTION_BITS)


def oval(picture: np.ndarray, centre: Point, radii: Point, colour: Colour, turn: float = 0) -> None:
    """`turn` is in radians, clockwise."""
    shape = _fixed(centre), _fixed(radii), np.degrees(turn)
    cv2.ellipse(picture, *shape, 0, 360, _opaque(colour), cv2.FILLED, shift=_FRACTION_BITS)


def shaded(colour: Colour, gain: float) -> Colour:
    return tuple(min(255.0, level * gain) for level in colour)


def mottle(random: Random, strength: float, sizes: Sequence[int] = (2, 6, 20, 80)) -> np.ndarray:
    """A gain around 1 with blotches of each size, shape (HEIGHT, WIDTH, 1)."""
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for size in sizes:
        coarse = random.standard_normal((HEIGHT // size + 2, WIDTH // size + 2), np.float32)
        total += cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return 1 + strength * total[..., None] / len(sizes) ** 0.5


def filled(colour: Colour) -> np.ndarray:
    return np.full((HEIGHT, WIDTH, 3), colour, np.float32)


def clear_layer() -> np.ndarray:
    """Transparent RGBA, to paint on and then lay `over` a picture."""
    return np.zeros((HEIGHT, WIDTH, 4), np.uint8)


def over(picture: np.ndarray, layer: np.ndarray) -> np.ndarray:
    return picture * (1 - layer[..., 3:] / np.float32(255)) + layer[..., :3]


def darken(picture: np.ndarray, shape: np.ndarray, depth: float, softness: float) -> np.ndarray:
    """Cast the shadow of `shape`, which is 255 inside."""
    shade = cv2.GaussianBlur(shape, (0, 0), softness)[..., None] / np.float32(255)
    return picture * (1 - depth * shade)
