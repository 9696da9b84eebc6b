"""The outlines and parts of subjects. None needs to be lifelike, so long as they are varied."""

from dataclasses import dataclass

import cv2
import numpy as np

from sample_clips import paint
from training.fields import Planes, Random, between, chance


@dataclass
class Pen:
    """Draws on RGBA in units of the subject's size, from its centre."""

    canvas: Planes
    centre: Planes
    axes: Planes
    """(2, 2): the canvas's pixels for a step of one unit across, and down."""
    palette: Planes
    """(7, 3): two main colours, skin, two darks, an odd one and a bright one."""
    limbs: Planes | None = None
    """The opacity of the tail and legs, if they are to stay outside the subject's box."""

    def end_limbs(self) -> None:
        """All that was drawn so far is tail and legs, and what follows is the body."""
        self.limbs = self.canvas[..., 3].copy()

    @property
    def unit(self) -> float:
        return float(np.hypot(*self.axes[0]))

    def at(self, points: object) -> Planes:
        return self.centre + np.asarray(points) @ self.axes

    def stroke(self, points: object, width: float, part: int, gain: float = 1) -> None:
        paint.stroke(self.canvas, self.at(points), width * self.unit, self.palette[part] * gain)

    def polygon(self, points: object, part: int, gain: float = 1) -> None:
        paint.polygon(self.canvas, self.at(points), self.palette[part] * gain)

    def box(self, centre: object, radii: object, part: int) -> None:
        self.polygon(np.multiply(radii, [(-1, -1), (1, -1), (1, 1), (-1, 1)]) + centre, part)

    def oval(self, centre: object, radii: object, part: int, turn: float = 0) -> None:
        turn += np.arctan2(self.axes[0, 1], self.axes[0, 0])
        radii = np.multiply(radii, self.unit)
        paint.oval(self.canvas, self.at(centre), radii, self.palette[part], turn)


MAIN, SECOND, SKIN, DARK, GLASS, ODD, BRIGHT = range(7)


def person(pen: Pen, random: Random) -> float:
    """Like every shape, returns how far below its centre it stands."""
    girth, stride = random.uniform(0.75, 1.4), abs(random.normal(0, 0.07))
    trousers = MAIN if chance(random, 0.25) else SECOND
    for side in (-1, 1):
        knee = (side * (0.04 + stride / 2) + random.normal(0, 0.025), 0.24)
        foot = (side * (0.04 + stride) + random.normal(0, 0.03), 0.47 - 0.05 * random.random() ** 3)
        pen.stroke([knee, foot], 0.06 * girth, SKIN if chance(random, 0.12) else trousers)
        pen.stroke([(side * 0.04, 0), knee], 0.09 * girth, trousers, random.uniform(0.75, 1))
        pen.stroke([foot, (foot[0] + 0.04, foot[1] + 0.01)], 0.045, random.choice([DARK, BRIGHT]))
    wide, hem = 0.1 * girth, random.uniform(0, 0.25) if chance(random, 0.2) else 0.02
    pen.stroke([(0, -0.4), (0, -0.3)], 0.055, SKIN, 0.8)
    trunk = [(-0.04, -0.35), (0.04, -0.35), (wide, -0.3), (wide, hem), (-wide, hem), (-wide, -0.3)]
    pen.polygon(trunk, MAIN)
    if chance(random, 0.4):
        pen.oval(random.normal((0, -0.2), 0.02), random.uniform(0.01, 0.08, 2), ODD)
    for side in (-1, 1):
        elbow = random.normal((side * (wide + 0.03), -0.15), 0.03)
        hand = elbow + random.normal((0, 0.11), 0.07)
        pen.stroke([elbow, hand], 0.045 * girth, random.choice([MAIN, SKIN]), 0.9)
        pen.stroke([(side * wide, -0.29), elbow], 0.06 * girth, MAIN, random.uniform(0.7, 1.1))
        pen.oval(hand, (0.022, 0.028), SKIN)
    pen.oval((0, -0.44), (0.06, 0.068), GLASS)
    if chance(random, 0.7):
        pen.oval((random.normal(0, 0.015), -0.415), (0.046, 0.055), SKIN)
    if chance(random, 0.35):
        pen.oval(random.uniform((-0.2, -0.2), (0.2, 0.25)), random.uniform(0.04, 0.11, 2), ODD)
    return 0.49


def animal(pen: Pen, random: Random) -> float:
    """A beast or a bird, from the side."""
    length, depth, height = random.uniform((0.2, 0.1, 0.18), (0.4, 0.2, 0.45))
    hips = random.choice([-0.7, 0.7], 4) if chance(random, 0.65) else random.normal(0, 0.15, 2)
    thickness = between(random, 0.015, 0.08)
    for x in hips * length:
        knee = x + random.normal(0, 0.04)
        leg = [(x, 0), (knee, height * 0.6), (knee + random.normal(0, 0.05), height)]
        pen.stroke(leg, thickness, MAIN, random.uniform(0.6, 1))
    head = (length + random.uniform(0, 0.15), random.uniform(-0.35, 0.15))
    pen.stroke([(-length, 0), random.normal((-length - 0.15, 0), 0.08)], thickness, SECOND)
    pen.stroke([(length * 0.7, 0), head], random.uniform(0.04, 0.15), MAIN)
    pen.oval((0, 0), (length, depth), MAIN, random.normal(0, 0.2))
    pen.oval(head, random.uniform(0.04, 0.12, 2), random.choice([MAIN, SECOND]), random.normal())
    for _ in range(random.integers(3)):
        pen.oval(random.normal(0, 0.07, 2), random.uniform(0.03, 0.15, 2), random.integers(7))
    return height


def creature(pen: Pen, random: Random) -> float:
    """A fly, a beetle or a spider, from above."""
    for _ in range(random.choice([0, 1, 6, 8])):
        knee = random.normal(0, 0.22, 2)
        leg = [(0, 0), knee, knee * 1.5 + random.normal(0, 0.1, 2)]
        pen.stroke(leg, between(random, 0.01, 0.04), random.choice([MAIN, SKIN]))
    pen.end_limbs()
    bulk = between(random, 0.4, 1)
    for part in range(random.integers(1, 4)):
        radii = random.uniform((0.25, 0.1), (0.45, 0.3)) * bulk / (1 + part / 2)
        centre = random.normal(0, (0.25 * bulk, 0.05)) * bool(part)
        pen.oval(centre, radii, SECOND if chance(random, 0.3) else MAIN, random.normal(0, 0.3))
    return 0.15


def rodent(pen: Pen, random: Random) -> float:
    """From above: stretched out, bent or hunched."""
    length, girth, bend = *random.uniform((0.2, 0.16), (0.38, 0.24)), random.normal(0, 0.4)
    turns = np.pi + np.cumsum(random.normal(random.normal(0, 0.15), 0.15, 6))
    steps = np.column_stack([np.cos(turns), np.sin(turns)]) * random.uniform(0.08, 0.24)
    tail, width = np.cumsum([(-0.8 * length, 0), *steps], 0), between(random, 0.025, 0.08)
    part = random.choice([MAIN, SKIN, SKIN])
    for index in range(len(steps)):
        pen.stroke(tail[index : index + 2], width * (1 - index / 9), part)
    pen.end_limbs()
    head = np.array([0.7 * length + 0.18 * np.cos(bend), 0.25 * np.sin(bend)])
    pen.oval((0, 0), (length, girth), MAIN)
    pen.oval(head / 2, (0.8 * length, 0.8 * girth), MAIN, bend / 2)
    pen.oval(head, (0.17, 0.1), SECOND if chance(random, 0.15) else MAIN, bend)
    for side in (-1, 1):
        pen.oval(np.add(head, (-0.04, side * 0.1)), (0.04, 0.04), random.choice([MAIN, SKIN]))
    return 0.15


def fish(pen: Pen, random: Random) -> float:
    """From above: a blunt head, and a body that tapers as it bends."""
    turns = np.pi + np.cumsum(random.normal(random.normal(0, 0.15), 0.12, 8))
    spine = np.cumsum([(0.45, 0), *np.column_stack([np.cos(turns), np.sin(turns)]) * 0.12], 0)
    width = between(random, 0.1, 0.3)
    for index in reversed(range(len(turns))):
        part = SKIN if index > 5 else MAIN
        pen.stroke(spine[index : index + 2], width * (1 - index / 9), part)
    return 0.15


def ant(pen: Pen, random: Random) -> float:
    """From above: three segments, six legs and two feelers."""
    thickness = between(random, 0.01, 0.035)
    for side in (-1, 1):
        for hip, reach in ((-0.05, -0.4), (0.03, 0), (0.1, 0.3), (0.4, 0.3)):
            foot = np.array([hip + reach, side * 0.35]) + random.normal(0, 0.07, 2)
            knee = np.add(foot, (hip, 0)) / 2 + random.normal(0, 0.05, 2)
            pen.stroke([(hip, 0), knee, foot], thickness, random.choice([MAIN, SKIN]))
    pen.end_limbs()
    girth = random.uniform(0.09, 0.16)
    pen.oval((0.03, 0), (0.22, 0.65 * girth), MAIN)
    pen.oval((-0.3, random.normal(0, 0.04)), (0.2, girth), random.choice([MAIN, SECOND]))
    pen.oval((0.33, random.normal(0, 0.04)), (0.13, 0.9 * girth), MAIN)
    return 0.15


FROM_ABOVE = creature, rodent, fish, ant


def bough(pen: Pen, random: Random) -> float:
    """Leaves that are carried through the view."""
    leaf = between(random, 0.05, 0.3)
    for _ in range(int(1.5 / leaf**1.3)):
        part = random.choice([MAIN, MAIN, SECOND, DARK])
        pen.oval(random.normal(0, 0.25, 2), (leaf, leaf / 2), part, random.uniform(0, np.pi))
    return 0.5


def thing(pen: Pen, random: Random) -> float:
    """A bag, a box or a ball."""
    radii = random.uniform(0.15, 0.5, 2)
    if chance(random, 0.35):
        pen.oval((0, 0), radii, MAIN)
    elif chance(random, 0.6):
        pen.box((0, 0), radii, MAIN)
    else:
        pen.polygon(cv2.convexHull(np.float32(random.normal(0, radii, (7, 2))))[:, 0], MAIN)
    for _ in range(random.choice([0, 0, 1, 3, 8])):
        pen.stroke(
            random.normal(0, radii / 2, (2, 2)), between(random, 0.01, 0.15), random.integers(7)
        )
    return radii[1]


def boat(pen: Pen, random: Random) -> float:
    """A long hull from the side, and those who sit in it."""
    depth, height = random.uniform((0.04, 0.08), (0.12, 0.24))
    for x in random.uniform(-0.4, 0.4, random.integers(5)):
        neck = (x + random.normal(0, 0.02), -height * random.uniform(0.5, 1))
        pen.stroke([(x, 0), neck], 0.35 * height, random.integers(7))
        pen.oval((neck[0], neck[1] - 0.25 * height), (0.13 * height, 0.15 * height), SKIN)
    pen.polygon([(-0.5, -0.02), (0, 0), (0.5, -0.02), (0.44, depth), (-0.44, depth)], MAIN)
    return depth


def flat_vehicle(pen: Pen, random: Random, radii: Planes) -> None:
    """A vehicle without perspective: from above with its panes, or from the side on its wheels."""
    if radii[1] > radii[0] or chance(random, 0.5):
        pen.box((0, 0), radii, MAIN)
        along = np.eye(2)[radii.argmax()]
        for side in (-1, 1):
            pane = np.where(along, random.uniform(0.06, 0.2), random.uniform(0.6, 0.95))
            pen.box(side * along * radii * random.uniform(0.25, 0.65), pane * radii, GLASS)
        return
    pen.box(radii * (0, 0.2), radii * (1, 0.5), MAIN)
    cabin = radii * (random.uniform(0.35, 0.7), 0.4)
    pen.box(radii * (random.uniform(-0.3, 0.3), -0.6), cabin, random.choice([MAIN, GLASS]))
    for side in (-1, 1):
        pen.oval(radii * (0.6 * side, 0.65), [0.35 * radii[1]] * 2, DARK)


def vehicle(pen: Pen, random: Random, sun: Planes) -> Planes:
    """Two boxes on wheels, seen from any side. Returns the corners of its shadow on the canvas."""
    yaw = random.choice([0, np.pi / 2, random.uniform(0, np.pi)]) + random.normal(0, 0.2)
    pitch, wide, belt = random.uniform((0.05, 0.18, 0.16), (1.0, 0.25, 0.22))
    along, across = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    view = np.array(
        [[*along * (1, np.sin(pitch))], [*across * (1, np.sin(pitch))], [0, -np.cos(pitch)]]
    )

    has_dark_skirt = chance(random, 0.45)

    def ring(back: float, front: float, half: float, up: float) -> Planes:
        return np.array(
            [(back, -half, up), (front, -half, up), (front, half, up), (back, half, up)]
        )

    def box(low: Planes, high: Planes, is_cabin: bool, part: int = MAIN) -> None:
        faces = [np.array([low[i - 1], low[i], high[i], high[i - 1]]) for i in range(4)]
        for face in sorted(faces, key=lambda face: (face.mean(0) @ view)[1]):
            pen.polygon(face @ view, part, random.uniform(0.45 if part == MAIN else 0.7, 1))
            middle = face.mean(0)
            if is_cabin:
                pen.polygon(
                    (middle + 0.82 * (face - middle)) @ view, GLASS, random.uniform(0.6, 1.3)
                )
            if is_cabin or part != MAIN:
                continue
            if has_dark_skirt:  # which is easily taken for the shadow below it
                pen.polygon(np.vstack([face[:2], (face[1::-1] + face[2:]) / 2]) @ view, DARK)
            if np.ptp(face[:, 0]) == 0:
                pen.polygon((middle + 0.5 * (face - middle)) @ view, DARK)
                for corner in face[2:]:
                    pen.oval((middle + 0.7 * (corner - middle)) @ view, (0.035, 0.02), BRIGHT)
        pen.polygon(high @ view, part, random.uniform(0.85, 1.1))

    back, front = random.uniform((-0.5, 0.15), (-0.25, 0.4))
    sill, waist = ring(-0.5, 0.5, wide, 0.06), ring(-0.5, 0.5, wide, belt)
    roof = ring(back + 0.08, front - 0.12, 0.8 * wide, belt + between(random, 0.09, 0.28))
    hubs = sorted(ring(-0.3, 0.3, wide, 0.07) @ view, key=lambda hub: hub[1])
    tyre = (0.025 + 0.05 * abs(along[0]), 0.075)
    for hub in hubs:
        pen.oval(hub, tyre, DARK)
    box(sill, waist, is_cabin=False)
    box(ring(back, front, wide, belt), roof, is_cabin=True)
    for hub in hubs[2:] if abs(along[0]) > 0.7 else []:
        pen.oval(hub, tyre, DARK)
        pen.oval(hub, np.multiply(tyre, 0.5), ODD)
    if chance(random, 0.25):  # a lorry, whose pale, plain side is easily taken for light
        roof = ring(-0.5, front - 0.1, wide, random.uniform(0.35, 0.6))
        box(ring(-0.5, front - 0.1, wide, belt), roof, is_cabin=False, part=BRIGHT)
        for _ in range(random.choice([0, 2, 6])):
            mark = random.normal((-0.1, 0, 0.75 * roof[0, 2]), (0.08, 0.05, 0.04), (3, 3))
            pen.stroke(mark @ view, between(random, 0.004, 0.03), ODD)
    corners = np.vstack([sill, waist, roof])
    fallen = corners[:, :2] @ view[:2] + corners[:, 2:] * sun
    return cv2.convexHull(np.float32(pen.at(fallen)))[:, 0]
