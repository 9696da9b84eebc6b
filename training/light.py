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
    colour,
    displaced,
    field,
    layer_of,
    mapped,
    mottle,
    over,
    patches,
    pattern,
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


def floodlight(random: Random, ground: Planes) -> Planes:
    """The gain of a lamp that lights each surface in its own way, and casts hard shadows."""
    beam = patches(
        random, between(random, 40, 130), random.normal(0.2, 0.5), between(random, 0.7, 25)
    )
    if chance(random, 0.4):  # a cone, or the light from a door
        corners = cv2.convexHull(np.int32(random.normal(SIDE / 2, between(random, 30, 90), (5, 2))))
        beam = cv2.fillConvexPoly(np.zeros((SIDE, SIDE), np.float32), corners, 1.0)
        beam = blurred(beam, between(random, 0.5, 6))
    if chance(random, 0.5):  # leaves and railings are in its way
        scale, stretch = between(random, 2.5, 25), between(random, 0.3, 4)
        blocked = np.clip((field(random, scale, stretch) - random.uniform(0, 1)) * 4, 0, 1)
        beam *= 1 - random.uniform(0.4, 1) * (pattern(random) if chance(random, 0.25) else blocked)
    if chance(random, 0.6):  # each surface faces it at its own angle
        levels = blurred(ground.mean(0), 0.7)
        beam *= np.exp(
            random.uniform(0.2, 0.9)
            * np.sin(np.log(levels + 5) * random.uniform(2, 7) + random.uniform(0, 7))
        )
    beam *= np.exp(0.5 * field(random, 50)) * mottle(random, between(random, 0.02, 0.3))
    return 1 + beam * between(random, 0.4, 7) * per_channel(random.normal((1.08, 1, 0.88), 0.07))


def glare(random: Random) -> Planes:
    """The light that a lamp in view adds: a burnt-out core in a wide halo."""
    (x, y), reach = random.uniform(0, SIDE, 2), between(random, 2, 35)
    distance = ((COLUMNS - float(x)) / between(random, 0.7, 2)) ** 2 + (ROWS - float(y)) ** 2
    halo = (1 + distance / reach**2) ** -between(random, 0.8, 2)
    return halo * between(random, 60, 700) * per_channel(random.normal((1.05, 1, 0.9), 0.06))


def vehicle_lamps(random: Random, subject: Subject, visible: Planes) -> Planes:
    """The light that a head lamp and a tail lamp add, where `visible`, and that of the beam."""
    left, top, right, bottom = subject.box
    (front, back), length = random.permutation([left + 1, right - 1]).tolist(), right - left
    row, radius = (
        top + random.uniform(0.4, 0.8) * (bottom - top),
        length * random.uniform(0.03, 0.07),
    )

    def spot(x: float, y: float, across: float, down: float, sharpness: float = 1) -> Planes:
        distance = ((COLUMNS - x) / (across + 0.5)) ** 2 + ((ROWS - y) / (down + 0.5)) ** 2
        return np.exp(-(distance**sharpness))

    head, tail = (spot(x, row, radius, radius, 3) * visible for x in (front, back))
    ahead = front + (front - back) * random.uniform(0.3, 0.8)
    beam = spot(
        ahead, bottom, length * random.uniform(0.2, 0.5), length * random.uniform(0.05, 0.15)
    )
    white = 240 * head + between(random, 10, 120) * beam * (1 - visible)
    return white * per_channel([1, 1, 0.9]) + tail * per_channel([200, 20, 15])


def windows(random: Random, ground: Planes) -> tuple[Planes, Planes]:
    """Put framed panes into `ground`. Return it, and the gain on them once they are lit."""
    size = between(random, 4, 45) * random.uniform(0.7, 1.4, 2)
    panes, frames, lit = np.zeros((3, SIDE, SIDE), np.float32)
    first, bars = random.uniform(0, SIDE - size), chance(random, 0.5) and size.min() > 12
    for index in range(random.integers(1, 4)):
        corner = np.add(first, (index * size[0] * 1.6 * (-1) ** int(first[0] > SIDE / 2), 0))
        low, high = np.int32([corner, corner + size]).tolist()
        cv2.rectangle(panes, low, high, 1.0, cv2.FILLED)
        cv2.rectangle(frames, low, high, 1.0, 1 + int(size.min() / 20))
        if bars:
            middle = (low[0] + high[0]) // 2
            cv2.line(frames, (middle, low[1]), (middle, high[1]), 1.0)
        if index == 0 or chance(random, 0.3):
            cv2.rectangle(lit, low, high, 1.0, cv2.FILLED)
    frames *= chance(random, 0.6)
    glass = per_channel(colour(random, 5, between(random, 15, 70))) * mottle(
        random, between(random, 0.01, 0.2)
    )
    ground = over(
        over(ground, layer_of(glass, panes)), layer_of(per_channel(colour(random, 8)), frames)
    )
    brightening = (
        per_channel(random.normal((1.15, 1, 0.7), 0.1)) * between(random, 90, 280) / glass.mean()
    )
    shining = blurred(lit * (1 - frames), 0.5) * np.exp(
        field(random, 12) * between(random, 0.02, 0.3)
    )
    spill = blurred(lit, 4) * random.uniform(0, 0.5)
    return ground, 1 + shining * np.maximum(brightening - 1, 0) + spill


def shade_of(random: Random, subjects: list[Subject]) -> list[Planes]:
    """The gain under the subjects' shadows: now, and a picture ago."""
    is_hard = chance(random, 0.65)
    kept = between(random, 0.09, 0.65) if is_hard else random.uniform(0.45, 0.95)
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
    if ripple and chance(random, 0.3):  # water mirrors the subject's shaded underside
        mirrored[:3] *= random.uniform(0.5, 0.9)
    fading = np.exp(
        -np.abs(ROWS - float(subject.ground_row)) / (subject.size * between(random, 0.2, 2))
    )
    return blurred(mirrored, between(random, 0.8, 2.5)) * fading * strength


def wall_reflection_of(random: Random, subject: Subject, past: Planes) -> Planes:
    """A soft, faint layer on the wall that `past` measures the distance into."""
    across, down = past[0, 1] - past[0, 0], past[1, 0] - past[0, 0]
    gap = subject.size * random.uniform(-0.1, 0.3)  # the wall's lowest part mirrors the floor
    reach = past + (past - gap) * between(random, 0.6, 1.6)
    mirrored = displaced(subject.layer, -reach * across, -reach * down) * (past > max(gap, 0))
    softness = 0.6 + subject.size * random.uniform(0.02, 0.08)
    return blurred(mirrored, softness) * random.uniform(0.15, 0.5)


def wake_of(random: Random, subject: Subject) -> Planes:
    """The gain on water that the subject has passed through."""
    behind = (COLUMNS - float(subject.middle[0])) * int(random.choice([-1, 1]))
    spread = 1 + np.abs(behind) * random.uniform(0, 0.2) + subject.size * random.uniform(0, 0.08)
    trail = np.exp(-(((ROWS - float(subject.ground_row)) / spread) ** 2)) * (behind > 0)
    waves = field(random, between(random, 1.5, 4), 8) + random.normal(0, 0.8)
    return np.exp(trail * waves * between(random, 0.1, 0.5))


def tether_of(random: Random, subject: Subject) -> list[Planes]:
    """The layer of a cable that swings from the subject: now, and a picture ago."""
    start, turn = subject.middle, random.uniform(0, 7)
    way, bow = 150 * np.array([np.cos(turn), np.sin(turn)]), random.normal(0, 20, 2)
    along, width = np.linspace(0, 1, 25)[:, None], int(random.integers(1, 3))
    shade, layers = per_channel(colour(random, 6, between(random, 20, 200))), []
    for swing in (0, random.normal(0, 1.5, 2)):
        points = np.int32(16 * (start + along * way + np.sin(np.pi * along) * (bow + swing)))
        ink = cv2.polylines(
            np.zeros((SIDE, SIDE), np.uint8), [points], False, 255, width, cv2.LINE_AA, 4
        )
        layers.append(layer_of(shade, ink / np.float32(255)))
    return layers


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
