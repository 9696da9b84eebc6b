"""Gathers the frames of a training window, and learns a scene from them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from reprocs_video.engine.drawing.detail import flat_detail, with_detail_of
from reprocs_video.engine.executor import Executor, InThisThread
from reprocs_video.engine.grid import Grid, grown, square
from reprocs_video.engine.learning.samples import Sample, brightness, matched
from reprocs_video.engine.learning.training import Previous, train
from reprocs_video.engine.likeness import is_blank, same_view
from reprocs_video.engine.scene import Scene, new_scene
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.settings import Settings

MAX_LUMA_BYTES = 100_000_000  # of the samples' own luma that are kept, for their detail
MIN_KEPT = 0.4  # share of the samples that must be of this scene, or the window is shortened
MIN_WINDOW, MAX_WINDOW = 1.0, 1e6  # seconds
TIME_LAPSE = 60.0  # seconds: a shorter window is meant to hold few frames
EXPOSURE_SETTLING, SETTLED = 2.0, 1.08  # seconds that exposure may take to come within this ratio
BRIEF_SHARE = 0.5  # of the lookahead and the training frames, where a scene is needed soon
LATER_SHARE = 0.25  # of them, that are added from the rest of a file with known subjects


class Window:
    """Samples of a scene."""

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
        if len(self._lumas) * frame.y.size > MAX_LUMA_BYTES:
            self._stride *= 2
            self._lumas = {i: luma for i, luma in self._lumas.items() if i % self._stride == 0}
        self.times.append(frame.time)
        self._pictures.append(picture)

    def samples(self, order: Sequence[int]) -> list[Sample]:
        """The frames of these numbers, in the view and the light of the first of them."""
        samples = matched([self._pictures[number] for number in order])
        return [sample._replace(number=order[sample.number]) for sample in samples]

    def latest_first(self, interval: float = 0) -> list[int]:
        """The numbers of frames that are about `interval` seconds apart, or more."""
        numbers = [len(self.times) - 1]
        for number in reversed(range(numbers[0])):
            if self.times[numbers[-1]] - self.times[number] >= 0.75 * interval:
                numbers.append(number)
        return numbers

    def first_settled(self) -> int:
        """The first frame that is well exposed. A camera that has just woken is often not."""
        later = min(
            int(np.searchsorted(self.times, self.times[0] + EXPOSURE_SETTLING)), len(self.times) - 1
        )
        settled = self._pictures[later]
        for index, picture in enumerate(self._pictures[:later]):
            darker, brighter = sorted(map(brightness, (picture, settled)))
            is_elsewhere = 3 * darker > brighter and not same_view(settled[0], picture[0])
            if brighter < SETTLED * darker or is_elsewhere:
                return index
        return later

    def learn(
        self,
        samples: list[Sample],
        settings: Settings,
        previous: Previous | None = None,
        executor: Executor | None = None,
    ) -> Scene:
        """Train a scene. Each part of its detail comes from the first sample that shows it."""
        training = train(samples, settings, previous, executor or InThisThread())
        detail = flat_detail(self._grid)
        wanted = np.ones(self._grid.shape, bool)
        for sample, showing in zip(samples, training.showing, strict=True):
            clear = wanted & (cv2.erode(showing.view(np.uint8), square(3)) > 0)
            if sample.number in self._lumas and clear.any():
                widened = grown(clear.view(np.uint8), 1) > 0
                luma = self._lumas[sample.number]
                detail = with_detail_of(detail, luma, sample.pose, widened, self._grid)
                wanted &= ~clear
        scene = new_scene(
            self._grid, training.mean, training.directions, training.noise, detail, settings
        )
        scene.hidden[~training.showing[0]] = 255
        scene.doubtful = float(training.doubtful.mean())
        return scene


def learn_ahead(
    footage: Footage,
    frame: Frame,
    grid: Grid,
    settings: Settings,
    previous: Previous | None = None,
    executor: Executor | None = None,
) -> Scene:
    """Learn the scene of `frame` from what follows it, up to where that scene ends."""
    seconds = settings.training_window
    if not footage.seekable:
        seconds = min(seconds, settings.lookahead)
    ends_after = math.inf
    for _ in range(3):
        window = _sampled(footage, frame, grid, seconds, settings.training_frames)
        if settings.objects and footage.seekable and seconds == settings.training_window:
            # They may all lie still throughout the window, but hardly throughout the file.
            count = math.ceil(LATER_SHARE * settings.training_frames)
            window.add(footage.preview(frame.time + seconds, MAX_WINDOW, count))
        samples = window.samples(range(window.first_settled(), len(window.times)))
        others = set(range(samples[0].number, len(window.times))) - {s.number for s in samples}
        if len(samples) >= MIN_KEPT * (len(samples) + len(others)) or seconds <= MIN_WINDOW:
            break
        seconds = ends_after = max(window.times[min(others)] - frame.time, MIN_WINDOW)
    return replace(window.learn(samples, settings, previous, executor), misfit_since=ends_after)


def learn_briefly(
    footage: Footage,
    frame: Frame,
    grid: Grid,
    settings: Settings,
    previous: Previous,
    executor: Executor,
) -> Scene:
    """Learn the scene of a camera that is moving, from the few seconds that follow `frame`."""
    count = math.ceil(BRIEF_SHARE * settings.training_frames)
    window = _sampled(footage, frame, grid, BRIEF_SHARE * settings.lookahead, count)
    return window.learn(window.samples(range(len(window.times))), settings, previous, executor)


def _sampled(footage: Footage, frame: Frame, grid: Grid, seconds: float, count: int) -> Window:
    """In a time-lapse, where minutes hold a handful of frames, the window is widened."""
    window = Window(grid, frame)
    window.add(footage.preview(frame.time, seconds, count))
    if footage.seekable and TIME_LAPSE <= seconds < MAX_WINDOW and len(window.times) < count / 4:
        return _sampled(footage, frame, grid, seconds * count / len(window.times), count)
    return window
