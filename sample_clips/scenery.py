"""The things that belong to the background: walls, paving, a road, trees and a laboratory arena."""

from itertools import pairwise

import cv2
import numpy as np

from sample_clips import paint
from sample_clips.paint import COLUMNS, HEIGHT, ROWS, WIDTH, Colour, Point, Random


def bricks(picture: np.ndarray, random: Random, left: int, right: int, foot: int, colour: Colour):
    wall = paint.filled((176, 168, 156))
    for row, y in enumerate(range(0, foot, 11)):
        for x in range(left - 14 * (row % 2), right, 28):
            paint.box(wall, (x, y), (25, 8), paint.shaded(colour, random.normal(1, 0.09)))
    picture[:foot, left:right] = wall[:foot, left:right]
    paint.box(picture, (left, foot - 16), (right - left, 16), (138, 134, 128))


def window(picture: np.ndarray, x: int, y: int) -> None:
    paint.box(picture, (x - 5, y - 5), (74, 90), (226, 222, 212))
    paint.box(picture, (x - 10, y + 84), (84, 7), (160, 156, 148))
    for pane_x in (x, x + 34):
        for pane_y, gain in ((y, 1.3), (y + 42, 0.9)):
            paint.box(picture, (pane_x, pane_y), (30, 38), paint.shaded((66, 88, 108), gain))


def door(picture: np.ndarray, x: int, foot: int, colour: Colour) -> None:
    paint.box(picture, (x - 7, foot - 147), (84, 147), (216, 210, 198))
    paint.box(picture, (x, foot - 140), (70, 140), colour)
    for dx in (8, 39):
        for dy in (130, 64):
            paint.box(picture, (x + dx, foot - dy), (23, 54), paint.shaded(colour, 0.8))
    paint.oval(picture, (x + 63, foot - 70), (3, 3), (214, 186, 104))


def paving(picture: np.ndarray, random: Random, top: int, bottom: int, colour: Colour) -> None:
    """Slabs that shrink towards a horizon above the picture."""
    horizon = -260

    def place(slab: float, y: float) -> Point:
        return WIDTH / 2 + slab * 0.115 * (y - horizon), y

    edges = horizon + 1 / np.linspace(
        1 / (top - horizon), 1 / (bottom - horizon), (bottom - top) // 24 + 2
    )
    for row, (far, near) in enumerate(pairwise(edges)):
        for slab in np.arange(-14, 14) + row % 2 / 2:
            corners = [place(slab, far), place(slab + 1, far)]
            corners += [place(slab + 1, near), place(slab, near)]
            paint.polygon(picture, corners, paint.shaded(colour, random.normal(1, 0.04)))
            paint.stroke(picture, [corners[3], *corners[:2]], 1, paint.shaded(colour, 0.68))


def bench(picture: np.ndarray, x: int, foot: int) -> None:
    for leg in (x + 10, x + 116):
        paint.stroke(picture, [(leg, foot), (leg, foot - 58)], 4, (48, 48, 52))
    for height in (60, 49, 32, 26):
        paint.box(picture, (x, foot - height), (126, 6), (146, 106, 64))


def courtyard(random: Random) -> np.ndarray:
    picture = paint.filled((0, 0, 0))
    paving(picture, random, 230, HEIGHT, (178, 170, 156))
    bricks(picture, random, 0, WIDTH, 230, (164, 98, 76))
    for x in (60, 200, 480, 620):
        window(picture, x, 70)
    door(picture, 336, 230, (44, 88, 78))
    bench(picture, 520, 256)
    paint.oval(picture, (830, 262), (72, 14), (86, 70, 52))
    picture *= 1 - 0.3 * np.exp(-np.abs(ROWS - 230) / 12)[..., None]
    return picture * paint.mottle(random, 0.04)


def street(random: Random) -> np.ndarray:
    picture = paint.filled((112, 112, 116)) * paint.mottle(random, 0.04, (2, 3, 120))
    paving(picture, random, 190, 250, (184, 178, 168))
    paint.box(picture, (0, 250), (WIDTH, 8), (150, 148, 144))
    for x in range(-30, WIDTH, 150):
        paint.polygon(picture, [(x, 352), (x + 80, 352), (x + 78, 358), (x - 3, 358)], (226,) * 3)
    paint.box(picture, (0, 474), (WIDTH, 12), (178, 176, 170))
    paint.box(picture, (0, 486), (WIDTH, 54), (84, 116, 58))
    for x, y in random.uniform((0, 490), (WIDTH, HEIGHT + 8), (5000, 2)):
        blade = [(x, y), (x + random.normal(0, 2), y - 8)]
        paint.stroke(picture, blade, 1, paint.shaded((92, 128, 60), random.normal(1, 0.2)))
    for left, colour in ((0, (186, 158, 112)), (320, (150, 88, 72)), (640, (168, 166, 160))):
        bricks(picture, random, left, left + 320, 190, colour)
        window(picture, left + 28, 48)
        window(picture, left + 228, 48)
        door(picture, left + 125, 190, tuple(random.uniform(40, 110, 3)))
    return picture * paint.mottle(random, 0.03)


def arena(random: Random) -> np.ndarray:
    """An open-field box with wood shavings, seen from above."""
    floor = paint.filled((190, 168, 128))
    for x, y in random.uniform((100, 40), (860, 500), (14000, 2)):
        colour = paint.shaded((208, 186, 144), random.normal(1, 0.08))
        paint.oval(floor, (x, y), (random.uniform(3, 8), 2), colour, random.uniform(0, np.pi))
    walls = np.full((HEIGHT, WIDTH), 255, np.uint8)
    walls[56:484, 126:834] = 0
    picture = paint.filled((70, 76, 84))
    rim = [(84, 14), (876, 14), (876, 526), (84, 526)]
    foot = [(126, 56), (834, 56), (834, 484), (126, 484)]
    for side, gain in enumerate((0.82, 0.92, 1.0, 0.88)):
        corners = [rim[side - 1], rim[side], foot[side], foot[side - 1]]
        paint.polygon(picture, corners, paint.shaded((214, 218, 220), gain))
    paint.stroke(picture, [*rim, rim[0]], 6, (232, 234, 236))
    picture[walls == 0] = paint.darken(floor, walls, 0.5, 14)[walls == 0]
    for radius, colour in ((40, (140, 124, 98)), (35, (196, 202, 208)), (28, (116, 146, 168))):
        paint.oval(picture, (760, 120), (radius, radius), colour)
    paint.box(picture, (150, 400), (96, 62), (156, 54, 48))
    paint.box(picture, (158, 408), (80, 46), (178, 70, 60))
    return picture * paint.mottle(random, 0.015)


class Tree:
    """A trunk, and a crown whose leaves sway by up to `sway` pixels."""

    def __init__(self, random: Random, foot: Point, crown: Point, radius: float, sway: float):
        self._layer = paint.clear_layer()
        self._sway = sway * np.clip((foot[1] - ROWS) / (foot[1] - crown[1]), 0, 1) ** 2
        paint.stroke(self._layer, [foot, crown], radius / 8, (78, 62, 48))
        for bough in crown + random.normal(0, radius * 0.36, (26, 2)) * (1, 0.7):
            paint.stroke(self._layer, [(crown[0], crown[1] + radius / 2), bough], 3, (70, 56, 44))
            for offset in random.normal(0, radius * 0.13, (110, 2)):
                sunlit = random.normal(1, 0.14) - offset.sum() / radius
                colour = paint.shaded((76, 116, 52), max(sunlit, 0.4))
                paint.oval(self._layer, bough + offset, (6, 3), colour, random.uniform(0, np.pi))

    def layer(self, time: float) -> np.ndarray:
        gust = np.sin(2.3 * time + ROWS / 90) + 0.4 * np.sin(5.9 * time + COLUMNS / 31)
        flutter = 0.3 * np.sin(7.1 * time + COLUMNS / 17 + ROWS / 23)
        across, down = COLUMNS + self._sway * gust / 1.4, ROWS + self._sway * flutter
        return cv2.remap(self._layer, across, down, cv2.INTER_LINEAR)
