"""Backgrounds: still ones, trees in the wind, water and sky."""

from collections.abc import Callable

import cv2
import numpy as np

from sample_clips import paint
from training.fields import (
    COLUMNS,
    ROWS,
    SIDE,
    Planes,
    Random,
    between,
    blurred,
    chance,
    colour,
    displaced,
    field,
    layer_of,
    mottle,
    over,
    patches,
    pattern,
    per_channel,
    planar,
    shifted,
)

State = Planes
"""Random fields of unit spread. Their blends are states too, so time can pass gradually."""
Motion = tuple[Callable[[], State], Callable[[State], Planes]]
"""Draws a state, and shows the scene in it."""


def draw_ground(random: Random) -> Planes:
    """Shapes on shapes, from a bare floor to a cluttered street."""
    vividness = between(random, 3, 35)
    base = colour(
        random,
        vividness,
        random.uniform(15, 235) if chance(random, 0.3) else random.uniform(70, 180),
    )
    ground = np.ones((3, SIDE, SIDE), np.float32) * per_channel(base)
    contrast, is_bare = random.uniform(0.15, 1), chance(random, 0.22)
    for depth in range(1 if is_bare else 3):
        canvas = np.zeros((SIDE, SIDE, 4), np.uint8)
        for _ in range(int(between(random, 1, 4 if is_bare else 25)) - 1):
            shade = base + contrast * (colour(random, vividness) - base)
            _scatter(random, canvas, between(random, 2, 90 / (1 + depth)), shade)
        layer = blurred(planar(canvas), random.uniform(0.3, 0.7))
        layer[3] /= 255
        if chance(random, 0.15):
            ground *= 1 + random.uniform(-0.5, 0.3) * pattern(random) * patches(random, 70, 0.3, 30)
        layer[:3] *= mottle(random, between(random, 0.005, 0.3))
        if depth == 0:
            ground *= mottle(random, between(random, 0.003, 0.05 if is_bare else 0.25))
        ground = over(ground, layer)
    if chance(random, 0.15):  # the shadows of buildings and trees
        ground *= 1 - random.uniform(0.3, 0.7) * patches(random, between(random, 5, 60), -0.5, 6)
    return ground * (1 + 0.08 * field(random, 60))


def draw_floor(random: Random) -> Planes:
    """The plain floor of an arena."""
    level = random.uniform(90, 245) if chance(random, 0.85) else random.uniform(15, 70)
    floor = per_channel(colour(random, 8, level)) * mottle(random, between(random, 0.001, 0.04))
    return floor * (1 + random.uniform(0, 0.1) * field(random, 70))


def draw_wall(random: Random, near: Planes, distance: float) -> tuple[Planes, Planes]:
    """The gain of a wall at `distance` from `near`, and each cell's distance past its foot."""
    inward = np.subtract(SIDE / 2, near) + random.normal(0, 12, 2)
    turn = np.rint(np.arctan2(*inward[::-1]) / (np.pi / 2)) * np.pi / 2 + random.normal(0, 0.12)
    past = (COLUMNS - near[0]) * np.cos(turn) + (ROWS - near[1]) * np.sin(turn)
    past = (past - distance).astype(np.float32)
    wall = 1 + (between(random, 0.25, 1.15) - 1) * np.clip(past / between(random, 1, 5), 0, 1)
    seam = 1 - random.uniform(0, 0.6) * np.exp(-((past / between(random, 0.7, 3)) ** 2))
    return wall * seam, past


def draw_sky(random: Random) -> list[Planes]:
    """The layer of a sky over roofs or hills: now, a picture ago, and in the model.

    Its clouds have drifted since it was learned, and it does not darken along with the ground.
    """
    knots = np.sort(random.uniform(0, SIDE, random.integers(2, 12)))
    heights = random.uniform(25, 150) + random.normal(0, between(random, 3, 30), len(knots))
    skyline = np.interp(COLUMNS, knots, heights) + field(random, 4) * between(random, 0.1, 5)
    opacity = np.clip(skyline - ROWS, 0, 1).astype(np.float32)
    blue = per_channel(colour(random, 5, random.uniform(130, 290)) * (0.8, 0.92, 1.1))
    white, scale = random.uniform(170, 310), between(random, 10, 60)
    cover, sharpness = random.normal(0, 0.7), between(random, 0.5, 4)
    billows, later = (
        field(random, scale, 2.5) + 0.35 * field(random, scale / 4, 2) for _ in range(2)
    )
    drifted = shifted(billows, random.normal(0, 8), 0) + random.uniform(0, 0.8) * later
    underside = 1 - random.uniform(0, 0.25) * np.clip(billows, 0, 1)
    now, learned = (
        blue + np.clip((clouds + cover) * sharpness + 0.5, 0, 1) * (white * underside - blue)
        for clouds in (drifted, billows)
    )
    misfit = np.exp(random.normal(-0.17, 0.2) + 0.1 * field(random, 70))
    return [layer_of(sky, opacity) for sky in (now, now, np.minimum(learned, 255) * misfit)]


def draw_post(random: Random, through: Planes) -> Planes:
    """The layer of a pole, a trunk or a rail, behind which subjects pass."""
    right, down = COLUMNS - float(through[0]), ROWS - float(through[1])
    along, other = (right, down) if chance(random, 0.85) else (down, right)
    across = along + random.normal(0, 0.08) * other
    opacity = np.clip(between(random, 1, 14) - np.abs(across), 0, 1)
    return layer_of(per_channel(colour(random, 12)) * mottle(random, 0.08), opacity)


def _scatter(random: Random, canvas: Planes, size: float, shade: Planes) -> None:
    place, kind = random.uniform(-10, SIDE + 10, 2), random.integers(4)
    if kind == 0:
        paint.oval(canvas, place, size * random.uniform(0.2, 1, 2), shade, random.uniform(0, 3))
    elif kind == 1:
        paint.box(canvas, place - size, size * random.uniform(0.3, 3, 2), shade)
    elif kind == 2:
        paint.stroke(
            canvas, [place, place + random.normal(0, 3 * size, 2)], between(random, 1, 4), shade
        )
    else:
        paint.polygon(canvas, place + random.normal(0, size, (4, 2)), shade)


def still(random: Random, ground: Planes) -> Motion:
    return lambda: np.zeros(1, np.float32), lambda _: ground


def trees(random: Random, ground: Planes) -> Motion:
    """Crowns that sway as a whole, while their leaves flutter and glint."""
    leaf = between(random, 1.3, 9)
    if chance(random, 0.5):
        sky = per_channel(colour(random, 8, random.uniform(170, 260)) * (0.85, 0.95, 1.05))
        ground = ground + patches(random, 70, 0.3, 20) * (sky - ground)
    crown = field(random, between(random, 15, 70)) + random.normal(0, 0.7)
    density = crown * between(random, 1, 4) + field(random, leaf) + 0.8 * field(random, 3 * leaf)
    opacity = np.clip(density * 2, 0, 1)
    for _ in range(random.integers(4)):
        twig = np.cumsum([random.uniform(0, SIDE, 2), *random.normal(0, 14, (3, 2))], 0)
        cv2.polylines(opacity, [np.int32(twig)], False, 1.0, int(random.integers(1, 3)))
    green = colour(random, 18, between(random, 25, 170)) * random.uniform((0.7, 0.9, 0.4), 1.1)
    if chance(random, 0.2):  # in autumn
        green *= np.float32([1.4, 0.85, 0.7])
    shading = np.exp((field(random, leaf) + field(random, 4 * leaf)) * between(random, 0.1, 0.5))
    layer = layer_of(per_channel(green) * shading, opacity)
    sway, flutter, glint = (
        between(random, 0.2, 8),
        between(random, 0.1, 1.5),
        between(random, 0.01, 0.2),
    )
    bough = between(random, 12, 60)

    def show(state: State) -> Planes:
        right, down = state[:2] * sway + state[2:4] * flutter
        moved = displaced(layer, right, 0.6 * down)
        moved[:3] *= np.exp(state[4] * glint)
        return over(ground, moved)

    scales = bough, bough, 2.5 * leaf, 2.5 * leaf, leaf
    return lambda: np.array([field(random, scale) for scale in scales]), show


def drapes(random: Random, ground: Planes) -> Motion:
    """A curtain, or broad leaves near the lens: large, smooth things that swing on the spot."""
    if chance(random, 0.5):
        folds = sum(
            field(random, 300, width / 300) for width in between(random, 2, 6) * np.r_[1, 3]
        )
        cloth, sideways = (
            per_channel(colour(random, 14)) * np.exp(folds * between(random, 0.04, 0.25)),
            0.1,
        )
        gaps = np.clip((field(random, 300, 0.02) + random.uniform(1, 3)) * 4, 0, 1)
        opacity = gaps * np.clip(COLUMNS - random.uniform(-80, 60), 0, 1)
    else:
        green = colour(random, 14, between(random, 50, 190)) * random.uniform((0.7, 0.9, 0.5), 1.05)
        cloth, sideways = (
            per_channel(green) * np.exp(field(random, 25) * between(random, 0.05, 0.3)),
            1,
        )
        opacity = patches(
            random, between(random, 15, 50), random.uniform(0, 1), between(random, 2, 12)
        )
    layer, swing, sheen = (
        layer_of(cloth, opacity),
        between(random, 0.7, 7),
        between(random, 0.01, 0.08),
    )

    def show(state: State) -> Planes:
        moved = displaced(layer, swing * state[0], sideways * swing * state[1])
        moved[:3] *= np.exp(state[2] * sheen)
        return over(ground, moved)

    scales = (70, 1), (70, 1), (30 / sideways, sideways / 2)
    return lambda: np.array([field(random, *scale) for scale in scales]), show


def water(random: Random, ground: Planes) -> Motion:
    """Ripples and swell, with reflections that wobble, and sparkle or foam on the crests."""
    shore = (ROWS - random.uniform(-90, 70) + random.normal(0, 0.2) * COLUMNS).clip(0, 1)
    tone = per_channel(colour(random, 12, random.uniform(40, 190)))
    ground = ground + shore * random.uniform(0.6, 1) * (tone - ground)
    ripple, stretch, height = (
        between(random, 1.2, 7),
        between(random, 1.5, 8),
        between(random, 2, 32),
    )
    swell, wobble = between(random, 0.1, 1.2), between(random, 0.2, 3)
    crest = random.choice([0, -1.5, 3]) * random.random()
    foam = between(random, 15, 90) * chance(random, 0.3)
    surf_scale = between(random, 8, 30)
    tint = per_channel(random.normal(1, 0.08, 3))

    def show(state: State) -> Planes:
        wave = state[0] + swell * state[1]
        wave = (wave + crest * np.maximum(np.sign(crest) * wave - 1.2, 0)) * height
        wave += foam * np.clip((state[2] + 0.35 * state[0] - 0.8) * 2, 0, 1)
        return displaced(ground, state[0] * shore * wobble, 0 * shore) + wave * shore * tint

    scales = ripple, 3 * ripple, surf_scale
    return lambda: np.array([field(random, scale, stretch) for scale in scales]), show
