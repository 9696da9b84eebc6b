"""The three scenes, and what a camera would see of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sample_clips import paint, scenery
from sample_clips.actors import Actor, Car, Mouse, Route, Walker
from sample_clips.paint import COLUMNS, HEIGHT, ROWS, WIDTH

SIZE = WIDTH // 2, HEIGHT // 2
FRAME_RATE = 25
FRAMES = 250
SENSOR_NOISE = 2.0  # grey levels
SHADOW_DEPTH = 0.3

_CLOTH = paint.mottle(np.random.default_rng(0), 0.06, (4, 12))
_VIGNETTE = 1 - 0.5 * ((COLUMNS - WIDTH / 2) ** 2 + (ROWS - HEIGHT / 2) ** 2) / WIDTH**2


@dataclass(frozen=True)
class Scene:
    still: np.ndarray
    trees: Sequence[scenery.Tree]
    actors: Sequence[Actor]
    light: Callable[[float], float | np.ndarray]
    """The gain at a time, for the whole picture or for each pixel."""

    def background(self, index: int) -> np.ndarray:
        """The true background of a frame, as RGB: its leaves and light, but no actor or noise."""
        time = index / FRAME_RATE
        return _to_bytes(self._exposed(self._empty(time), time))

    def frames(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each RGB frame with its true mask, in which shadows are background."""
        random = np.random.default_rng(0)
        for index in range(FRAMES):
            time = index / FRAME_RATE
            picture, cover = self._peopled(time)
            noise = random.normal(0, SENSOR_NOISE, (*SIZE[::-1], 1))
            mask = cv2.resize(cover, SIZE, interpolation=cv2.INTER_AREA) > 127
            yield _to_bytes(self._exposed(picture, time) + noise), mask * np.uint8(255)

    def _empty(self, time: float) -> np.ndarray:
        picture = self.still
        for tree in self.trees:
            picture = paint.over(picture, tree.layer(time))
        return picture

    def _peopled(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        cast, shadows = paint.clear_layer(), np.zeros((HEIGHT, WIDTH), np.uint8)
        for actor in sorted(self.actors, key=lambda actor: actor.route.place(time)[1]):
            layer = paint.clear_layer()
            actor.draw(layer, time)
            shadows |= cv2.warpAffine(layer[..., 3], actor.shadow(time), (WIDTH, HEIGHT))
            rows, columns = np.nonzero(layer[..., 3])
            x, y = actor.route.place(time).round().astype(int)
            cloth = _CLOTH[(rows - y) % HEIGHT, (columns - x) % WIDTH]  # moves with its wearer
            cast[rows, columns, :3] = _to_bytes(layer[rows, columns, :3] * cloth)
            cast[rows, columns, 3] = 255
        ground = paint.darken(self._empty(time), shadows, SHADOW_DEPTH, softness=2.5)
        return paint.over(ground, cast), cast[..., 3]

    def _exposed(self, picture: np.ndarray, time: float) -> np.ndarray:
        lit = picture * np.float32(_VIGNETTE * self.light(time))[..., None]
        return cv2.resize(cv2.GaussianBlur(lit, (0, 0), 0.8), SIZE, interpolation=cv2.INTER_AREA)


def _to_bytes(levels: np.ndarray) -> np.ndarray:
    return levels.round().clip(0, 255).astype(np.uint8)


def courtyard() -> Scene:
    """People cross under a swaying tree, and one stops for four seconds."""
    random = np.random.default_rng(1)
    stopping = Route((0, -60, 440), (3, 400, 420), (7, 400, 420), (10, 820, 450))
    return Scene(
        scenery.courtyard(random),
        [scenery.Tree(random, foot=(830, 260), crown=(826, 84), radius=130, sway=4)],
        [
            Walker(Route((0, 760, 330), (7, -120, 310)), (44, 78, 142), (58, 56, 60)),
            Walker(stopping, (184, 48, 44), (46, 58, 88), skin=(150, 104, 76)),
            Walker(Route((3, 1020, 500), (10, -40, 516)), (214, 170, 52), (70, 62, 50)),
        ],
        light=lambda time: 1 - 0.008 * time,
    )


def street() -> Scene:
    """Traffic from the first frame on, under drifting cloud."""
    random = np.random.default_rng(2)
    return Scene(
        scenery.street(random),
        [scenery.Tree(random, foot=(322, 214), crown=(318, 50), radius=100, sway=3)],
        [
            Car(Route((0, 300, 450), (2.4, 1200, 450)), (176, 40, 38)),
            Car(Route((1.5, 1160, 334), (5.5, -260, 334)), (222, 222, 216)),
            Car(Route((3.6, -260, 454), (7.2, 1200, 454)), (40, 84, 158)),
            Car(Route((6.6, 1160, 330), (10, -100, 330)), (52, 116, 84)),
            Walker(Route((0, -40, 236), (10, 1000, 232)), (92, 58, 128), (44, 46, 54)),
        ],
        light=lambda time: 0.9 + 0.14 * np.sin(COLUMNS / 420 + ROWS / 700 - 0.7 * time),
    )


def arena() -> Scene:
    """Two mice, one of which rests for three seconds. Midway, a lamp is switched off."""
    random = np.random.default_rng(3)
    runner = Route(
        (0, 220, 130), (2, 620, 120), (3.5, 750, 300), (5, 640, 420), (7, 340, 400),
        (8.5, 210, 250), (10, 380, 120),
    )  # fmt: skip
    rester = Route((0, 720, 420), (1.5, 560, 340), (3, 440, 250), (6, 440, 250), (10, 720, 230))
    lamp = 0.22 + 0.08 * COLUMNS / WIDTH
    return Scene(
        scenery.arena(random),
        [],
        [Mouse(runner, (48, 44, 44)), Mouse(rester, (92, 66, 50))],
        light=lambda time: 1 - lamp * np.clip((time - 5) / 0.12, 0, 1),
    )


SCENES = {scene.__name__: scene for scene in (courtyard, street, arena)}
