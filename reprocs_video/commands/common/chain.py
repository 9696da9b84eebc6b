"""The stages that every run shares: frames -> separator -> analyser -> writer.

`separate`, `batch`, `live` and `process` differ only in where the frames come from, and in who
else sees the findings.
"""

import math
from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np

from reprocs_video.analysis.analyser import Analysed, Analyser, Clock
from reprocs_video.analysis.events import EventTracker
from reprocs_video.analysis.stillness import StillnessRule
from reprocs_video.analysis.tracks import TrackAnalysis
from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.commands.common.regions import build_region, load_zones
from reprocs_video.commands.report import write_run_report
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Footage, Frame
from reprocs_video.model import Model
from reprocs_video.results.model_file import load_model
from reprocs_video.results.writing.writer import Setup
from reprocs_video.settings import Settings

_TRAINING_BYTES = 24  # for each working pixel of each training frame, at the peak


class Chain:
    """Separates and analyses one source's frames. `setup` is what a writer needs to store them."""

    def __init__(
        self,
        recipe: Recipe,
        size: tuple[int, int],
        frame_rate: float,
        clock_at: Clock,
        executor: Executor | None,
    ) -> None:
        from reprocs_video.engine.separator import Separator  # numba takes a while to load

        settings, output = recipe.settings, recipe.output
        zones, model = load_zones(recipe, size), _load_model(recipe, size)
        if model is None:
            _check_memory(settings, size)
        region = build_region(recipe, zones)
        self.separator = Separator(settings, model=model, region=region, executor=executor)
        stillness = StillnessRule(output.still_speed, output.min_bout)
        self.analyser = Analyser(
            EventTracker(output.min_duration, output.merge_gap, frame_rate),
            TrackAnalysis(zones, frame_rate, settings.objects, stillness),
            clock_at,
            has_model=model is not None,
        )
        report = write_run_report if "report" in output.outputs else None
        self.setup = Setup(output, zones, region, recipe.describe(), report)

    def run(self, footage: Footage) -> Iterator[Analysed]:
        """Process footage in which the engine may look ahead."""
        return map(self.analyser.update, self.separator.run(footage))

    def step(self, frame: Frame) -> Analysed:
        """Process a camera's next frame at once."""
        return self.analyser.update(self.separator.step(frame))

    def plate(self) -> Frame | None:
        """The empty scene, if an output shows it."""
        is_needed = {"plate", "heatmap"} & set(self.setup.options.outputs)
        return self.separator.plate() if is_needed else None


def _load_model(recipe: Recipe, size: tuple[int, int]) -> Model | None:
    model = load_model(recipe.model) if recipe.model else None
    if model and model.plate.size != size:
        raise ReprocsError(
            "{}: learned on {}x{} pictures, but the video is {}x{}; "
            "save a model from this camera".format(recipe.model, *model.plate.size, *size)
        )
    return model


def _check_memory(settings: Settings, size: tuple[int, int]) -> None:
    """Fail now if training cannot get its memory. Allocating it untouched costs nothing."""
    factor = math.ceil(max(size) / settings.working_size)
    width, height = (side // factor for side in size)
    needed = width * height * settings.training_frames * _TRAINING_BYTES
    try:
        np.empty(needed, np.uint8)
    except MemoryError:
        raise ReprocsError(
            f"learning a scene at {width}x{height} takes about {needed / 1e9:.1f} GB of memory, "
            "which is not there; lower --working-size or --training-frames"
        ) from None
