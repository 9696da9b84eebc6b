"""Decides which scene each picture shows: the current one, an earlier one, or a new one."""

import math
from collections import deque

import cv2
import numpy as np

from reprocs_video.engine.grid import Grid
from reprocs_video.engine.learning.window import Window, learn_ahead
from reprocs_video.engine.learning.work import Work, advanced
from reprocs_video.engine.likeness import is_blank, nearly_equal, same_view
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.step import Split, is_idle, step
from reprocs_video.engine.tracking.identities import Cast
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.settings import Settings

REMEMBERED_SCENES = 3  # that a recording may cut back to
STEADY = 1.0  # seconds for which a new view must last, or else it is an object close by
PATIENCE = 2.0  # seconds after which a lost view is given up, steady or not
COVERED_PATIENCE = 30.0  # the same where an object was seen to come and cover it
UPSET = 6.0  # grey levels that the fit must miss by before we ask if the view has changed
PASSING_SHARE = 0.4  # of the training frames, that are taken where nothing looks ahead
FIRST_GUESS = 0.65  # seconds of such frames from which a rough scene is learned
WORK_RATE = 120  # steps of learning for each second of them


class SceneChanges:
    def __init__(self, grid: Grid, cast: Cast, scene: Scene | None = None) -> None:
        self.grid, self._cast, self.scene = grid, cast, scene
        self.window: Window | None = None
        """The frames so far, while a scene is learned without looking ahead."""
        self.count = 0
        self.lost_for = 0.0
        """Seconds for which the pictures have shown nothing of the scene."""
        self._earlier: deque[Scene] = deque(maxlen=REMEMBERED_SCENES)
        self._patience, self._idle_for = PATIENCE, 0.0
        self._work: Work[Scene] | None = None
        self._is_last_work = False

    @property
    def is_covered(self) -> bool:
        return self._patience == COVERED_PATIENCE

    def split(
        self, frame: Frame, elapsed: float, footage: Footage | None, settings: Settings
    ) -> Split | None:
        """Split `frame` by its scene. None if it is blank or idle, or none is learned."""
        picture = self.grid.reduce(frame)
        if self.window:
            self._learn_in_passing(self.window, frame, elapsed, settings)
        elapsed, self._idle_for = self._idle_for + elapsed, 0.0
        if self.scene is not None:
            if not self.lost_for and is_idle(self.scene, picture, elapsed, settings):
                self._idle_for = elapsed
                return None
            if is_blank(picture, self.scene.background):
                return None
            split = step(self.scene, picture, elapsed, settings, self._cast)
            if settings.freeze or _shows(self.scene, split):
                self.lost_for = 0.0
                return split
            if not self._recall(picture) and not self._has_moved_on(
                self.scene, frame, elapsed, footage
            ):
                return split
        if self.scene is None and self.window is None and not is_blank(picture):
            if footage is None:
                self.window = Window(self.grid, frame)
            else:
                self.scene = learn_ahead(footage, frame, self.grid, settings)
        if self.scene is None or is_blank(picture, self.scene.background):
            return None
        return step(self.scene, picture, elapsed, settings, self._cast)

    def forget(self) -> None:
        self.scene, self.window, self._work, self.lost_for = None, None, None, 0.0
        self._earlier.clear()

    def _recall(self, picture: Bytes) -> bool:
        for index, earlier in enumerate(self._earlier):
            if nearly_equal(earlier.background[0], picture[0]):
                del self._earlier[index]
                self._leave()
                self.scene = earlier
                return True
        return False

    def _has_moved_on(
        self, scene: Scene, frame: Frame, elapsed: float, footage: Footage | None
    ) -> bool:
        """Leave the scene if the new view lasts. Until then, whatever differs is an object."""
        just_lost, self.lost_for = self.lost_for == 0, self.lost_for + max(elapsed, 1e-6)
        if just_lost:
            was_covered = 2 * cv2.countNonZero(scene.hidden) > scene.hidden.size
            self._patience = COVERED_PATIENCE if was_covered else PATIENCE
        is_cut = (
            just_lost
            and not self.is_covered
            and (footage is None or self._is_steady(frame, footage))
        )
        if moved_on := is_cut or self.lost_for > self._patience:
            self._leave()
        return moved_on

    def _is_steady(self, frame: Frame, footage: Footage) -> bool:
        luma, soon = self.grid.reduce_luma(frame.y), footage.preview(frame.time, STEADY, 3)
        return all(nearly_equal(luma, self.grid.reduce_luma(later.y)) for later in soon)

    def _leave(self) -> None:
        if self.scene:
            self._earlier.append(self.scene)
            self.count += 1
        self.scene, self.window, self._work, self.lost_for = None, None, None, 0.0

    def _learn_in_passing(
        self, window: Window, frame: Frame, elapsed: float, settings: Settings
    ) -> None:
        """Learn from the frames as they come, a little on each: roughly soon, and then well."""
        length = min(settings.lookahead, settings.training_window)
        if self._work is None:
            if frame.time - window.times[-1] >= length / (PASSING_SHARE * settings.training_frames):
                window.add([frame])
            waited = frame.time - window.times[0]
            if waited >= length or (self.scene is None and waited >= FIRST_GUESS):
                self._work, self._is_last_work = window.learn(settings), waited >= length
        if self._work and (scene := advanced(self._work, math.ceil(elapsed * WORK_RATE))):
            if self.scene:
                scene.tick, scene.tracks = self.scene.tick, self.scene.tracks
            self.scene, self._work = scene, None
            self.window = None if self._is_last_work else window


def _shows(scene: Scene, split: Split) -> bool:
    logits = split.support.logits[::4, ::4]
    is_upset = split.fit.missed > UPSET or np.count_nonzero(logits > 0) > 0.08 * logits.size
    return not is_upset or same_view(scene.background[0], split.view.picture[0])
