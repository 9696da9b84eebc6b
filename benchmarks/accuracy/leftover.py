"""How much of the subjects a background still shows. It suits a still camera in steady light."""

import warnings
from collections.abc import Iterable
from itertools import repeat

import cv2
import numpy as np

from benchmarks.accuracy.disturbances import UNSCORED
from benchmarks.accuracy.scenes import FOREGROUND, Scene
from benchmarks.tools import pictures

STEADY_SCENES = (
    "cdnet-PETS2006", "cdnet-busStation", "cdnet-highway", "cdnet-office", "sbi-Board",
    "sbi-CAVIAR1", "sbi-CaVignal", "sbi-HallAndMonitor", "sbi-HighwayI", "sbi-PeopleAndFoliage",
)  # fmt: skip
VISIBLE = 30  # levels of red, green or blue by which a leftover differs from the empty scene
PLATE_SAMPLES, MEDIAN_SAMPLES = 80, 60
MIN_EMPTY_SAMPLES = 3  # for the empty scene to be known at a pixel


class Plates:
    """A scene's true empty picture, and its plain temporal median."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        truths = enumerate(pictures(scene.truth, "gray"))
        scored = [index for index, truth in truths if (truth != UNSCORED).any()]
        chosen = set(scored[:: max(1, len(scored) // PLATE_SAMPLES)])
        emptied, samples = [], []
        pairs = zip(pictures(scene.video, "rgb24"), pictures(scene.truth, "gray"), strict=True)
        for index, (frame, truth) in enumerate(pairs):
            if index % max(1, scored[-1] // MEDIAN_SAMPLES) == 0:
                samples.append(frame)
            if index in chosen:
                hidden = cv2.dilate((truth == FOREGROUND).view(np.uint8), np.ones((7, 7))) > 0
                emptied.append(np.where(hidden[..., None], np.float32("nan"), frame))
        with warnings.catch_warnings(action="ignore"):  # of pixels that are never empty
            self._empty = np.nan_to_num(np.nanmedian(emptied, 0)).astype(np.uint8)
        self._is_known = sum(np.isfinite(frame[..., 0]) for frame in emptied) >= MIN_EMPTY_SAMPLES
        self._median = np.median(samples, 0).astype(np.uint8)

    def left_in(self, backgrounds: Iterable[np.ndarray]) -> float:
        """The share of the subjects' pixels that these RGB pictures still show."""
        left = total = 0
        for background, truth in zip(
            backgrounds, pictures(self._scene.truth, "gray"), strict=False
        ):
            subject = (truth == FOREGROUND) & self._is_known
            if subject.any():
                apart = cv2.blur(cv2.absdiff(background, self._empty), (3, 3))[subject].max(1)
                left, total = left + np.count_nonzero(apart > VISIBLE), total + len(apart)
        return left / total

    def left_in_median(self) -> float:
        return self.left_in(repeat(self._median))
