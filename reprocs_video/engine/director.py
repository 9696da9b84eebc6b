"""Decides which scene each picture shows: the current one, an earlier one, or a new one."""

from collections import deque

from reprocs_video.engine.finding import Finding
from reprocs_video.engine.grid import Grid
from reprocs_video.engine.place import Place
from reprocs_video.engine.views import is_blank, nearly_equal
from reprocs_video.engine.window import Window, learn_ahead
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.settings import Settings

REMEMBERED_SCENES = 3  # that a recording may cut back to
STEADY = 1.0  # seconds for which a new view must last, or else it is an object close by
PATIENCE = 2.0  # seconds after which a lost view is given up, steady or not
FIRST_LESSON = 1.0  # seconds without masks, when we must learn without looking ahead
LESSON_SHARE = 0.4  # of the training frames that such a lesson takes, so that its pause is short


class Director:
    def __init__(self, grid: Grid, place: Place | None = None) -> None:
        self.grid, self.place = grid, place
        self.lesson: Window | None = None
        """The frames so far, while a scene is learned without looking ahead."""
        self.changes = 0
        """Changes of scene and of subspace, so far."""
        self._earlier: deque[Place] = deque(maxlen=REMEMBERED_SCENES)
        self._lost_for = 0.0

    def find(
        self, frame: Frame, elapsed: float, footage: Footage | None, settings: Settings
    ) -> tuple[Finding, Place | None]:
        """Split `frame`, and say which place did. None does if it is blank or not yet learned."""
        picture = self.grid.reduce(frame)
        if is_blank(picture, self.place.scene.background.prediction if self.place else None):
            return Finding.of_nothing(picture), None
        if self.lesson:
            self._study(self.lesson, frame, settings)
        if finding := self._step(picture, elapsed, settings, insist=settings.freeze):
            self._lost_for = 0.0
            return finding, self.place
        if not self._recall(picture) and self._has_moved_on(frame, picture, elapsed, footage):
            self._start_anew(frame, footage, settings)
        finding = self._step(picture, elapsed, settings, insist=True)
        return finding or Finding.of_nothing(picture), self.place

    def forget(self) -> None:
        self.place = self.lesson = None
        self._earlier.clear()

    def _step(
        self, picture: Bytes, elapsed: float, settings: Settings, insist: bool
    ) -> Finding | None:
        if self.place is None:
            return None
        scene = self.place.scene
        changes = scene.learner.changes
        finding = scene.step(picture, elapsed, settings, insist)
        self.changes += scene.learner.changes - changes
        return finding

    def _recall(self, picture: Bytes) -> bool:
        for earlier in self._earlier:
            if nearly_equal(earlier.scene.background.prediction[0], picture[0]):
                self._earlier.remove(earlier)
                self._leave()
                self.place = earlier
                return True
        return False

    def _has_moved_on(
        self, frame: Frame, picture: Bytes, elapsed: float, footage: Footage | None
    ) -> bool:
        if self.place is None:
            return self.lesson is None
        just_lost, self._lost_for = self._lost_for == 0, self._lost_for + max(elapsed, 1e-6)
        if footage is None or self._lost_for > PATIENCE:
            return True
        return just_lost and all(
            nearly_equal(picture[0], self.grid.reduce_luma(soon.y))
            for soon in footage.preview(frame.time, STEADY, 3)
        )

    def _start_anew(self, frame: Frame, footage: Footage | None, settings: Settings) -> None:
        self._leave()
        if footage is None:
            self.lesson = Window(self.grid, frame)
        else:
            self.place = learn_ahead(footage, frame, self.grid, settings)

    def _leave(self) -> None:
        if self.place:
            self._earlier.append(self.place)
            self.changes += 1
        self.place, self.lesson, self._lost_for = None, None, 0.0

    def _study(self, lesson: Window, frame: Frame, settings: Settings) -> None:
        """Learn from the frames as they pass: roughly soon, and then well."""
        length = min(settings.lookahead, settings.training_window)
        if frame.time - lesson.times[-1] >= length / (LESSON_SHARE * settings.training_frames):
            lesson.add([frame])
        waited = frame.time - lesson.times[0]
        if waited >= length or (self.place is None and waited >= FIRST_LESSON):
            self.place = lesson.learn(lesson.samples(), settings)
        if waited >= length:
            self.lesson = None
