"""Subjects as layers: their colours, their surfaces and the shapes of their shadows."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from sample_clips import paint
from training import shapes
from training.fields import (
    SIDE,
    Planes,
    Random,
    between,
    blurred,
    chance,
    colour,
    field,
    mapped,
    mottle,
    pattern,
    planar,
    shifted,
)

OVERSAMPLING = 2
SHAPES = {
    shapes.person: 0.38,
    shapes.vehicle: 0.23,
    shapes.animal: 0.13,
    shapes.creature: 0.08,
    shapes.bough: 0.07,
    shapes.thing: 0.11,
}


class Subject(NamedTuple):
    layer: Planes
    """Premultiplied RGB, and opacity."""
    shadow: Planes
    ground_row: float
    size: float
    step: Planes
    """How far it has moved since the last picture."""


def draw_subject(
    random: Random,
    ground: Planes,
    sun: Planes,
    size: float,
    shape: Callable | None = None,
    inset: float = -0.12,
) -> Subject:
    """`sun` is where the shadow of a point one unit up falls, from the place below it.

    The centre stays `inset` times the size from the edge of the picture.
    """
    if shape is None:
        is_bug = size < 16 and chance(random, 0.35)
        shape = shapes.creature if is_bug else random.choice(list(SHAPES), p=list(SHAPES.values()))
    centre = random.uniform(4 + inset * size, SIDE - 4 - inset * size, 2)
    column, row = np.clip(centre, 2, SIDE - 3).astype(int)
    behind = ground[:, row - 2 : row + 3, column - 2 : column + 3].mean((1, 2))
    turn = random.uniform(0, 7) if shape is shapes.creature else random.normal(0, 0.08)
    axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    canvas = np.zeros((OVERSAMPLING * SIDE, OVERSAMPLING * SIDE, 4), np.uint8)
    pen = shapes.Pen(
        canvas, OVERSAMPLING * centre, OVERSAMPLING * size * axes, _palette(random, behind)
    )
    if shape is shapes.vehicle:
        outline, ground_row = np.zeros(canvas.shape[:2], np.uint8), centre[1] + 0.1 * size
        paint.polygon(outline, shape(pen, random, sun), (255,))
        layer, shadow = _finished(random, canvas, size), _reduced(outline) / np.float32(255)
    else:
        ground_row = centre[1] + shape(pen, random) * size
        layer = _finished(random, canvas, size)
        shadow = _cast(random, layer[3], ground_row, sun, size, shape is shapes.creature)
    step = random.normal(0, between(random, 0.15, 2 + size / 12), 2) * chance(random, 0.85)
    if chance(random, 0.25):
        layer = sum(shifted(layer, *step * share) for share in (-0.25, 0, 0.25)) / 3
    return Subject(layer, shadow, ground_row, size, step)


def draw_swarm(random: Random, ground: Planes) -> tuple[Planes, Planes]:
    """Many small things that each go their own way: the layer now, and a picture ago."""
    count, radius, speed = (
        int(between(random, 1, 110)),
        between(random, 0.6, 3.2),
        between(random, 0.2, 2.5),
    )
    shade = colour(random, 15, (ground.mean() + random.uniform(45, 210)) % 255)
    if chance(random, 0.35):
        shade = colour(random, 4, random.choice([15, 245]))
    places, steps = random.uniform(0, SIDE, (count, 2)), random.normal(0, speed, (count, 2))
    radii, turns = radius * random.uniform(0.7, 1.3, (count, 2)), random.uniform(0, 3, count)
    are_round, layers = chance(random, 0.7), []
    for centres in (places, places - steps):
        canvas = np.zeros((OVERSAMPLING * SIDE, OVERSAMPLING * SIDE, 4), np.uint8)
        for centre, own, turn in zip(centres, radii, turns, strict=True):
            if are_round:
                paint.oval(canvas, OVERSAMPLING * centre, OVERSAMPLING * own, shade, turn)
            else:
                paint.box(canvas, OVERSAMPLING * centre, 1.5 * OVERSAMPLING * own, shade)
        layers.append(_layer(canvas))
    return layers[0], layers[1]


def _palette(random: Random, behind: Planes) -> Planes:
    vividness, camouflage = between(random, 4, 70), random.choice([0.12, 0.7], p=[0.85, 0.15])
    palette = np.array([colour(random, vividness) for _ in range(7)])
    if chance(random, 0.7):
        palette[shapes.SKIN] = np.multiply((1, 0.76, 0.64), random.uniform(70, 235))
    palette[shapes.BRIGHT] = colour(random, 10, random.uniform(120, 255))
    for part in (shapes.MAIN, shapes.SECOND, shapes.DARK, shapes.GLASS, shapes.ODD):
        if chance(random, camouflage):
            palette[part] = behind * random.uniform(0.55, 1.35) + random.normal(0, 5, 3)
        elif chance(random, 0.8 if part in (shapes.DARK, shapes.GLASS) else 0.33):
            palette[part] = colour(random, 10, between(random, 6, 75))
    if chance(random, 0.15):  # of one colour all over, as fur is, or a body in thermal video
        palette = palette[shapes.MAIN] * random.uniform(0.85, 1.15, (7, 1))
    return palette


def _finished(random: Random, canvas: Planes, size: float) -> Planes:
    """Give flat paint its folds, its roundness and its focus."""
    layer = _layer(canvas)
    if chance(random, 0.85):
        body = blurred(layer[3], min(0.6 + size * 0.03, 4))
        relief = (body - shifted(body, *random.normal(0, 1 + size * 0.02, 2))) * between(
            random, 0.1, 1
        )
        folds = field(random, max(2, size / between(random, 4, 20)), between(random, 0.3, 2))
        layer[:3] *= mottle(random, between(random, 0.01, 0.2))
        layer[:3] *= np.exp(relief + folds * between(random, 0.02, 0.25))
    if chance(random, 0.15):
        layer[:3] *= 1 + random.uniform(-0.6, 0.6) * pattern(random)
    out_of_focus = size > 60 and chance(random, 0.15)
    return blurred(layer, between(random, 1, 4) if out_of_focus else 0)


def _cast(
    random: Random, opacity: Planes, ground_row: float, sun: Planes, size: float, is_flat: bool
) -> Planes:
    if is_flat or chance(random, 0.15):  # on the floor just below, or on a wall behind
        return shifted(opacity, *sun * size * between(random, 0.03, 0.25))
    right, down = sun[0], np.copysign(max(abs(sun[1]), 0.1), sun[1])
    laid = [[1, -right, right * ground_row], [0, -down, (1 + down) * ground_row]]
    girth = np.ones((1 + int(size * random.uniform(0, 0.07)), 1), np.uint8)
    return cv2.dilate(mapped(opacity, laid, cv2.BORDER_CONSTANT), girth)


def _layer(canvas: Planes) -> Planes:
    layer = planar(_reduced(canvas))
    layer[3] /= 255
    return layer


def _reduced(canvas: Planes) -> Planes:
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
