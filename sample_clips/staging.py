"""Small drawn clips with true masks, and ways to judge the engine on them."""

import cv2
import numpy as np

from reprocs_video import Settings, separate
from reprocs_video.frame import Frame

WIDTH, HEIGHT = 160, 120
PIPED_LOOKAHEAD = 5.0  # seconds: short, so that a short clip can bring a trouble unforeseen
RED, BLUE = (205, 45, 40), (30, 60, 200)


def texture(seed=0, width=WIDTH, height=HEIGHT):
    """Blotches of several sizes, as float RGB."""
    rng = np.random.default_rng(seed)
    picture = np.full((height, width, 3), (125.0, 135.0, 110.0), np.float32)
    for side, channels, spread in ((30, 3, 14), (9, 1, 18), (3, 1, 9)):
        blotches = rng.normal(0, spread, (height // side + 2, width // side + 2, channels))
        larger = cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)
        picture += larger.reshape(height, width, channels)
    return picture


def paint(picture, x, y, colour=RED, axes=(9, 16)):
    """Return a copy with a striped oval at (x, y), and the oval's mask."""
    mask = np.zeros(picture.shape[:2], np.uint8)
    cv2.ellipse(mask, (round(x), round(y)), axes, 0, 0, 360, 1, -1)
    rows, columns = np.nonzero(mask)
    painted = picture.copy()
    painted[rows, columns] = np.outer(1 - 0.25 * ((rows - round(y)) // 4 % 2), colour)
    return painted, mask > 0


def pacing(time, width=WIDTH):
    """The x of someone who walks to and fro."""
    return 20 + abs(time * 40 % (2 * (width - 40)) - (width - 40))


def walker(ground, time):
    return paint(ground, pacing(time), 60 + 20 * np.sin(time))


class Clip:
    """Footage drawn by `draw(time) -> (picture, mask)`, which can be sampled like a file."""

    seekable = True

    def __init__(self, draw, seconds, rate=10, noise=2.0):
        self.draw, self.rate, self.noise = draw, rate, noise
        self.count = round(seconds * rate)

    def pixels(self, index):
        picture = self.draw(index / self.rate)[0]
        grain = np.random.default_rng(index).standard_normal(picture.shape[:2], np.float32)
        return np.clip(picture + self.noise * grain[..., None] + 0.5, 0, 255).astype(np.uint8)

    def frame(self, index):
        return Frame.from_array(self.pixels(index), index / self.rate)

    def __iter__(self):
        return map(self.frame, range(self.count))

    def preview(self, start, seconds, count):
        first = round(start * self.rate)
        last = min(first + int(seconds * self.rate), self.count - 1)
        return map(self.frame, np.unique(np.linspace(first, last, count).astype(int)))

    def run(self, piped=False, **settings):
        if piped:
            return separate(iter(self), Settings(lookahead=PIPED_LOOKAHEAD, **settings))
        return separate(self, Settings(**settings))

    def f_measure(self, results, since=0.0):
        hits = errors = 0
        for result in results:
            if result.time >= since:
                truth = self.draw(result.time)[1]
                hits += np.count_nonzero(result.mask & truth)
                errors += np.count_nonzero(result.mask != truth)
        return 2 * hits / (2 * hits + errors)

    def score(self, piped=False, since=0.0, **settings):
        return self.f_measure(self.run(piped, **settings), since)
