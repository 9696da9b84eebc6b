"""The engine's public face: frames in, separations out."""

from collections.abc import Iterable, Iterator
from itertools import count
from time import perf_counter
from typing import Any

import numpy as np

from reprocs_video.engine.arrays import ArrayConverter, BufferedFootage
from reprocs_video.engine.director import Director
from reprocs_video.engine.grid import Grid, Plane
from reprocs_video.engine.layers import FrameLayers
from reprocs_video.engine.outline import outline
from reprocs_video.engine.place import Place
from reprocs_video.engine.window import Window
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Footage, Frame
from reprocs_video.model import Model
from reprocs_video.separation import Figures, Separation
from reprocs_video.settings import Settings


def separate(frames: Iterable[Any], settings: Settings | None = None) -> Iterator[Separation]:
    """Yield one `Separation` for each frame, in order, in memory that does not grow with length.

    `frames` is an open video, or any iterable of RGB (height, width, 3) or grey arrays.
    """
    return Separator(settings).run(frames)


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
        self._region = None if region is None else np.array(region, bool)
        self._arrays = ArrayConverter()
        self._director: Director | None = None
        self._last: Frame | None = None
        self._count = 0

    def run(self, frames: Iterable[Any]) -> Iterator[Separation]:
        """Separate all of `frames`, looking ahead in them to learn each scene."""
        if not isinstance(frames, Footage):
            frames = BufferedFootage(map(self._frame_of, frames, count(self._count)))
        for frame in frames:
            yield self._separate(frame, frames)
        if not self._count:
            raise ReprocsError("the video has no frames")

    def step(self, frame: Any) -> Separation:
        """Separate the next frame or array without looking ahead. The first masks are empty."""
        return self._separate(self._frame_of(frame, self._count), None)

    @property
    def learning(self) -> bool:
        director = self._director
        return director is None or director.place is None or director.lesson is not None

    def relearn(self) -> None:
        """Forget the scene, and learn it again from the next frames."""
        if self._director:
            self._director.forget()

    def plate(self) -> Frame:
        """The current scene, empty."""
        return self.model().plate

    def model(self) -> Model:
        """All that was learned of the current scene, for another `Separator` to start from."""
        director, last = self._director, self._last
        if director is None or last is None:
            raise ReprocsError("there is no scene yet; separate a frame first")
        window = director.lesson or Window(director.grid, last)
        return (director.place or window.learn(window.samples(), self.settings)).model(last.matrix)

    def _frame_of(self, given: Any, index: int) -> Frame:
        if isinstance(given, Frame):
            return given
        return self._arrays.frame(given, index / self.settings.frame_rate)

    def _separate(self, frame: Frame, footage: Footage | None) -> Separation:
        began, settings = perf_counter(), self.settings
        director = self._director = self._director or self._begin(frame)
        _require_size(f"frame {self._count}", frame.size, director.grid.size)
        elapsed = max(frame.time - self._last.time, 0.0) if self._last else 0.0
        finding, place = director.find(frame, elapsed, footage, settings)
        detail = place.follow_detail(frame, elapsed, not settings.freeze) if place else frame.y
        mask, blobs = outline(
            frame, finding, detail, director.grid, self._region, settings.min_size
        )
        ripples = place.follow_ripples(elapsed, not settings.freeze) if place else frame.y
        layers = FrameLayers(frame, mask, finding, detail, ripples, director.grid)
        spent = 1000 * (perf_counter() - began)
        figures = Figures(
            finding.residual, finding.rank, finding.solver_steps, spent, director.changes
        )
        self._last, self._count = frame, self._count + 1
        return Separation(self._count - 1, frame, blobs, figures, layers)

    def _begin(self, frame: Frame) -> Director:
        if self._region is not None:
            _require_size("the region", self._region.shape[::-1], frame.size)
        if self._model is None:
            return Director(Grid.within(frame.size, self.settings.working_size))
        _require_size("the model", self._model.plate.size, frame.size)
        place = Place.from_model(self._model, self.settings)
        return Director(place.grid, place)


def _require_size(what: str, size: tuple[int, ...], video_size: tuple[int, int]) -> None:
    if size != video_size:
        given, wanted = ("x".join(map(str, sides)) for sides in (size, video_size))
        raise ReprocsError(f"{what} is {given}, but the video is {wanted}; they must have one size")
