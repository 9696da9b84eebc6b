"""Tell from the pictures whether one file carries on from another."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.frame import BLACK, NEUTRAL, Floats
from reprocs_video.video.joining.thumbnails import CHANGE, MIN_SHARE, SIDE, Thumbnail

EDGE_SECONDS = 1.2  # that are looked at on each side: enough for a burnt-in clock to tick
_REACH = SIDE // 16  # cells that a subject may go while a recorder changes files
_OTHER_VIEW = 0.25  # of the picture
_MIN_TRAVEL = 2.5  # cells that change in all of an edge, over those that do in one step
_MAX_LEAP = 0.7  # change at a crossed seam, over that from one end of an edge to the other


class Seam(NamedTuple):
    jumps: bool = False
    """Whether more has changed than the movement on both sides explains."""
    changes_view: bool = False
    is_crossed: bool = False
    """Whether something travels on both sides, and has gone only a little way between them."""


def judge_seam(ending: Sequence[Thumbnail], beginning: Sequence[Thumbnail]) -> Seam:
    """Compare one file's last frames with the next one's first."""
    last, first = ([*map(_from_black, side)] for side in (ending, beginning))
    before, after = ([_changed(*pair) for pair in pairwise(side)] for side in (last, first))
    seam = _changed(last[-1], first[0])
    busy = _near(before, seam.shape) & _near(after, seam.shape)
    usual = max((np.mean(step & ~busy) for step in before + after), default=0)
    jumps = np.mean(seam & ~busy) > 2 * usual + MIN_SHARE
    most = max((step.mean() for step in before + after), default=0)
    changes_view = seam.mean() > most + _OTHER_VIEW
    travels = _travels(last[::-1], before) and _travels(first, after)
    drift = min(_changed(side[0], side[-1]).mean() for side in (last, first))
    is_crossed = travels and seam.mean() < _MAX_LEAP * drift
    return Seam(bool(jumps or changes_view), bool(changes_view), bool(is_crossed))


def _travels(pictures: list[Floats], steps: list[NDArray[np.bool_]]) -> bool:
    """A clock changes the same cells at every tick, and a subject ever new ones."""
    if not steps:
        return False
    swept = np.any([_changed(pictures[0], picture) for picture in pictures[1:]], axis=0)
    return bool(swept.mean() > max(_MIN_TRAVEL * max(step.mean() for step in steps), MIN_SHARE))


def _from_black(thumbnail: Thumbnail) -> Floats:
    return np.subtract(thumbnail.pixels, (BLACK, NEUTRAL, NEUTRAL), dtype=np.float32)


def _changed(one: Floats, other: Floats) -> NDArray[np.bool_]:
    """A change of exposure is none."""
    gain = np.median(np.maximum(other[..., 0], 1) / np.maximum(one[..., 0], 1))
    return np.abs(other - gain * one).max(axis=2) > CHANGE


def _near(changes: list[NDArray[np.bool_]], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    anywhere = np.any([np.zeros(shape, bool), *changes], axis=0).astype(np.uint8)
    return cv2.dilate(anywhere, np.ones((2 * _REACH + 1,) * 2, np.uint8)) > 0
