"""Learns a scene from frames as they pass, where nothing can look ahead."""

from collections.abc import Callable
from typing import Protocol

from reprocs_video.engine.carrying import legacy_of
from reprocs_video.engine.learning.window import BRIEF_SHARE, Window
from reprocs_video.engine.scene import Scene
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings

MIN_SAMPLES = 6  # that even the earliest guess should have


class Pending(Protocol):
    def done(self) -> bool: ...

    def result(self) -> Scene: ...


class Executor(Protocol):
    """The part of `concurrent.futures.Executor` that is needed."""

    def submit(self, learn: Callable[[], Scene], /) -> Pending: ...


class PassingLearner:
    """Learns once at each of `deadlines`, which are seconds from the start of `window`.

    Unless the scene `is_new`, it spares the subjects of the one that it replaces.
    """

    def __init__(
        self,
        window: Window,
        deadlines: list[float],
        is_new: bool,
        settings: Settings,
        executor: Executor | None,
    ) -> None:
        self.window, self._deadlines, self.is_new = window, deadlines, is_new
        self._settings, self._executor = settings, executor
        self._interval = deadlines[-1] / (BRIEF_SHARE * settings.training_frames)
        self._pending: Pending | None = None

    @property
    def is_done(self) -> bool:
        return not (self._deadlines or self._pending)

    def advance(self, frame: Frame, scene: Scene | None) -> Scene | None:
        """Take the next frame. Return a better scene than `scene`, whenever one is ready."""
        if self._pending is None and self._collect(frame):
            learn = self._job(frame, scene)
            if self._executor is None:
                return learn()
            self._pending = self._executor.submit(learn)
        if self._pending is None or not self._pending.done():
            return None
        finished, self._pending = self._pending, None
        return finished.result()

    def _collect(self, frame: Frame) -> bool:
        """Keep `frame` if a sample is due. Return whether it is time to learn."""
        times, deadline = self.window.times, self._deadlines[0]
        waited, interval = frame.time - times[0], min(self._interval, deadline / MIN_SAMPLES)
        if waited >= deadline or frame.time - times[-1] >= interval:
            self.window.add([frame])
        self._deadlines = [later for later in self._deadlines if later > waited]
        return waited >= deadline

    def _job(self, frame: Frame, scene: Scene | None) -> Callable[[], Scene]:
        window, previous = self.window, None
        if scene and not self.is_new:
            previous = legacy_of(scene, scene.grid.reduce(frame))
        order = window.latest_first(0 if self._deadlines else self._interval)
        return lambda: window.learn(window.samples(order), self._settings, previous)
