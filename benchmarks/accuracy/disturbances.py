"""Writes a labelled scene again with something that happens to real cameras.

Each disturbance takes an RGB frame, its truth, and the frames since the trouble began.
"""

from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.tools import pictures

UNSCORED = 128
Pair = tuple[np.ndarray, np.ndarray]


def cloud(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    x, y = _places(frame)
    return frame * (1 + 0.3 * min(since / 50, 1) * np.sin(3 * x + y - since / 25)), truth


def lamp(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    x, y = _places(frame)
    pool = np.exp(-((x - 0.3) ** 2 + (y - 0.4) ** 2) / 0.25) * (0.7, 0.55, 0.3)
    return frame * (1 + pool * (since // 120 % 2 == 0)), truth


def infrared(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    if since < 3:
        return np.full_like(frame, 250), np.zeros_like(truth)
    x, y = _places(frame)
    grey = 255 * (frame @ [[0.7], [0.3], [0]] / 255) ** 0.7
    return (grey * (1 - (x - 0.5) ** 2 - (y - 0.5) ** 2)).repeat(3, 2), truth


def dusk(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    fade = min(since / 100, 1)
    return frame * (1 - 0.6 * fade) + np.random.default_rng(since).normal(
        0, 5 * fade, frame.shape
    ), truth


def shake(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    return _shifted(frame, truth, *np.random.default_rng(since).uniform(-3, 3, 2))


def bump(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    return _shifted(frame, truth, 13, -7)


def dropout(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    return (np.full_like(frame, 128), np.zeros_like(truth)) if since % 100 < 5 else (frame, truth)


def cut(frame: np.ndarray, truth: np.ndarray, since: int) -> Pair:
    return frame[::-1, ::-1], truth[::-1, ::-1]


DISTURBANCES: dict[str, Callable[[np.ndarray, np.ndarray, int], Pair]] = {
    kind.__name__: kind for kind in (cloud, lamp, infrared, dusk, shake, bump, dropout, cut)
}


def write_disturbed(video: Path, truth: Path, kind: str, folder: Path) -> None:
    """The trouble starts a third of the way through the scored frames."""
    truths = list(pictures(truth, "gray"))
    scored = [index for index, labels in enumerate(truths) if (labels != UNSCORED).any()]
    onset = scored[len(scored) // 3]
    with av.open(folder / "video.mp4", "w") as clip, av.open(folder / "truth.mkv", "w") as masks:
        lossy = clip.add_stream("libx264", 25, {"crf": "18", "preset": "veryfast", "threads": "1"})
        lossless = masks.add_stream("ffv1", 25, pix_fmt="gray")
        lossy.height, lossy.width = lossless.height, lossless.width = truths[0].shape
        for index, pair in enumerate(zip(pictures(video, "rgb24"), truths, strict=True)):
            pair = DISTURBANCES[kind](*pair, index - onset) if index >= onset else pair
            frame, labels = (np.ascontiguousarray(part.clip(0, 255), np.uint8) for part in pair)
            clip.mux(lossy.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            masks.mux(lossless.encode(av.VideoFrame.from_ndarray(labels, "gray")))
        clip.mux(lossy.encode())
        masks.mux(lossless.encode())


def _places(frame: np.ndarray) -> Pair:
    height, width = frame.shape[:2]
    return np.linspace(0, 1, width)[:, None], np.linspace(0, 1, height)[:, None, None]


def _shifted(frame: np.ndarray, truth: np.ndarray, right: float, down: float) -> Pair:
    shift, size = np.array([[1, 0, right], [0, 1, down]], float), truth.shape[::-1]
    return (
        cv2.warpAffine(frame, shift, size, borderMode=cv2.BORDER_REFLECT),
        cv2.warpAffine(truth, shift, size, flags=cv2.INTER_NEAREST, borderValue=UNSCORED),
    )
