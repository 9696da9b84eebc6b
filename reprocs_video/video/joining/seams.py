"""Tell from the pictures whether one file carries on from another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import BLACK, NEUTRAL, Floats, Frame

EDGE_SECONDS = 1.2  # that are looked at on each side: enough for a burnt-in clock to tick
_SIDE = 160  # cells along a thumbnail's longer side
_CHANGE = 12.0  # grey levels
_REACH = _SIDE // 16  # cells that a subject may go while a recorder changes files
_MIN_JUMP, _OTHER_VIEW = 0.002, 0.25  # shares of the picture


class Seam(NamedTuple):
    jumps: bool = False
    """Whether more has changed than the movement on both sides explains."""
    changes_view: bool = False
    is_crossed: bool = False
    """Whether something moves on both sides, in about the same place."""


def thumbnail(frame: Frame) -> Floats:
    """(height, width, 3), with black at 0: small, so that noise and keyframes don't show."""
    scale = min(_SIDE / max(frame.size), 1)
    size = [max(round(side * scale), 1) for side in frame.size]
    planes = [cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in frame.planes]
    return np.subtract(np.dstack(planes), (BLACK, NEUTRAL, NEUTRAL), dtype=np.float32)


def judge_seam(ending: Sequence[Floats], beginning: Sequence[Floats]) -> Seam:
    """Compare the thumbnails of one file's last frames with those of the next one's first."""
    before, after = ([_changed(*pair) for pair in pairwise(side)] for side in (ending, beginning))
    seam = _changed(ending[-1], beginning[0])
    crossed = _near(before, seam.shape) & _near(after, seam.shape)
    usual = max((np.mean(step & ~crossed) for step in before + after), default=0)
    jumps = np.mean(seam & ~crossed) > 2 * usual + _MIN_JUMP
    most = max((step.mean() for step in before + after), default=0)
    changes_view = seam.mean() > most + _OTHER_VIEW
    return Seam(bool(jumps or changes_view), bool(changes_view), bool(crossed.any()))


def _changed(one: Floats, other: Floats) -> NDArray[np.bool_]:
    """A change of exposure is none."""
    gain = np.median(np.maximum(other[..., 0], 1) / np.maximum(one[..., 0], 1))
    return np.abs(other - gain * one).max(axis=2) > _CHANGE


def _near(changes: list[NDArray[np.bool_]], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    anywhere = np.any([np.zeros(shape, bool), *changes], axis=0).astype(np.uint8)
    return cv2.dilate(anywhere, np.ones((2 * _REACH + 1,) * 2, np.uint8)) > 0
