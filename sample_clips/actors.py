"""The things that belong to the foreground: people, cars and mice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.interpolate import PchipInterpolator

from sample_clips import paint
from sample_clips.paint import Colour, Point


class Route:
    """A smooth path through (time, x, y) stops. Between two stops at one place, it rests."""

    def __init__(self, *stops: tuple[float, float, float]):
        table = np.array(stops, float)
        self._span = table[0, 0], table[-1, 0]
        self._curve = PchipInterpolator(table[:, 0], table[:, 1:])

    def place(self, time: float) -> np.ndarray:
        return self._curve(np.clip(time, *self._span))

    def speed(self, time: float) -> float:
        return float(np.hypot(*(self.place(time + 0.05) - self.place(time - 0.05))) / 0.1)

    def heading(self, time: float) -> float:
        """The direction of the last 25 pixels travelled, which holds through a rest."""
        steps = self.place(time) - self.place(np.arange(time, self._span[0] - 0.1, -0.02))
        far = steps[np.hypot(*steps.T) > 25]
        right, down = far[0] if len(far) else self._curve(self._span[0] + 0.1, nu=1)
        return float(np.arctan2(down, right))


class Actor(Protocol):
    @property
    def route(self) -> Route: ...

    def draw(self, layer: np.ndarray, time: float) -> None: ...

    def shadow(self, time: float) -> np.ndarray:
        """The 2 x 3 map from the actor's outline to its shadow."""


def _laid_on_ground(ground: float, length: float) -> np.ndarray:
    """The sun stands behind the scene and to its left."""
    lean, drop = 0.55 * length, 0.22 * length
    return np.array([[1, -lean, lean * ground], [0, -drop, (1 + drop) * ground]])


@dataclass(frozen=True)
class Walker:
    route: Route
    coat: Colour
    trousers: Colour
    skin: Colour = (206, 156, 126)

    def draw(self, layer: np.ndarray, time: float) -> None:
        x, ground = self.route.place(time)
        unit = (ground + 260) / 400  # pixels for a hundredth of the body: farther is smaller
        facing = np.sign(np.cos(self.route.heading(time)))
        effort = min(1.0, self.route.speed(time) / 90)
        phase = facing * x / (12 * unit)

        def at(*points: Point) -> list[Point]:
            return [(x + facing * unit * ahead, ground - unit * up) for ahead, up in points]

        def limbs(side: int, gain: float) -> None:
            swing = side * effort * np.sin(phase)
            lift = effort * max(0.0, side * np.cos(phase))
            ankle = (17 * swing - 4 * lift + side, 4 + 5 * lift)
            leg = at((0, 50), (10 * swing + 6 * lift + side, 27), ankle)
            paint.stroke(layer, leg, 8.5 * unit, paint.shaded(self.trousers, gain))
            shoe = at((ankle[0] - 1, ankle[1] - 2), (ankle[0] + 6, ankle[1] - 2))
            paint.stroke(layer, shoe, 4.5 * unit, (36, 32, 30))
            if side > 0:
                body = at((-7, 79), (-3, 84), (4, 84), (8, 76), (8, 45), (-9, 45))
                paint.polygon(layer, body, self.coat)
            arm = at((0, 79), (-8 * swing - 1, 64), (-13 * swing + 3, 52))
            paint.oval(layer, *at((-14 * swing + 4, 48)), (2.5 * unit, 3 * unit), self.skin)
            paint.stroke(layer, arm, 6 * unit, paint.shaded(self.coat, 0.8 * gain))

        paint.stroke(layer, at((0, 82), (1, 90)), 5 * unit, paint.shaded(self.skin, 0.85))
        limbs(-1, 0.75)
        limbs(1, 1.0)
        paint.oval(layer, *at((0.5, 94)), (6.4 * unit, 6.6 * unit), (54, 40, 32))
        paint.oval(layer, *at((2.6, 91.5)), (4.8 * unit, 5.6 * unit), self.skin)

    def shadow(self, time: float) -> np.ndarray:
        return _laid_on_ground(self.route.place(time)[1], length=1)


@dataclass(frozen=True)
class Car:
    route: Route
    colour: Colour

    def draw(self, layer: np.ndarray, time: float) -> None:
        x, ground = self.route.place(time)
        unit = (ground + 260) / 225  # pixels for a hundredth of the car's length
        facing = np.sign(np.cos(self.route.heading(time)))

        def at(*points: Point) -> list[Point]:
            return [(x + facing * unit * ahead, ground - unit * up) for ahead, up in points]

        def panel(corners: Sequence[Point], colour: Colour) -> None:
            paint.polygon(layer, at(*corners), colour)

        roof = [(-44, 23), (-32, 35), (-10, 37), (10, 35), (25, 24), (45, 20)]
        panel([(-49, 6), (-50, 20), *roof, (50, 15), (50, 6)], self.colour)
        panel([(-49, 6), (-49, 11), (50, 11), (50, 6)], paint.shaded(self.colour, 0.7))
        paint.stroke(layer, at((-47, 20), (40, 19)), unit, paint.shaded(self.colour, 1.25))
        panel([(-38, 24), (-30, 33), (-11, 34), (-11, 24)], (44, 60, 74))
        panel([(-8, 24), (-8, 34), (8, 33), (20, 24)], (54, 74, 90))
        paint.stroke(layer, at((-9.5, 23), (-9.5, 8)), 1, paint.shaded(self.colour, 0.5))
        panel([(43, 19), (49, 16), (49, 14), (43, 15)], (244, 238, 206))
        panel([(-50, 20), (-45, 20), (-45, 16), (-50, 16)], (190, 36, 30))
        for hub in at((-30, 8), (31, 8)):
            paint.oval(layer, hub, (8.5 * unit, 8.5 * unit), (28, 28, 30))
            paint.oval(layer, hub, (5 * unit, 5 * unit), (176, 178, 184))
            paint.oval(layer, hub, (4.5 * unit, unit), (84, 84, 90), turn=x / (8.5 * unit))

    def shadow(self, time: float) -> np.ndarray:
        return _laid_on_ground(self.route.place(time)[1] - 8, length=1.1)


@dataclass(frozen=True)
class Mouse:
    route: Route
    fur: Colour

    def draw(self, layer: np.ndarray, time: float) -> None:
        centre, turn = self.route.place(time), self.route.heading(time)
        forward = np.array([np.cos(turn), np.sin(turn)])

        def at(ahead: float, aside: float) -> Point:
            return tuple(centre + ahead * forward + aside * forward[::-1] * (-1, 1))

        skin, wag = (168, 116, 112), centre.sum() / 30
        tail = [at(-38 - back, back / 7 * np.sin(wag + back / 22)) for back in range(0, 64, 6)]
        paint.stroke(layer, tail, 4, skin)
        paint.oval(layer, at(-8, 0), (36, 23), self.fur, turn)
        paint.oval(layer, at(26, 0), (26, 14), self.fur, turn)
        for step in range(1, 5):
            radii = (36 - 5 * step, 23 - 4.5 * step)
            paint.oval(layer, at(-6, 0), radii, paint.shaded(self.fur, 1 + 0.09 * step), turn)
        for side in (-1, 1):
            paint.oval(layer, at(26, 14 * side), (6, 8), paint.shaded(skin, 0.8), turn)
            paint.oval(layer, at(40, 6 * side), (2, 2), (12, 10, 10))
        paint.oval(layer, at(51, 0), (3, 3), skin)

    def shadow(self, time: float) -> np.ndarray:
        return np.array([[1.0, 0, 7], [0, 1, 9]])
