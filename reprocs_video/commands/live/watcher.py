"""Steps the engine through a feed whose footage has gaps."""

import math
from dataclasses import replace

import numpy as np

from reprocs_video.engine.separator import Separator
from reprocs_video.frame import Frame
from reprocs_video.separation import Separation
from reprocs_video.settings import Settings

_SETTLE_SECONDS = 1.0  # a camera that has just restarted is still finding its exposure


class Watcher:
    """The engine, kept from taking what changed during a gap for something that moves."""

    def __init__(self, engine: Separator) -> None:
        self.engine = engine
        self._settled = -math.inf

    def resume(self, time: float) -> None:
        """Footage is missing before `time`."""
        self._settled = time + _SETTLE_SECONDS

    def set_sensitivity(self, sensitivity: float) -> None:
        if sensitivity != self.engine.settings.sensitivity:
            self.engine.settings = replace(self.engine.settings, sensitivity=sensitivity)

    def step(self, frame: Frame) -> Separation:
        separation = self.engine.step(frame)
        if frame.time >= self._settled:
            return separation
        return replace(separation, blobs=tuple(b._replace(moving=False) for b in separation.blobs))


def warm_up() -> None:
    """Load or compile the engine's kernels now, while no frame is waiting for them."""
    scene = np.random.default_rng(0).integers(60, 200, (8, 12, 3), np.uint8)
    scene = scene.repeat(8, axis=0).repeat(8, axis=1)
    # At half size, because a reduced picture needs kernels of its own.
    engine = Separator(Settings(lookahead=0.2, block_seconds=0.1, working_size=48))
    while engine.learning:
        engine.step(scene)
    for step in range(16):
        picture = scene.copy()
        picture[24:40, 4 * step : 4 * step + 16] = 255
        separation = engine.step(picture)
        _ = separation.foreground_frame, separation.background_frame
