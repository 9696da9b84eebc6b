"""Find footage that two files share, as when a recorder starts each with the seconds before."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import Bytes, Floats
from reprocs_video.video.joining.thumbnails import CHANGE, MIN_SHARE, Thumbnail

_MIN_FRAMES = 3
_CANDIDATES = 6  # alignments that are checked frame by frame
_MAX_MISMATCH = 0.1  # of all that moves in the overlap
_MAX_FRAME_MISMATCH = 0.25  # of what changes from one frame to the next


def find_overlap(earlier: Sequence[Thumbnail], later: Sequence[Thumbnail]) -> float | None:
    """The time in `earlier` from which `later` shows the same footage, if that is clear."""
    if min(len(earlier), len(later)) < _MIN_FRAMES:
        return None
    one, other = (np.stack([t.pixels[..., 0] for t in side]) for side in (earlier, later))
    starts = [start for start in _likely_starts(one, other) if _is_repeat(one[start:], other)]
    starts = [start for start in starts if _is_exact(one[start:], other)] or starts
    if any(_is_cycle(one, other, len(one) - start) for start in starts):
        return None
    # Slow movement fits several neighbouring starts, and what repeats itself fits distant ones.
    is_clear = starts and 2 * (max(starts) - min(starts)) <= len(one) - max(starts)
    return earlier[starts[0]].time if is_clear else None


def _likely_starts(one: Bytes, other: Bytes) -> list[int]:
    """The frames of `one` from which its changes correlate best with those of `other`."""
    steps, other_steps = _steps(one), _steps(other)
    products = steps @ other_steps.T
    energy, other_energy = (np.square(s).sum(axis=1) for s in (steps, other_steps))
    scores = np.zeros(len(one) - _MIN_FRAMES + 1)
    for start in range(len(scores)):
        shared = products.diagonal(-start)
        norm = np.sqrt(energy[start:][: len(shared)].sum()) * np.sqrt(
            other_energy[: len(shared)].sum()
        )
        scores[start] = shared.sum() / max(norm, 1)
    beside = np.pad(scores, 1)
    (peaks,) = np.nonzero((scores > beside[:-2]) & (scores >= beside[2:]) & (scores > 0))
    return sorted(map(int, peaks), key=lambda start: -scores[start])[:_CANDIDATES]


def _steps(pictures: Bytes) -> Floats:
    """(frames - 1, cells): what changes from each frame to the next, at half the size."""
    halved = np.stack([cv2.pyrDown(picture).ravel() for picture in pictures])
    return np.subtract(halved[1:], halved[:-1], dtype=np.float32)


def _is_repeat(one: Bytes, other: Bytes) -> bool:
    """Whether they show the same for as long as both last. Two still scenes prove nothing."""
    if min(len(one), len(other)) < _MIN_FRAMES:
        return False
    if _is_exact(one, other):
        return True
    one, other = one[: len(other)], other[: len(one)]
    moved = _changed(one, one[:1])
    mismatch = _changed(one, other).mean(axis=(1, 2))
    usual_step = np.percentile(_changed(one[1:], one[:-1]).mean(axis=(1, 2)), 90)
    return bool(
        moved.any(axis=0).mean() > MIN_SHARE
        and mismatch.mean() < _MAX_MISMATCH * moved.mean()
        and mismatch.max() < MIN_SHARE + _MAX_FRAME_MISMATCH * usual_step
    )


def _is_exact(one: Bytes, other: Bytes) -> bool:
    """Whether even their noise is the same, as when a recorder has stored the same packets."""
    one, other = one[: len(other)], other[: len(one)]
    if len(one) < _MIN_FRAMES or not np.array_equal(one, other):
        return False
    return bool((one[1:] != one[:-1]).any(axis=(1, 2)).mean() > 0.5)


def _is_cycle(one: Bytes, other: Bytes, period: int) -> bool:
    """Whether either repeats itself after as many frames, as a fan or a beacon does."""
    is_same = _is_exact if _is_exact(one[-period:], other) else _is_repeat
    return any(is_same(side[:period], side[period:]) for side in (one[::-1], other))


def _changed(one: Bytes, other: Bytes) -> NDArray[np.bool_]:
    return np.maximum(one, other) - np.minimum(one, other) > CHANGE
