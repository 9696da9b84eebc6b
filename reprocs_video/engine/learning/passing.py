"""Learns a scene from frames as they pass, where nothing can look ahead."""

from collections.abc import Callable

from reprocs_video.engine.carrying import as_previous
from reprocs_video.engine.executor import Executor, Future
from reprocs_video.engine.learning.window import BRIEF_SHARE, Window
from reprocs_video.engine.scene import Scene
from reprocs_video.frame import Frame
from reprocs_video.settings import Settings

ROUGH_GUESSES = (0.3, 1.2)  # seconds after which a new scene is learned from what there is
MIN_SAMPLES = 6  # that even the earliest guess should have


class PassingLearner:
    """Learns from the frames that are added to `window`, over a part of the lookahead.

    If it `is_urgent`, since there is no scene yet, it makes rough guesses on the way. Unless the
    scene `is_new`, it spares the subjects of the one that it replaces.
    """

    def __init__(
        self, window: Window, is_urgent: bool, is_new: bool, settings: Settings, executor: Executor
    ) -> None:
        self.window, self.is_new = window, is_new
        self._settings, self._executor = settings, executor
        length = min(BRIEF_SHARE * settings.lookahead, settings.training_window)
        self._deadlines = [*(s for s in ROUGH_GUESSES if is_urgent and s < length), length]
        self._interval = length / (BRIEF_SHARE * settings.training_frames)
        self._pending: Future[Scene] | None = None

    @property
    def is_done(self) -> bool:
        return not (self._deadlines or self._pending)

    def advance(self, frame: Frame, scene: Scene | None) -> Scene | None:
        """Take the next frame. Return a better scene than `scene`, whenever one is ready."""
        if self._pending is None and self._collect(frame):
            self._pending = self._executor.submit(self._job(frame, scene))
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
            previous = as_previous(scene, scene.grid.reduce(frame))
        order = window.latest_first(0 if self._deadlines else self._interval)
        return lambda: window.learn(window.samples(order), self._settings, previous)
