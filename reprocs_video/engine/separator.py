"""The engine's public face: frames in, separations out, across changes of scene."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from reprocs_video.engine.arrays import BufferedFootage, as_frame
from reprocs_video.engine.camera import HOME
from reprocs_video.engine.clock import Every
from reprocs_video.engine.detail import detail_in_view, flat_detail, with_detail_of
from reprocs_video.engine.finding import Finding
from reprocs_video.engine.grid import Grid, Plane, as_bytes
from reprocs_video.engine.layers import FrameLayers, plate_of
from reprocs_video.engine.outline import outline
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.views import is_blank, nearly_equal, same_view
from reprocs_video.engine.window import Window, learn_ahead
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Footage, Frame
from reprocs_video.model import Model
from reprocs_video.separation import Figures, Separation
from reprocs_video.settings import Settings

REMEMBERED_SCENES = 3  # that a recording may cut back to
STEADY = 1.0  # seconds for which a new view must last, or else it is an object close by
PATIENCE = 2.0  # seconds after which a lost view is given up, steady or not
FIRST_LESSON = 1.0  # seconds without masks, when we must learn without looking ahead
DETAIL_PERIOD, DETAIL_SHARE = 2.0, 0.5  # seconds between updates of the detail, and their weight


def separate(frames: Iterable[Any], settings: Settings | None = None) -> Iterator[Separation]:
    """Yield one `Separation` for each frame, in order, in memory that does not grow with length.

    `frames` is an open video, or any iterable of RGB (height, width, 3) or grey arrays.
    """
    return Separator(settings).run(frames)


@dataclass
class _Place:
    scene: Scene
    detail: Plane


class Separator:
    """Separates one camera's frames.

    `model` is a scene learned earlier. `region` is (height, width), true where objects count.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        region: Plane | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self._model = model
        self._region = None if region is None else np.array(region, bool, order="C")
        self._grid = Grid((1, 1), 1)
        self._last: Frame | None = None
        self._place: _Place | None = None
        self._earlier: deque[_Place] = deque(maxlen=REMEMBERED_SCENES)
        self._lesson: Window | None = None
        self._index = self._changes = 0
        self._lost_for = 0.0
        self._detail_pace = Every(DETAIL_PERIOD)

    def run(self, frames: Iterable[Any]) -> Iterator[Separation]:
        """Separate all of `frames`, looking ahead in them to learn each scene."""
        footage = (
            frames
            if isinstance(frames, Footage)
            else BufferedFootage(frames, self.settings.frame_rate)
        )
        for frame in footage:
            yield self._separate(frame, footage)
        if not self._index:
            raise ReprocsError("the video has no frames")

    def step(self, frame: Any) -> Separation:
        """Separate the next frame or array without looking ahead. The first masks are empty."""
        return self._separate(as_frame(frame, self._index / self.settings.frame_rate), None)

    @property
    def learning(self) -> bool:
        return self._place is None or self._lesson is not None

    def relearn(self) -> None:
        """Forget the scene, and learn it again from the next frames."""
        self._place = self._lesson = None
        self._earlier.clear()

    def plate(self) -> Frame:
        """The empty scene, as it last looked."""
        place, last = self._current()
        cells = place.scene.background.prediction
        return plate_of(cells, place.detail, self._grid, last)

    def model(self) -> Model:
        place, last = self._current()
        background = place.scene.background
        plate = plate_of(as_bytes(background.mean), place.detail, self._grid, last)
        basis = background.directions.reshape(-1, *self._grid.shape)
        return Model(plate, background.mean.copy(), basis.copy(), place.scene.evidence.noise.copy())

    def _current(self) -> tuple[_Place, Frame]:
        if self._last is None:
            raise ReprocsError("there is no scene yet; separate a frame first")
        window = self._lesson or Window(self._grid, self._last)
        return self._place or _Place(*window.learn(window.samples(), self.settings)), self._last

    def _separate(self, frame: Frame, footage: Footage | None) -> Separation:
        began = perf_counter()
        elapsed = self._admit(frame)
        picture = self._grid.reduce(frame)
        finding = self._find(frame, picture, elapsed, footage)
        if finding is None or self._place is None:
            finding, detail = Finding.of_nothing(picture), picture[0]
            changes = self._changes
        else:
            detail = self._follow_detail(self._place, frame, finding, elapsed)

            changes = self._changes = self._changes + self._place.scene.learner.changes
            self._place.scene.learner.changes = 0
        grid = self._grid
        mask, blobs = outline(frame, finding, detail, grid, self._region, self.settings.min_size)
        layers = FrameLayers(frame, mask, finding.cover, finding.prediction, detail, grid)
        milliseconds = 1000 * (perf_counter() - began)
        figures = Figures(
            finding.residual, finding.rank, finding.solver_steps, milliseconds, changes
        )
        self._index += 1
        return Separation(self._index - 1, frame, blobs, figures, layers)

    def _admit(self, frame: Frame) -> float:
        """Check the frame's size, and return the seconds since the last one."""
        if self._last is None:
            self._begin(frame)
        elif frame.size != self._last.size:
            raise ReprocsError(
                f"frame {self._index} is {_text(frame.size)}, but those before it are "
                f"{_text(self._last.size)}; give frames of one size"
            )
        elapsed = max(frame.time - self._last.time, 0.0) if self._last else 0.0
        self._last = frame
        return elapsed

    def _begin(self, frame: Frame) -> None:
        if self._region is not None and self._region.shape != frame.y.shape:
            raise ReprocsError(
                f"the region is {_text(self._region.shape[::-1])}, but the video is {_text(frame.size)}"
            )
        self._grid = Grid.within(frame.size, self.settings.working_size)
        if model := self._model:
            self._grid = _grid_of(model, frame.size)
            directions = model.basis.reshape(len(model.basis), model.mean[0].size)
            scene = Scene(model.mean.copy(), directions, model.noise.copy(), self.settings, False)
            everywhere = np.ones(self._grid.shape, bool)
            detail = with_detail_of(
                flat_detail(self._grid), model.plate.y, HOME, everywhere, self._grid
            )
            self._place = _Place(scene, detail)

    def _find(
        self, frame: Frame, picture: Bytes, elapsed: float, footage: Footage | None
    ) -> Finding | None:
        """Split the picture with the scene that it shows, learning that scene if it is new."""
        place, settings = self._place, self.settings
        if is_blank(picture, place.scene.background.prediction if place else None):
            return None
        if place and (finding := place.scene.step(picture, elapsed, settings, settings.freeze)):
            self._lost_for = 0.0
            self._study(frame)
            return finding if self._place is place else self._step(picture, 0.0)
        if self._recall(picture):
            return self._step(picture, elapsed)
        if place and not self._has_moved_on(frame, picture, elapsed, footage):
            return self._step(picture, elapsed)
        if place:
            self._leave(place)
        if footage is None:
            self._study(frame)
        else:
            self._place = _Place(*learn_ahead(footage, frame, self._grid, settings))
        return self._step(picture, 0.0)

    def _step(self, picture: Bytes, elapsed: float) -> Finding | None:
        if self._place is None:
            return None
        return self._place.scene.step(picture, elapsed, self.settings, insist=True)

    def _leave(self, place: _Place) -> None:
        self._earlier.append(place)
        self._place, self._lesson, self._lost_for = None, None, 0.0
        self._changes += 1

    def _recall(self, picture: Bytes) -> bool:
        for index, earlier in enumerate(self._earlier):
            if same_view(earlier.scene.background.prediction[0], picture[0]):
                del self._earlier[index]
                if self._place:
                    self._leave(self._place)
                self._place, self._lesson = earlier, None
                return True
        return False

    def _has_moved_on(
        self, frame: Frame, picture: Bytes, elapsed: float, footage: Footage | None
    ) -> bool:
        first_loss, self._lost_for = self._lost_for == 0, self._lost_for + max(elapsed, 1e-6)
        if footage is None or self._lost_for > PATIENCE:
            return True
        soon = footage.preview(frame.time, STEADY, 3) if first_loss else ()
        return first_loss and all(
            nearly_equal(picture[0], self._grid.reduce_luma(f.y)) for f in soon
        )

    def _study(self, frame: Frame) -> None:
        """Without a look ahead, learn from the frames as they pass: roughly soon, then well."""
        settings = self.settings
        if self._lesson is None:
            if self._place is not None:
                return
            self._lesson = Window(self._grid, frame)
        lesson, length = self._lesson, min(settings.lookahead, settings.training_window)
        if frame.time - lesson.times[-1] >= length / settings.training_frames:
            lesson.add([frame])
        waited = frame.time - lesson.times[0]
        if waited >= length or (self._place is None and waited >= FIRST_LESSON):
            self._place = _Place(*lesson.learn(lesson.samples(), settings))
        if waited >= length:
            self._lesson = None

    def _follow_detail(
        self, place: _Place, frame: Frame, finding: Finding, elapsed: float
    ) -> Plane:
        """Keep the scene's detail current, and return it in the frame's view."""
        scene, grid = place.scene, self._grid
        place.detail = detail_in_view(place.detail, scene.moved_by, grid)
        if not self.settings.freeze and (self._detail_pace.due(elapsed) or scene.rewritten):
            share = 1.0 if scene.rewritten else DETAIL_SHARE
            place.detail = with_detail_of(
                place.detail, frame.y, scene.camera.pose, scene.cover == 0, grid, share
            )
        return detail_in_view(place.detail, scene.camera.pose, grid)


def _grid_of(model: Model, size: tuple[int, int]) -> Grid:
    if model.plate.size != size:
        raise ReprocsError(
            f"the model is for {_text(model.plate.size)} video, but this is {_text(size)}; "
            "learn a model from footage of this size"
        )
    for factor in range(1, max(size) + 1):
        if Grid(size, factor).shape == model.mean.shape[1:]:
            return Grid(size, factor)
    raise ReprocsError("the model's arrays do not fit its picture; save the model again")


def _text(size: tuple[int, ...]) -> str:
    return "x".join(map(str, size))
