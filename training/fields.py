"""Random numbers, textures and small operations on planes.

A picture here is float RGB of shape (3, SIDE, SIDE).
"""

import cv2
import numpy as np

SIDE = 112
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)

Random = np.random.Generator
Planes = np.ndarray


def chance(random: Random, probability: float) -> bool:
    return bool(random.random() < probability)


def between(random: Random, low: float, high: float) -> float:
    """Uniform on a logarithmic scale."""
    return float(low * (high / low) ** random.random())


def field(random: Random, scale: float, stretch: float = 1.0) -> Planes:
    """Smooth noise of about unit spread, whose blotches are `stretch` times as wide as tall."""
    shape = (int(min(SIDE, 2 + SIDE / size)) for size in (scale, scale * stretch))
    coarse = random.standard_normal(tuple(shape), np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def patches(random: Random, scale: float, cover: float, sharpness: float) -> Planes:
    """An opacity. A `cover` of 0 hides half of the picture, and 1 about five sixths."""
    return np.clip((field(random, scale) + cover) * sharpness + 0.5, 0, 1)


def mottle(random: Random, strength: float) -> Planes:
    """A gain around 1, with blotches of several sizes."""
    stretch = float(random.choice([1, 1, 1, 3, 0.4]))
    grain = sum(field(random, size, stretch) * random.random() ** 2 for size in (1.4, 3, 7, 18))
    return np.exp(grain * strength)


def pattern(random: Random) -> Planes:
    """Stripes or checks from 0 to 1, as on tiles, fences and shirts."""
    turn = random.normal(0, 0.1) if chance(random, 0.6) else random.uniform(0, np.pi)
    pace, edge = 2 * np.pi / between(random, 3, 30), random.uniform(0, 0.9)
    turns = [turn, turn + np.pi / 2][random.integers(2) :][: random.integers(1, 3)]
    waves = [
        np.sin(float(pace * np.cos(t)) * COLUMNS + float(pace * np.sin(t)) * ROWS) for t in turns
    ]
    return np.clip((np.max(waves, 0) - edge) * 4, 0, 1)


def colour(random: Random, vividness: float, level: float | None = None) -> Planes:
    level = random.uniform(8, 250) if level is None else level
    tint = random.normal(0, vividness, 3) * min(1, (level + 15) / 110)
    return np.clip(level + tint, 2, 270).astype(np.float32)


def per_channel(values: Planes) -> Planes:
    return np.asarray(values, np.float32)[:, None, None]


def planar(picture: Planes) -> Planes:
    return np.array(cv2.split(picture), np.float32)


def blurred(planes: Planes, sigma: float) -> Planes:
    if sigma < 0.3:
        return planes
    if planes.ndim == 3:
        return np.array([blurred(plane, sigma) for plane in planes])
    return cv2.GaussianBlur(planes, (2 * int(2.5 * sigma + 1) + 1,) * 2, sigma)


def mapped(planes: Planes, matrix: object, border: int = cv2.BORDER_REPLICATE) -> Planes:
    if planes.ndim == 3:
        return np.array([mapped(plane, matrix, border) for plane in planes])
    return cv2.warpAffine(planes, np.float32(matrix), (SIDE, SIDE), borderMode=border)


def shifted(planes: Planes, right: float, down: float) -> Planes:
    return mapped(planes, [[1, 0, right], [0, 1, down]]) if right or down else planes


def displaced(planes: Planes, right: Planes, down: Planes) -> Planes:
    x, y = COLUMNS + right, ROWS + down
    return np.array(
        [cv2.remap(p, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT) for p in planes]
    )


def over(picture: Planes, layer: Planes) -> Planes:
    """Lay four planes of premultiplied RGB and opacity on a picture."""
    return picture * (1 - layer[3]) + layer[:3]


def layer_of(paint: Planes, opacity: Planes) -> Planes:
    return np.concatenate([paint * opacity, opacity[None]])
