"""Labelled scenes, altered copies of them, and the score of masks against their truth."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from benchmarks.accuracy.disturbances import write_disturbed
from benchmarks.tools import CACHE, derived, pictures

FOREGROUND, BACKGROUND = 255, 0  # any other level in the truth is not scored

# For each alteration, ffmpeg's filter for the video and for the truth.
ALTERATIONS = {
    "twice the size": ("scale=2*iw:2*ih:flags=bicubic", "scale=2*iw:2*ih:flags=neighbor"),
    "every other frame": ("framestep=2", "framestep=2"),
}


@dataclass(frozen=True)
class Scene:
    name: str
    video: Path
    truth: Path

    def altered(self, alteration: str) -> "Scene":
        for_video, for_truth = ALTERATIONS[alteration]
        video = derived(self.video, "-vf", for_video, "-crf", "12", "-preset", "veryfast")
        return Scene(self.name, video, derived(self.truth, "-vf", for_truth, "-c:v", "ffv1"))

    def disturbed(self, kind: str) -> "Scene":
        """It is written once, and cached."""
        folder = CACHE / f"{self.name}+{kind}-{self.video.stat().st_size}"
        if not folder.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            unfinished = Path(mkdtemp(dir=CACHE))
            write_disturbed(self.video, self.truth, kind, unfinished)
            unfinished.replace(folder)
        return Scene(f"{self.name}+{kind}", folder / "video.mp4", folder / "truth.mkv")

    def is_scored_from_the_start(self) -> bool:
        return bool(np.isin(next(pictures(self.truth, "gray")), (FOREGROUND, BACKGROUND)).any())

    def f_measure(self, masks: Iterable[np.ndarray]) -> float:
        """2·TP / (2·TP + FP + FN) over all scored pixels. Each frame must have a mask."""
        hits = errors = 0
        for mask, truth in zip(masks, pictures(self.truth, "gray"), strict=True):
            found, wanted = mask.astype(bool, copy=False), truth == FOREGROUND
            hits += np.count_nonzero(found & wanted)
            errors += np.count_nonzero(found & (truth == BACKGROUND) | wanted & ~found)
        return 2 * hits / (2 * hits + errors) if errors else 1.0


def find_scenes(footage: Path) -> list[Scene]:
    truths = sorted(footage.glob("*/truth.mkv"))
    return [Scene(truth.parent.name, truth.with_name("video.mp4"), truth) for truth in truths]
