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
    shapes.person: 0.35,
    shapes.vehicle: 0.22,
    shapes.boat: 0.03,
    shapes.animal: 0.13,
    shapes.creature: 0.05,
    shapes.rodent: 0.02,
    shapes.fish: 0.01,
    shapes.bough: 0.08,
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
    box: tuple[int, int, int, int]
    """The left, top, right and bottom of its body, which leaves out a tail."""

    @property
    def middle(self) -> Planes:
        return np.reshape(self.box, (2, 2)).mean(0)


def draw_subject(
    random: Random,
    ground: Planes,
    sun: Planes,
    size: float,
    shape: Callable | None = None,
    centre: Planes | None = None,
    palette: Planes | None = None,
) -> Subject:
    """`sun` is where the shadow of a point one unit up falls, from the place below it.

    A shape, centre or palette that is not given is drawn at random.
    """
    if shape is None:
        is_bug = size < 16 and chance(random, 0.35)
        shape = shapes.creature if is_bug else random.choice(list(SHAPES), p=list(SHAPES.values()))
    if centre is None:
        centre = random.uniform(4 - 0.12 * size, SIDE - 4 + 0.12 * size, 2)
    column, row = np.clip(centre, 2, SIDE - 3).astype(int)
    behind = ground[:, row - 2 : row + 3, column - 2 : column + 3].mean((1, 2))
    palette = _palette(random, behind) if palette is None else palette
    is_flat = shape in shapes.FROM_ABOVE
    turn = random.uniform(0, 7) if is_flat else random.normal(0, 0.08)
    axes = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    canvas = np.zeros((OVERSAMPLING * SIDE, OVERSAMPLING * SIDE, 4), np.uint8)
    pen = shapes.Pen(canvas, OVERSAMPLING * centre, OVERSAMPLING * size * axes, palette)
    if shape is shapes.vehicle:
        outline, ground_row = np.zeros(canvas.shape[:2], np.uint8), centre[1] + 0.1 * size
        paint.polygon(outline, shape(pen, random, sun), (255,))
        layer, shadow = _finished(random, canvas, size), _reduced(outline) / np.float32(255)
    else:
        ground_row = centre[1] + shape(pen, random) * size
        layer = _finished(random, canvas, size)
        shadow = _cast(random, layer[3], ground_row, sun, size, is_flat)
    step = random.normal(0, between(random, 0.15, 2 + size / 12), 2) * chance(random, 0.85)
    body = canvas[..., 3] if pen.limbs is None else cv2.subtract(canvas[..., 3], pen.limbs)
    x, y, width, height = cv2.boundingRect((_reduced(body) > 80).view(np.uint8))
    if chance(random, 0.25):
        layer = sum(shifted(layer, *step * share) for share in (-0.25, 0, 0.25)) / 3
    return Subject(layer, shadow, ground_row, size, step, (x, y, x + width, y + height))


def draw_plain(random: Random, centre: Planes, radii: Planes, is_vehicle: bool = False) -> Subject:
    """An upright box or oval, with no shading and no shadow. A vehicle has panes or wheels."""
    level = random.uniform(190, 255) if chance(random, 0.3) else between(random, 10, 200)
    shade, size = colour(random, between(random, 3, 110), level), 2 * float(radii.max())
    canvas = np.zeros((OVERSAMPLING * SIDE, OVERSAMPLING * SIDE, 4), np.uint8)
    palette = np.array([shade, *(colour(random, 8, between(random, 10, 70)) for _ in range(6))])
    pen = shapes.Pen(canvas, OVERSAMPLING * centre, OVERSAMPLING * size * np.eye(2), palette)
    if is_vehicle:
        shapes.flat_vehicle(pen, random, radii / size)
    elif chance(random, 0.65):
        pen.box((0, 0), radii / size, shapes.MAIN)
    else:
        pen.oval((0, 0), radii / size, shapes.MAIN)
    layer, step = _layer(canvas), random.normal(0, between(random, 0.5, 2 + size / 6), 2)
    layer[:3] *= mottle(random, between(random, 0.001, 0.06))
    x, y, width, height = cv2.boundingRect((layer[3] > 0.3).view(np.uint8))
    box = x, y, x + width, y + height
    return Subject(layer, 0 * layer[3], y + height, size, step * chance(random, 0.7), box)


def draw_any_plain(random: Random, size: float) -> Subject:
    return draw_plain(random, random.uniform(8, SIDE - 8, 2), size * random.uniform(0.2, 0.5, 2))


class Swarm(NamedTuple):
    layers: tuple[Planes, Planes]
    """Now, and a picture ago."""
    haunt: Planes
    """The layer of where its members usually are."""
    boxes: Planes


def draw_swarm(random: Random, ground: Planes, is_faint: bool) -> Swarm:
    """Many small things that each go their own way. Faint ones are soft, as in a microscope."""
    count, radius = (
        int(between(random, 1 + 15 * is_faint, 130)),
        between(random, 0.6 + is_faint / 2, 3.2),
    )
    shade = colour(random, 15, (ground.mean() + random.uniform(45, 210)) % 255)
    if chance(random, 0.35):
        shade = colour(random, 4, random.choice([15, 245]))
    if is_faint:
        shade = ground.mean((1, 2)) * (1 + between(random, 0.12, 0.7) * random.choice([-1, -1, 1]))
    places = random.uniform(0, SIDE, (count, 2))
    steps = random.normal(0, between(random, 0.2, 1 if is_faint else 2.5), (count, 2))
    radii = radius * random.uniform(0.7, 1.3, (count, 2))
    are_round, layers = is_faint or chance(random, 0.75), []
    for centres in (places, places - steps, places + random.normal(0, 2 * radius, (count, 2))):
        canvas = np.zeros((OVERSAMPLING * SIDE, OVERSAMPLING * SIDE, 4), np.uint8)
        for centre, own in zip(OVERSAMPLING * centres, OVERSAMPLING * radii, strict=True):
            if are_round:
                paint.oval(canvas, centre, own, shade)
            else:
                paint.box(canvas, centre - own, 2 * own, shade)
        layers.append(_layer(canvas))
    if is_faint:
        depth = np.exp(0.4 * field(random, 5) - 0.4).clip(max=1)
        layers = [blurred(layer, 0.4 * radius) * depth for layer in layers]
    boxes = np.hstack([np.floor(places - radii + 0.5), np.ceil(places + radii)])
    return Swarm(
        (layers[0], layers[1]), blurred(layers[2], radius), boxes.clip(0, SIDE).astype(int)
    )


def plain_palette(random: Random, floor: Planes) -> Planes:
    """The colours of a lab animal: one all over, and a paler tail."""
    is_pale = chance(random, 0.8 if floor.mean() < 70 else 0.1)
    level = (
        floor.mean() + random.uniform(50, 180)
        if is_pale
        else floor.mean() * random.uniform(0.04, 0.65)
    )
    palette = colour(random, 4, level) * random.uniform(0.9, 1.1, (7, 1))
    palette[shapes.SKIN] += random.uniform(0, 0.7) * (floor - palette[shapes.SKIN])
    return palette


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
    if chance(random, 0.1):
        layer[:3] *= 1 + random.uniform(-0.6, 0.6) * pattern(random)
    out_of_focus = size > 60 and chance(random, 0.2)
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
