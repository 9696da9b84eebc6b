"""Decides which scene each picture shows: the current one, an earlier one, or a new one."""

from collections import deque

import cv2
import numpy as np

from reprocs_video.engine.carrying import legacy_of, succeed
from reprocs_video.engine.grid import Grid
from reprocs_video.engine.learning.passing import Executor, PassingLearner
from reprocs_video.engine.learning.window import Window, learn_ahead, relearn_ahead
from reprocs_video.engine.likeness import is_blank, nearly_equal, same_view
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.stages.alignment import distance
from reprocs_video.engine.step import Split, is_idle, step
from reprocs_video.engine.tracking.population import Population
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.settings import Settings

REMEMBERED_SCENES = 3  # that a recording may cut back to
STEADY = 1.0  # seconds for which a new view must last, or else it is an object close by
PATIENCE = 2.0  # seconds after which a lost view is given up, steady or not
COVERED_PATIENCE = 30.0  # the same where an object was seen to come and cover it
UPSET = 6.0  # grey levels that the fit must miss by before we ask if the view has changed
ROUGH_GUESSES = (0.3, 1.2)  # seconds after which a camera's new scene is learned from what there is
MAX_DISPLACEMENT = 0.1  # share of the picture that a scene may move by before it is learned again
RELEARNING_PERIOD = 1.0  # seconds: the least time between two learnings of one scene


class SceneChanges:
    def __init__(
        self,
        grid: Grid,
        population: Population,
        scene: Scene | None,
        settings: Settings,
        executor: Executor | None,
    ) -> None:
        self.grid, self.population, self.scene = grid, population, scene
        self._settings, self._executor = settings, executor
        self.is_relearning_asked = False
        self.doubtful = 0.0
        """The largest share in doubt, of the scenes that were learned by looking ahead."""
        self.passing: PassingLearner | None = None
        """Set while a scene is learned without looking ahead."""
        self.count = 0
        self.lost_for = 0.0
        """Seconds for which the pictures have shown nothing of the scene."""
        self._earlier: deque[Scene] = deque(maxlen=REMEMBERED_SCENES)
        self._patience, self._idle_for = PATIENCE, 0.0

    @property
    def is_covered(self) -> bool:
        return self._patience == COVERED_PATIENCE

    @property
    def is_learning(self) -> bool:
        """Whether there is no scene yet, or one that a better one is about to replace."""
        is_provisional = self.passing is not None and self.passing.is_new
        return self.scene is None or self.is_relearning_asked or is_provisional

    def split(self, frame: Frame, elapsed: float, footage: Footage | None) -> Split | None:
        """Split `frame` by its scene. None if it is blank or idle, or none is learned."""
        picture, settings = self.grid.reduce(frame), self._settings
        if self.is_relearning_asked or (
            self.scene and not self.passing and self._is_due(self.scene)
        ):
            self._learn(frame, footage)
        elif self.passing and not self.lost_for:
            self._learn_in_passing(self.passing, frame)
        elapsed, self._idle_for = self._idle_for + elapsed, 0.0
        if (scene := self.scene) is not None:
            if not self.lost_for and is_idle(scene, picture, elapsed, settings):
                self._idle_for = elapsed
                return None
            if is_blank(picture, scene.background):
                return None
            split = step(scene, picture, elapsed, settings, self.population)
            if settings.freeze or _shows(scene, split):
                self.lost_for = 0.0
                return split
            if not (self._recall(picture) or self._has_moved_on(scene, frame, elapsed, footage)):
                return split
        if self.scene is None and self.passing is None and not is_blank(picture):
            self._learn(frame, footage)
        if self.scene is None or is_blank(picture, self.scene.background):
            return None
        return step(self.scene, picture, elapsed, settings, self.population)

    def forget(self) -> None:
        self._leave()
        self._earlier.clear()

    def _is_due(self, scene: Scene) -> bool:
        """What came into view of a moving camera was taken with whatever stood in it."""
        if self.lost_for or scene.tick.time - scene.learned_at < RELEARNING_PERIOD:
            return False
        moved = distance(scene.displacement, scene.learned_displacement, self.grid.shape)
        return moved > MAX_DISPLACEMENT * max(self.grid.shape)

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
        self.scene, self.passing, self.lost_for = None, None, 0.0

    def _learn(self, frame: Frame, footage: Footage | None) -> None:
        """Learn from `frame` on. Any present scene stays in use until its successor is ready."""
        settings, moved = self._settings, None if self.is_relearning_asked else self.scene
        self.is_relearning_asked = False
        if footage is None:
            length = min(settings.lookahead, settings.training_window)
            guesses = [s for s in ROUGH_GUESSES if s < length and self.scene is None]
            window = Window(self.grid, frame)
            self.passing = PassingLearner(
                window, [*guesses, length], not moved, settings, self._executor
            )
        elif moved:
            previous = legacy_of(moved, self.grid.reduce(frame))
            self._replace(relearn_ahead(footage, frame, self.grid, settings, previous))
        else:
            self._replace(scene := learn_ahead(footage, frame, self.grid, settings))
            self.doubtful = max(self.doubtful, scene.doubtful)

    def _learn_in_passing(self, passing: PassingLearner, frame: Frame) -> None:
        if scene := passing.advance(frame, self.scene):
            self._replace(scene)
        if passing.is_done:
            self.passing = None

    def _replace(self, scene: Scene) -> None:
        if self.scene:
            succeed(scene, self.scene)
        self.scene = scene


def _shows(scene: Scene, split: Split) -> bool:
    logits = split.support.logits[::4, ::4]
    is_upset = split.fit.missed > UPSET or np.count_nonzero(logits > 0) > 0.08 * logits.size
    return not is_upset or same_view(scene.background[0], split.view.picture[0])
