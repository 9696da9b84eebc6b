"""Decides which scene each picture shows: the current one, an earlier one, or a new one."""

from collections import deque

import cv2
import numpy as np

from reprocs_video.engine.carrying import as_previous, keep_earlier_light, take_over
from reprocs_video.engine.executor import Executor
from reprocs_video.engine.grid import Grid, as_bytes
from reprocs_video.engine.learning.passing import PassingLearner
from reprocs_video.engine.learning.window import Window, learn_ahead, learn_briefly
from reprocs_video.engine.likeness import is_blank, nearly_equal, same_view
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.step import Split, recover_picture
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.settings import Settings

REMEMBERED_SCENES = 3  # that a recording may cut back to
STEADY_SECONDS = 1.0  # for which a new view must last, or else it is an object close by
PATIENCE = 2.0  # seconds after which a lost view is given up, steady or not
COVERED_PATIENCE = 30.0  # the same where an object was seen to come and cover it
POOR_FIT = 6.0  # grey levels by which the fit must miss before we ask if the view has changed
MANY_CANDIDATES = 0.08  # share of the cells, from which we ask too
LIGHT_SETTLING = 0.35  # seconds that a new light and the exposure are given
MAX_COVERED = 0.25  # share of the picture: a misfit behind a larger subject may be that subject
RELEARNING_PERIOD = 1.0  # seconds: the least time between two learnings of one scene


class SceneChanges:
    def __init__(
        self, grid: Grid, scene: Scene | None, settings: Settings, executor: Executor
    ) -> None:
        self.grid, self.scene = grid, scene
        self._settings, self._executor = settings, executor
        self.is_relearning_asked = False
        self.doubtful = 0.0
        """The largest share in doubt, of the scenes that were learned by looking ahead."""
        self.passing: PassingLearner | None = None
        """Set while a scene is learned without looking ahead."""
        self.count = 0
        """How many scenes were left behind."""
        self.lost_for = 0.0
        """Seconds for which the pictures have shown nothing of the scene."""
        self.is_covered = False
        """Whether an object was seen to come and hide it."""
        self._earlier: deque[Scene] = deque(maxlen=REMEMBERED_SCENES)

    @property
    def is_learning(self) -> bool:
        """Whether there is no scene yet, or one that a better one is about to replace."""
        is_provisional = self.passing is not None and self.passing.is_new
        return self.scene is None or self.is_relearning_asked or is_provisional

    @property
    def is_settled(self) -> bool:
        """Whether the next picture will find the scene in the same view, and not learned again."""
        if self.scene is None or self.passing or self.lost_for or self._must_relearn:
            return False
        return not self.scene.camera.has_left

    def recover(self, frame: Frame, elapsed: float, footage: Footage | None) -> Split | None:
        """Explain `frame` by its scene. None if it is blank, or no scene is learned yet."""
        if self._must_relearn:
            self._learn(frame, footage)
        elif self.passing and not self.lost_for:
            self._learn_in_passing(self.passing, frame)
        picture, scene = self.grid.reduce(frame), self.scene
        if is_blank(picture, scene.background if scene else None):
            return None
        if scene:
            split = recover_picture(scene, picture, elapsed, self._settings)
            if self._settings.freeze or _shows(scene, split, bool(self.lost_for)):
                self.lost_for = 0.0
                return split
            if not (self._recall(picture) or self._has_moved_on(scene, frame, elapsed, footage)):
                return split
        if self.scene is None and self.passing is None:
            self._learn(frame, footage)
        return recover_picture(self.scene, picture, elapsed, self._settings) if self.scene else None

    def forget(self) -> None:
        self._leave()
        self._earlier.clear()

    @property
    def _must_relearn(self) -> bool:
        return self.is_relearning_asked or self._has_stopped_fitting()

    def _has_stopped_fitting(self) -> bool:
        """Whether the camera has moved far, or the light has changed in a way that P lacks."""
        scene = self.scene
        if scene is None or self.passing or self.lost_for or self._settings.freeze:
            return False
        is_spoiled = scene.tick.time - scene.misfit_since > LIGHT_SETTLING
        is_spoiled = is_spoiled and cv2.countNonZero(scene.hidden) < MAX_COVERED * scene.hidden.size
        is_due = scene.tick.time - scene.learned_at >= RELEARNING_PERIOD
        return is_due and (scene.has_moved_far or is_spoiled)

    def _recall(self, picture: Bytes) -> bool:
        """Go back to an earlier scene, if `picture` shows one."""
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
        is_cut = False
        if not self.lost_for:
            self.is_covered = 2 * cv2.countNonZero(scene.hidden) > scene.hidden.size
            is_cut = not self.is_covered and (footage is None or self._is_steady(frame, footage))
        self.lost_for += max(elapsed, 1e-6)
        patience = COVERED_PATIENCE if self.is_covered else PATIENCE
        if moved_on := is_cut or self.lost_for > patience:
            self._leave()
        return moved_on

    def _is_steady(self, frame: Frame, footage: Footage) -> bool:
        luma, soon = self.grid.reduce_luma(frame.y), footage.preview(frame.time, STEADY_SECONDS, 3)
        return all(nearly_equal(luma, self.grid.reduce_luma(later.y)) for later in soon)

    def _leave(self) -> None:
        if self.scene:
            self._earlier.append(self.scene)
            self.count += 1
        self.scene, self.passing, self.lost_for = None, None, 0.0

    def _learn(self, frame: Frame, footage: Footage | None) -> None:
        """Learn from `frame` on. Any present scene stays in use until its successor is ready."""
        settings, unfit = self._settings, None if self.is_relearning_asked else self.scene
        self.is_relearning_asked = False
        if footage is None:
            self.passing = PassingLearner(
                Window(self.grid, frame), self.scene is None, not unfit, settings, self._executor
            )
        elif unfit:
            previous = as_previous(unfit, self.grid.reduce(frame))
            learn = learn_briefly if unfit.is_on_the_move else learn_ahead
            self._replace(learn(footage, frame, self.grid, settings, previous, self._executor))
        else:
            scene = learn_ahead(footage, frame, self.grid, settings, None, self._executor)
            self._replace(scene)
            self.doubtful = max(self.doubtful, scene.doubtful)

    def _learn_in_passing(self, passing: PassingLearner, frame: Frame) -> None:
        if scene := passing.advance(frame, self.scene):
            self._replace(scene)
        if passing.is_done:
            self.passing = None

    def _replace(self, scene: Scene) -> None:
        if self.scene:
            take_over(scene, self.scene)
            if self.passing and self.passing.is_new:  # its samples reach across any misfit
                scene.misfit_since = self.scene.misfit_since
            elif not self.scene.is_on_the_move:
                keep_earlier_light(scene, self.scene, self._settings)
        self.scene = scene


def _shows(scene: Scene, split: Split, was_lost: bool) -> bool:
    """Whether the picture is of `scene`. Only one that fits poorly is compared with it."""
    fit, sizes = split.fit, split.support.sizes[::4, ::4]
    if fit.is_reused and not was_lost:
        return True
    if fit.missed <= POOR_FIT and np.count_nonzero(sizes > 0) <= MANY_CANDIDATES * sizes.size:
        return True
    # A background that was fitted to another view has lost its contrast, and matches too much.
    known = as_bytes(scene.mean[0]) if was_lost else scene.background[0]
    return same_view(known, fit.picture[0])
