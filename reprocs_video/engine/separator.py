"""The engine's public face: frames in, separations out."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, starmap
from operator import attrgetter
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from reprocs_video.engine.arrays import ArrayConverter, BufferedFootage
from reprocs_video.engine.delay import confirmed, confirmed_at_once
from reprocs_video.engine.drawing.cutout import Cutout, Undrawn, cut_out
from reprocs_video.engine.drawing.interpolation import interpolated, with_neighbours
from reprocs_video.engine.drawing.layers import FrameLayers
from reprocs_video.engine.drawing.numbers import Numbers
from reprocs_video.engine.drawing.outline import Outlines, outline
from reprocs_video.engine.executor import Executor, Future, InThisThread
from reprocs_video.engine.grid import Grid, Plane, above
from reprocs_video.engine.learning.window import Window
from reprocs_video.engine.models import model_of, scene_of
from reprocs_video.engine.pacing import must_judge
from reprocs_video.engine.scene import Scene
from reprocs_video.engine.scene_changes import SceneChanges
from reprocs_video.engine.stages.support import Support
from reprocs_video.engine.step import Split, segment, track
from reprocs_video.engine.tracking.population import FixedCount, OpenScene, Population
from reprocs_video.engine.tracking.track import Tracks
from reprocs_video.engine.update import remember_fit, update
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Footage, Frame
from reprocs_video.model import Model
from reprocs_video.separation import Figures, Separation
from reprocs_video.settings import Settings

# How far the recovery may run ahead of the tracking.
MAX_LAG, MAX_LAG_FRAMES = 0.09, 3  # seconds, and frames


class _Segmenting(NamedTuple):
    scene: Scene
    recovered: Split
    support: Future[Support] | None
    """None if the picture is not judged."""
    learns: bool


class _Untracked(NamedTuple):
    number: int
    scene_number: int
    frame: Frame
    work: _Segmenting | None
    """None if the frame is blank, or there is no scene yet."""
    seconds: float


class Separator:
    """Separates one camera's frames.

    `model` is a scene learned earlier. `region` is (height, width), true where objects count.
    Given an `executor`, such as a `ThreadPoolExecutor`, `run` shares the network's work with it,
    with the same results. `step` learns scenes there, and never waits for them.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        region: Plane | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.settings = settings or Settings()
        self._model, self._executor = model, InThisThread() if executor is None else executor
        self._region = None if region is None else np.array(region, bool)
        self._arrays = ArrayConverter()
        self._numbers = Numbers()
        self._scenes: SceneChanges | None = None
        self._population: Population = OpenScene(())
        self._last: Frame | None = None
        self._count = self._subspace_changes = 0
        self._figures = Figures(0.0, 0, 0, 0.0, 0)
        self.unfollowed: list[tuple[float, float]] = []
        """From when to when the camera could not be followed. Masks are unreliable there."""

    def run(self, frames: Iterable[Any]) -> Iterator[Separation]:
        """Separate all of `frames`, looking ahead to learn each scene and to confirm objects."""
        if not isinstance(frames, Footage):
            frames = BufferedFootage(self._arrays.frames(frames, self._count, self.settings))
        tracked = map(self._track, self._recovered_ahead(frames))
        for _, of_one_scene in groupby(tracked, attrgetter("scene_number")):
            yield from starmap(self._draw, with_neighbours(confirmed(of_one_scene)))
        if not self._count:
            raise ReprocsError("the video has no frames")

    def step(self, frame: Any) -> Separation:
        """Separate the next frame or array without looking ahead. The first masks are empty."""
        frame = self._arrays.frame(frame, self._count, self.settings)
        undrawn = self._track(self._recover(frame, None, InThisThread()))
        return self._draw(confirmed_at_once(undrawn), [])

    @property
    def learning(self) -> bool:
        return self._scenes is None or self._scenes.is_learning

    @property
    def doubtful_share(self) -> float:
        """The share of the picture where the background seems to hold a subject that never left."""
        return self._scenes.doubtful if self._scenes else 0.0

    def relearn(self) -> None:
        """Learn the scene again from the next frames. The old one serves until that is done."""
        if self._scenes:
            self._scenes.is_relearning_asked = True

    def plate(self) -> Frame:
        """The current scene, empty."""
        return self.model().plate

    def model(self) -> Model:
        """All that was learned of the current scene, for another `Separator` to start from."""
        scenes, last = self._scenes, self._last
        if scenes is None or last is None:
            raise ReprocsError("there is no scene yet; separate a frame first")
        window = scenes.passing.window if scenes.passing else Window(scenes.grid, last)
        scene = scenes.scene or window.learn(window.samples(window.latest_first()), self.settings)
        return model_of(scene, last.matrix)

    def _recovered_ahead(self, footage: Footage) -> Iterator[_Untracked]:
        """Yield each frame after recovering the next few, while the network judges them.

        Those recoveries know the subjects as of a few frames earlier, on any number of cores. Where
        so old a knowledge would not do, the waiting frames are yielded first.
        """
        waiting: deque[_Untracked] = deque()
        for frame in footage:
            while waiting and self._must_catch_up(frame.time - waiting[0].frame.time, len(waiting)):
                yield waiting.popleft()
            waiting.append(self._recover(frame, footage, self._executor))
        yield from waiting

    def _must_catch_up(self, lag: float, frames: int) -> bool:
        is_settled = self._scenes is not None and self._scenes.is_settled
        return lag > MAX_LAG or frames > MAX_LAG_FRAMES or not is_settled

    def _recover(self, frame: Frame, footage: Footage | None, executor: Executor) -> _Untracked:
        began, settings, work = perf_counter(), self.settings, None
        if self._scenes and frame.gap.needs_relearning(has_model=self._model is not None):
            self._scenes.forget()
        scenes = self._scenes = self._scenes or self._begin(frame)
        _require_size(f"frame {self._count}", frame.size, scenes.grid.size)
        elapsed = max(frame.time - self._last.time, 0.0) if self._last else 0.0
        if (recovered := scenes.recover(frame, elapsed, footage)) and scenes.scene:
            scene, is_lost = scenes.scene, bool(scenes.lost_for)
            is_judged = is_lost or must_judge(scene, recovered, can_interpolate=footage is not None)
            split = recovered._replace(tick=recovered.tick.since(scene.judged_at))
            remember_fit(scene, recovered, is_judged)
            support = executor.submit(partial(segment, split, settings)) if is_judged else None
            work = _Segmenting(scene, split, support, learns=not (settings.freeze or is_lost))
            if is_lost and not scenes.is_covered:
                self._note_unfollowed(frame.time)
        self._last, self._count = frame, self._count + 1
        return _Untracked(self._count - 1, scenes.count, frame, work, perf_counter() - began)

    def _track(self, untracked: _Untracked) -> Undrawn:
        began, (number, scene_number, frame, work, seconds) = perf_counter(), untracked
        figures = self._figures._replace(solver_iterations=0)
        cutout, tracks = self._follow(frame, work) if work else (None, Tracks())
        if work:
            fit, rank = work.recovered.fit, len(work.recovered.directions)
            figures = figures._replace(residual=fit.missed, rank=rank, solver_iterations=fit.steps)
        self._figures = figures._replace(
            milliseconds=1000 * (seconds + perf_counter() - began),
            model_changes=scene_number + self._subspace_changes,
        )
        return Undrawn(number, scene_number, frame, cutout, tracks, self._figures)

    def _follow(self, frame: Frame, work: _Segmenting) -> tuple[Cutout, Tracks | None]:
        """If the picture is judged, continue the tracks with it and update the scene."""
        scene, split, support, learns = work
        if support is None:
            return cut_out(frame, scene, split), None
        split = track(scene, split, support.result(), self._population)
        cutout, changes = cut_out(frame, scene, split), scene.subspace.changes
        update(scene, split, frame, self.settings, self._population, learns)
        self._subspace_changes += scene.subspace.changes - changes
        return cutout, split.tracks

    def _note_unfollowed(self, time: float) -> None:
        spans = self.unfollowed
        goes_on = spans and time - spans[-1][1] < 1
        spans.append((spans.pop()[0] if goes_on else time, time))

    def _draw(self, undrawn: Undrawn, neighbours: list[Cutout]) -> Separation:
        began, (index, scene, frame, cutout, _, figures) = perf_counter(), undrawn
        cutout, outlines = cutout and interpolated(cutout, neighbours), Outlines()
        if cutout and cutout.subjects:
            outlines = outline(cutout, cutout.in_view(self._region), self.settings.min_size)
        blobs = outlines.blobs
        if self.settings.objects is None:
            blobs = self._numbers.given(blobs, scene, frame.time)
        spent = figures.milliseconds + 1000 * (perf_counter() - began)
        layers = FrameLayers(frame, outlines, cutout)
        return Separation(index, frame, blobs, figures._replace(milliseconds=spent), layers)

    def _begin(self, frame: Frame) -> SceneChanges:
        if self._region is not None:
            _require_size("the region", self._region.shape[::-1], frame.size)
        scene = None
        if self._model is not None:
            _require_size("the model", self._model.plate.size, frame.size)
            scene = scene_of(self._model, self.settings)
        grid = scene.grid if scene else Grid.within(frame.size, self.settings.working_size)
        self._population = self._population_on(grid)
        return SceneChanges(grid, scene, self.settings, self._executor)

    def _population_on(self, grid: Grid) -> Population:
        if self.settings.objects is None:
            return OpenScene(grid.shape)
        region = np.ones(grid.size[::-1], bool) if self._region is None else self._region
        return FixedCount(self.settings.objects, grid.reduce_luma(above(region, 0)) > 0)


def _require_size(what: str, size: tuple[int, ...], video_size: tuple[int, int]) -> None:
    if size != video_size:
        given, wanted = ("x".join(map(str, sides)) for sides in (size, video_size))
        raise ReprocsError(f"{what} is {given}, but the video is {wanted}; they must have one size")
