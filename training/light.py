"""What alters a picture and is no subject: light, shadows, reflections and weather."""

import cv2
import numpy as np

from training.fields import (
    COLUMNS,
    ROWS,
    SIDE,
    Planes,
    Random,
    between,
    blurred,
    chance,
    displaced,
    field,
    mapped,
    patches,
    per_channel,
    shifted,
)
from training.subjects import Subject


def drifting_light(random: Random, ground: Planes) -> Planes:
    """A gain for the light that the background model has not followed."""
    patch = field(random, between(random, 15, 90), between(random, 1, 3))
    if chance(random, 0.5):
        patch = np.clip(patch * between(random, 1, 5), -1, 1)
    strength = between(random, 0.02, 0.4) * per_channel(random.normal(1, 0.12, 3))
    tone = (ground.mean(0).clip(4) / ground.mean()) ** random.normal(0, 0.12)
    return np.exp((patch + random.normal(0, 0.5)) * strength) * tone


def lamp(random: Random) -> list[Planes]:
    """The gain in a pool of light from a lamp, a torch or headlights: now, and a picture ago."""
    (x, y), reach, stretch = (
        random.uniform(0, SIDE, 2),
        between(random, 8, 70),
        between(random, 0.7, 3),
    )
    distance = ((COLUMNS - float(x)) / stretch) ** 2 + (ROWS - float(y)) ** 2
    pool = np.exp(-((distance / reach**2) ** between(random, 0.8, 3)))
    glare = between(random, 0.3, 4) * per_channel(random.normal((1.1, 1, 0.85), 0.1))
    before = shifted(pool, *random.normal(0, 4, 2)) * chance(random, 0.8)
    power = -1 if chance(random, 0.25) else 1  # or it has gone out
    return [(1 + shape * glare) ** power for shape in (pool, before)]


def shade_of(random: Random, subjects: list[Subject]) -> list[Planes]:
    """The gain under the subjects' shadows: now, and a picture ago."""
    is_hard = chance(random, 0.65)
    kept = between(random, 0.14, 0.68) if is_hard else random.uniform(0.45, 0.95)
    skylight = 1 + np.array([-0.7, 0, 1]) * random.uniform(-0.05, 0.3) * (1 - kept)
    depth = per_channel(1 - kept * skylight)
    shades = np.zeros((2, SIDE, SIDE), np.float32)
    for subject in subjects:
        softness = (
            random.uniform(0.3, 0.8 + subject.size * 0.012) if is_hard else 1 + subject.size * 0.04
        )
        shade = blurred(subject.shadow, min(softness, 7))
        if chance(random, 0.5):  # less of the sky reaches the ground close by
            close = blurred(
                shifted(subject.layer[3], 0, subject.size * 0.04), min(1 + subject.size * 0.04, 6)
            )
            shade = shade + close * random.uniform(0.05, 0.5) * (1 - shade * (1 - kept))
        shades = np.maximum(shades, [shade, shifted(shade, *-subject.step)])
    if chance(random, 0.25):  # a shadow adds nothing where there is no sun to block
        shades *= patches(random, between(random, 8, 50), 0.8, 3)
    return [np.maximum(1 - shade * depth, 0.06) for shade in shades]


def reflection_of(random: Random, subject: Subject, strength: float, ripple: float) -> Planes:
    """A faint layer, as on a polished floor or on water."""
    mirrored = mapped(
        subject.layer, [[1, 0, 0], [0, -1, 2 * subject.ground_row]], cv2.BORDER_CONSTANT
    )
    mirrored = displaced(mirrored, field(random, 2, 6) * ripple, 0 * ROWS)
    fading = np.exp(
        -np.abs(ROWS - float(subject.ground_row)) / (subject.size * between(random, 0.2, 2))
    )
    return blurred(mirrored, between(random, 0.8, 2.5)) * fading * strength


def precipitation(random: Random) -> list[Planes]:
    """The opacity of rain or snow: now, and a picture ago."""
    is_rain = chance(random, 0.5)
    speed = between(random, 15, 60) if is_rain else between(random, 2.5, 12)
    fall = speed * np.array([random.normal(0, 0.25), 1])
    count = int(between(random, 2, 80) if is_rain else between(random, 12, 120))
    places = random.uniform(-30, SIDE + 30, (count, 2))
    steps = fall * random.uniform(0.6, 1.4, (count, 1)) + random.normal(0, 0.12 * speed, (count, 2))
    widths = random.integers(1, 3 if is_rain else random.integers(3, 7), count).tolist()
    levels = (random.uniform(0.3, 1, count) * between(random, 0.3, 0.95)).tolist()
    exposure, softness = random.uniform(0.3 * is_rain, 0.7), random.uniform(0.5, 1.1)
    veils = []
    for starts in (places, places - steps):
        veil = np.zeros((SIDE, SIDE), np.float32)
        ends = np.int32(starts + steps * exposure).tolist()
        for start, end, width, level in zip(
            np.int32(starts).tolist(), ends, widths, levels, strict=True
        ):
            cv2.line(veil, start, end, level, width)
        veils.append(blurred(veil, softness))
    return veils


def web(random: Random) -> list[Planes]:
    """The opacity of threads that tremble before the lens: now, a picture ago, and usually."""
    veil = np.zeros((SIDE, SIDE), np.float32)
    for _ in range(random.integers(1, 5)):
        middle, along = random.uniform(0, SIDE, 2), random.normal(0, 150, 2)
        ends = np.int32([middle - along, middle + along]).tolist()
        cv2.line(veil, *ends, random.uniform(0.15, 0.7), int(random.integers(1, 5)))
    veil, swing = blurred(veil, between(random, 0.6, 3)), between(random, 1, 8)
    now, before = (shifted(veil, *random.normal(0, swing, 2)) for _ in range(2))
    return [now, before, blurred(veil, swing) * chance(random, 0.6)]
