"""Compare masks with true masks, pixel by pixel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product, zip_longest
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Bytes, Frame
from reprocs_video.results.folder import is_result
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.video import Video, open_video, read_picture

Mask = NDArray[np.bool_]

# Halfway between labels: 0 and 50 (shadow) are background, 85, 128 and 170 are not scored.
_BACKGROUND_BELOW, _FOREGROUND_ABOVE = 68, 212
_MAX_TINT = 12  # chroma levels from neutral; coding noise in a grey video stays under it
_GREY_OF_LUMA = ((np.arange(256) - BLACK) * 255 / (WHITE - BLACK)).round().clip(0, 255).astype("u1")


@dataclass(frozen=True)
class Score:
    """Counts of scored pixels. Scores can be added. A ratio that would be 0 / 0 is None."""

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    true_negatives: int = 0
    frames: int = 0
    """The number of frames with any scored pixel."""

    @classmethod
    def of(cls, mask: Mask, truth: Bytes, region: Mask | None = None) -> "Score":
        """Score one mask against grey labels, inside `region` if there is one."""
        present, absent = truth > _FOREGROUND_ABOVE, truth < _BACKGROUND_BELOW
        if region is not None:
            present, absent = present & region, absent & region
        hits, false_alarms, positives, negatives = (
            int(np.count_nonzero(pixels))
            for pixels in (mask & present, mask & absent, present, absent)
        )
        is_scored = int(positives + negatives > 0)
        return cls(hits, false_alarms, positives - hits, negatives - false_alarms, is_scored)

    def __add__(self, other: "Score") -> "Score":
        return Score(*(count + getattr(other, name) for name, count in vars(self).items()))

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.false_positives)

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.false_negatives)

    @property
    def f_measure(self) -> float | None:
        return _share(2 * self.true_positives, self.false_positives + self.false_negatives)


def _share(right: int, wrong: int) -> float | None:
    return right / (right + wrong) if right + wrong else None


def score_masks(masks: Path, truth: Path) -> Score:
    """Score a mask video, folder of pictures or result folder against a video or folder of truth.

    A changedetection.net scene may be given whole; its ROI and temporal ROI then apply.
    """
    if (truth / "groundtruth").is_dir():
        truth = truth / "groundtruth"
    with open_video(_masks_in(masks)) as found, open_video(truth) as true:
        if _size(found) != _size(true):
            raise ReprocsError(
                f"{masks} is {_size(found)} but {truth} is {_size(true)}; they must be one size"
            )
        region, scored = _region(truth, true), _scored_frames(truth)
        # In either input, foreground may be 1 or 255. Score each guess until a frame refutes it.
        totals = dict.fromkeys(product((1, 255), repeat=2), Score())
        for number, frames in enumerate(_frame_pairs(found, true), 1):
            mask, labels = _grey(frames[0], found), _grey(frames[1], true)
            for guess in list(totals):
                mask_white, truth_white = guess
                if mask.max() > mask_white or labels.max() > truth_white:
                    del totals[guess]
                elif scored is None or number in scored:
                    truth_levels = labels * np.uint8(255 // truth_white)
                    totals[guess] += Score.of(mask > mask_white // 2, truth_levels, region)
    total = totals[min(totals)]
    if not total.frames:
        raise ReprocsError(f"{truth}: no pixel is scored; 255 is foreground and 0 is background")
    return total


def _masks_in(path: Path) -> Path:
    if not is_result(path):
        return path
    for name in ("mask", "pngs"):
        if (path / FILE_NAMES[name]).exists():
            return path / FILE_NAMES[name]
    raise ReprocsError(f"{path}: this result has no masks; separate again with --outputs mask")


def _size(video: Video) -> str:
    return f"{video.info.width}x{video.info.height}"


def _frame_pairs(found: Video, true: Video) -> Iterator[tuple[Frame, Frame]]:
    found_count = true_count = 0
    for mask, labels in zip_longest(found, true):
        found_count += mask is not None
        true_count += labels is not None
        if mask is not None and labels is not None:
            yield mask, labels
    for video in (found, true):
        if video.damage:
            raise ReprocsError(f"{video.info.name}: {video.damage}; score a whole copy")
        if video.changes_size:
            raise ReprocsError(f"{video.info.name}: its frames differ in size; make them one size")
    if found_count != true_count:
        raise ReprocsError(
            f"{found.info.name} has {found_count} frames but {true.info.name} has {true_count}; "
            "they must be one length"
        )


def _grey(frame: Frame, video: Video) -> Bytes:
    ends = [end for plane in (frame.u, frame.v) for end in (int(plane.min()), int(plane.max()))]
    if max(abs(end - NEUTRAL) for end in ends) > _MAX_TINT:
        raise ReprocsError(
            f"{video.info.name}: in colour at {frame.time:.2f} s; masks are white on black"
        )
    return np.asarray(cv2.LUT(frame.y, _GREY_OF_LUMA), np.uint8)


def _scene_file(truth: Path, name: str) -> Path | None:
    """Find one of a scene's files, which lie in or next to its `groundtruth` folder."""
    if not truth.is_dir():
        return None
    folder = truth.resolve()
    places = [folder, folder.parent] if folder.name.lower() == "groundtruth" else [folder]
    return next((place / name for place in places if (place / name).is_file()), None)


def _region(truth: Path, video: Video) -> Mask | None:
    path = _scene_file(truth, "ROI.bmp")
    if path is None:
        return None
    region: Mask = read_picture(path).max(axis=2) > 127
    if region.shape != (video.info.height, video.info.width):
        raise ReprocsError(f"{path}: not {_size(video)} as the truth is; resize or remove it")
    return region


def _scored_frames(truth: Path) -> range | None:
    path = _scene_file(truth, "temporalROI.txt")
    if path is None:
        return None
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise ReprocsError(f"{path}: {error.strerror}; check its permissions") from error
    numbers = re.fullmatch(r"\s*(\d{1,12})[\s,;]+(\d{1,12})\s*", text)
    if numbers is None or int(numbers[1]) > int(numbers[2]):
        raise ReprocsError(
            f"{path}: must hold the first and last scored frame in UTF-8 text, as in `470 1700`"
        )
    return range(int(numbers[1]), int(numbers[2]) + 1)
