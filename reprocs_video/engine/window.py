"""Gathers the frames of a training window, and learns a place from them."""

from collections.abc import Iterable

import cv2
import numpy as np

from reprocs_video.engine.detail import flat_detail, with_detail_of
from reprocs_video.engine.grid import Grid, square
from reprocs_video.engine.place import Place
from reprocs_video.engine.samples import Samples, matched
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.training import train
from reprocs_video.engine.views import is_blank
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.settings import Settings

FULL_SIZE_BYTES = 100_000_000  # of the samples' own luma that are kept, for their detail
ENOUGH_SHARE = 0.4  # of the samples that must be of this scene, or the window is shortened
SHORTEST_WINDOW, LONGEST_WINDOW = 1.0, 1e6  # seconds
TIME_LAPSE = 60.0  # seconds: a shorter window is meant to hold few frames
TRIES = 3  # windows, each shorter than the last


class Window:
    """Samples of a scene. The first sets the view and the light."""

    def __init__(self, grid: Grid, first: Frame) -> None:
        self._grid = grid
        self.times, self._pictures = [first.time], [grid.reduce(first)]
        self._lumas, self._stride = {0: first.y}, 1

    def add(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            if frame.time <= self.times[-1] or frame.size != self._grid.size:
                continue
            picture = self._grid.reduce(frame)
            if not is_blank(picture, self._pictures[0]):
                self._keep(frame, picture)

    def _keep(self, frame: Frame, picture: Bytes) -> None:
        if self._grid.factor > 1 and len(self.times) % self._stride == 0:
            self._lumas[len(self.times)] = frame.y.copy()
        if len(self._lumas) * frame.y.size > FULL_SIZE_BYTES:
            self._stride *= 2
            self._lumas = {i: luma for i, luma in self._lumas.items() if i % self._stride == 0}
        self.times.append(frame.time)
        self._pictures.append(picture)

    def samples(self) -> Samples:
        return matched(self._pictures)

    def learn(self, samples: Samples, settings: Settings) -> Place:
        """Each part of the detail comes from the earliest sample that shows it."""
        training = train(samples, settings.rank)
        detail = flat_detail(self._grid)
        wanted = np.ones(self._grid.shape, bool)
        for index, pose, showing in zip(samples.kept, samples.poses, training.showing, strict=True):
            clear = wanted & (cv2.erode(showing.view(np.uint8), square(3)) > 0)
            if index in self._lumas and clear.any():
                widened = cv2.dilate(clear.view(np.uint8), square(3)) > 0
                detail = with_detail_of(detail, self._lumas[index], pose, widened, self._grid)
                wanted &= ~clear
        scene = Scene(training.mean, training.directions, training.noise, settings, samples.shaky)
        scene.cover = np.where(training.showing[0], 0, 255).astype(np.uint8)
        return Place(scene, detail, self._grid)


def _sampled(footage: Footage, frame: Frame, grid: Grid, seconds: float, count: int) -> Window:
    """In a time-lapse, where minutes hold a handful of frames, the window is widened."""
    window = Window(grid, frame)
    window.add(footage.preview(frame.time, seconds, count))
    if (
        footage.seekable
        and TIME_LAPSE <= seconds < LONGEST_WINDOW
        and len(window.times) < count / 4
    ):
        return _sampled(footage, frame, grid, seconds * count / len(window.times), count)
    return window


def learn_ahead(footage: Footage, frame: Frame, grid: Grid, settings: Settings) -> Place:
    """Learn the scene of `frame` from what follows it, up to where that scene ends."""
    seconds = settings.training_window
    if not footage.seekable:
        seconds = min(seconds, settings.lookahead)
    for _ in range(TRIES):
        window = _sampled(footage, frame, grid, seconds, settings.training_frames)
        samples = window.samples()
        if len(samples.kept) >= ENOUGH_SHARE * len(window.times) or seconds <= SHORTEST_WINDOW:
            break
        first_other = min(set(range(len(window.times))) - set(samples.kept))
        seconds = max(window.times[first_other] - frame.time, SHORTEST_WINDOW)
    return window.learn(samples, settings)
