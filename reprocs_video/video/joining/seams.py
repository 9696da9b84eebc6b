"""Compare the pictures of two files: does the later carry on from the earlier, or repeat it?

The frames are compared as miniatures, in which noise and coding artefacts don't show. A seam is
where two files meet, and an edge is the footage on one side of it.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Floats, Frame
from reprocs_video.video import Video, VideoInfo, open_video

EDGE_SECONDS = 1.2  # compared on each side of a seam; long enough for a burnt-in clock to tick
_SIDE = 160  # cells along a miniature's longer side
_CHANGE = 12  # grey levels by which a cell must differ to count as changed
_MIN_SHARE = 0.002  # of the cells; a smaller change is a speck, or a digit of a clock
_MIN_FRAMES, _MAX_FRAMES = 3, 1800  # to compare; the maximum bounds the memory
_REACH = _SIDE // 16  # cells that a subject may move while a recorder changes files
_OTHER_VIEW = 0.25  # share of the picture that must change to make it another view
_JUMP_FACTOR = 2  # change across a seam, relative to the most in one step, that is a jump
_MIN_TRAVEL = 2.5  # cells changed over a whole edge, relative to those changed in one step
_MAX_LEAP = 0.7  # change across a crossed seam, relative to the change over a whole edge
_CANDIDATES = 6  # alignments of an overlap that are checked frame by frame
_MAX_MISMATCH = 0.1  # relative to all that moves in the overlap
_MAX_FRAME_MISMATCH = 0.25  # relative to the usual change from one frame to the next
_USUAL_PERCENTILE = 90

_Mask = NDArray[np.bool_]


class Miniature(NamedTuple):
    time: float
    pixels: Bytes
    """(height, width, 3), in YUV."""


@dataclass(frozen=True, eq=False)
class File:
    """One of the files to join. `fps` is the rate to read it at if it has no timestamps."""

    path: Path
    info: VideoInfo
    fps: float | None

    @property
    def length(self) -> float:
        return self.info.duration or 0.0

    def read(self, start: float, seconds: float) -> list[Miniature]:
        """Read `seconds` from `start`. Return nothing if it has no frames there."""
        end = start + self._limited(seconds)
        with suppress(ReprocsError), self._open(start=start, end=end) as video:
            return [*map(_miniature, video)]
        return []

    def read_ending(self, seconds: float) -> list[Miniature]:
        """Read the last `seconds`. A file that ends before its header says is decoded whole."""
        seconds = self._limited(seconds)
        with suppress(ReprocsError), self._open(start=max(self.length - seconds, 0)) as video:
            return _last_of(video, seconds)
        with self._open() as video:
            return _last_of(video, seconds)

    def _open(self, **options: float) -> Video:
        return open_video(self.path, fps=self.fps, **options)

    def _limited(self, seconds: float) -> float:
        rate = self.info.frame_rate
        return min(max(seconds, (_MIN_FRAMES + 1) / rate), _MAX_FRAMES / rate)


def _last_of(frames: Iterable[Frame], seconds: float) -> list[Miniature]:
    last: deque[Miniature] = deque(maxlen=_MAX_FRAMES)
    for frame in frames:
        last.append(_miniature(frame))
        while frame.time - last[0].time > seconds:
            last.popleft()
    return list(last)


def _miniature(frame: Frame) -> Miniature:
    scale = min(_SIDE / max(frame.size), 1)
    size = [max(round(side * scale), 1) for side in frame.size]
    planes = [cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in frame.planes]
    return Miniature(frame.time, np.dstack(planes))


class Seam(NamedTuple):
    jumps: bool = False
    """Whether more has changed than the movement on both sides explains."""
    changes_view: bool = False
    is_crossed: bool = False
    """Whether a moving subject is seen to carry on from one file into the next."""


def judge_seam(ending: Sequence[Miniature], beginning: Sequence[Miniature]) -> Seam:
    """Compare one file's last frames with the next one's first."""
    last, first = ([*map(_from_black, side)] for side in (ending, beginning))
    before, after = ([_changed(*pair) for pair in pairwise(side)] for side in (last, first))
    seam = _changed(last[-1], first[0])
    busy = _near(before, seam.shape) & _near(after, seam.shape)
    usual = max((np.mean(step & ~busy) for step in before + after), default=0)
    jumps = np.mean(seam & ~busy) > _JUMP_FACTOR * usual + _MIN_SHARE
    most = max((step.mean() for step in before + after), default=0)
    changes_view = seam.mean() > most + _OTHER_VIEW
    travels = _travels(last[::-1], before) and _travels(first, after)
    drift = min(_changed(side[0], side[-1]).mean() for side in (last, first))
    is_crossed = travels and seam.mean() < _MAX_LEAP * drift
    return Seam(bool(jumps or changes_view), bool(changes_view), bool(is_crossed))


def _travels(pictures: list[Floats], steps: list[_Mask]) -> bool:
    """Whether a subject moves through the pictures. A burnt-in clock keeps to the same cells."""
    if not steps:
        return False
    swept = np.any([_changed(pictures[0], picture) for picture in pictures[1:]], axis=0)
    return bool(swept.mean() > max(_MIN_TRAVEL * max(step.mean() for step in steps), _MIN_SHARE))


def _from_black(miniature: Miniature) -> Floats:
    return np.subtract(miniature.pixels, (BLACK, NEUTRAL, NEUTRAL), dtype=np.float32)


def _changed(one: Floats, other: Floats) -> _Mask:
    """The cells that differ, after correcting for a change of exposure."""
    gain = np.median(np.maximum(other[..., 0], 1) / np.maximum(one[..., 0], 1))
    return np.abs(other - gain * one).max(axis=2) > _CHANGE


def _near(changes: list[_Mask], shape: tuple[int, ...]) -> _Mask:
    """The cells within reach of any change."""
    anywhere = np.any([np.zeros(shape, bool), *changes], axis=0).astype(np.uint8)
    return cv2.dilate(anywhere, np.ones((2 * _REACH + 1,) * 2, np.uint8)) > 0


def find_overlap(earlier: Sequence[Miniature], later: Sequence[Miniature]) -> float | None:
    """The time in `earlier` from which `later` shows the same footage, if that is clear."""
    if min(len(earlier), len(later)) < _MIN_FRAMES:
        return None
    one, other = (np.stack([t.pixels[..., 0] for t in side]) for side in (earlier, later))
    starts = [start for start in _likely_starts(one, other) if _is_repeat(one[start:], other)]
    starts = [start for start in starts if _is_exact(one[start:], other)] or starts
    if any(_is_cycle(one, other, len(one) - start) for start in starts):
        return None
    # Neighbouring starts all fit slow movement. Distant ones mean periodic movement: no proof.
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
        norms = np.sqrt([energy[start:][: len(shared)].sum(), other_energy[: len(shared)].sum()])
        scores[start] = shared.sum() / max(norms.prod(), 1)
    beside = np.pad(scores, 1)
    (peaks,) = np.nonzero((scores > beside[:-2]) & (scores >= beside[2:]) & (scores > 0))
    return sorted(map(int, peaks), key=lambda start: -scores[start])[:_CANDIDATES]


def _steps(pictures: Bytes) -> Floats:
    """(frames - 1, cells): what changes from each frame to the next, at half the size."""
    halved = np.stack([cv2.pyrDown(picture).ravel() for picture in pictures])
    return np.subtract(halved[1:], halved[:-1], dtype=np.float32)


def _is_repeat(one: Bytes, other: Bytes) -> bool:
    """Whether both show the same movement until the shorter ends. Still scenes never match."""
    if min(len(one), len(other)) < _MIN_FRAMES:
        return False
    if _is_exact(one, other):
        return True
    one, other = one[: len(other)], other[: len(one)]
    moved = _differs(one, one[:1])
    mismatch = _differs(one, other).mean(axis=(1, 2))
    usual_step = np.percentile(_differs(one[1:], one[:-1]).mean(axis=(1, 2)), _USUAL_PERCENTILE)
    return bool(
        moved.any(axis=0).mean() > _MIN_SHARE
        and mismatch.mean() < _MAX_MISMATCH * moved.mean()
        and mismatch.max() < _MIN_SHARE + _MAX_FRAME_MISMATCH * usual_step
    )


def _is_exact(one: Bytes, other: Bytes) -> bool:
    """Whether even their noise is the same, as when a recorder has stored the same packets."""
    one, other = one[: len(other)], other[: len(one)]
    if len(one) < _MIN_FRAMES or not np.array_equal(one, other):
        return False
    return bool((one[1:] != one[:-1]).any(axis=(1, 2)).mean() > 0.5)


def _is_cycle(one: Bytes, other: Bytes, period: int) -> bool:
    """Whether either repeats itself after `period` frames, as a fan or a beacon does."""
    is_same = _is_exact if _is_exact(one[-period:], other) else _is_repeat
    return any(is_same(side[:period], side[period:]) for side in (one[::-1], other))


def _differs(one: Bytes, other: Bytes) -> _Mask:
    return np.maximum(one, other) - np.minimum(one, other) > _CHANGE
