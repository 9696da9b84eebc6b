"""Where things moved: how often each place was covered or uncovered in the masks."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.commands.report.player import Player
from reprocs_video.frame import Floats
from reprocs_video.sampling import spread

_GLIMPSE_FRAMES = 4
_MAX_GLIMPSES = 600
_ENOUGH_GLIMPSES = 100


class Heat(NamedTuple):
    values: Floats
    is_sampled: bool


def heat_map(
    masks: Player, active: NDArray[np.float64], size: tuple[int, int], budget: float
) -> Heat:
    """Add up the changes of the masks at the `active` times, or at an even sample of them.

    Changes are counted rather than cover, so that a parked car does not outshine the road.
    """
    spans, is_sampled = _affordable_spans(masks, active, budget)
    changes = np.zeros(size[::-1], np.float32)
    for start, end in spans:
        for before, after in pairwise(masks.pictures(start, end, size, grey=True)):
            cv2.accumulate(cv2.absdiff(before, after), changes)
    blurred = cv2.GaussianBlur(changes, (0, 0), max(size) / 160)
    return Heat(np.asarray(blurred, np.float32), is_sampled)


def _affordable_spans(
    masks: Player, active: NDArray[np.float64], budget: float
) -> tuple[list[tuple[float, float]], bool]:
    if not len(active):
        return [], False
    groups = np.searchsorted(masks.keyframes, active + masks.frame_seconds / 2)
    parts = np.split(active, np.flatnonzero(np.diff(groups)) + 1)
    spans = [(float(part[0]), float(part[-1])) for part in parts]
    share = budget / sum(masks.cost(*span) for span in spans)
    if share >= 1:
        return spans, False
    # Frames just after a keyframe cost least, and with enough of them they sample best.
    glimpse = _GLIMPSE_FRAMES * masks.frame_seconds
    glimpses = [(a, a + glimpse) for a, _ in spans if a - masks.keyframe_before(a) < glimpse]
    if len(glimpses) >= max(_ENOUGH_GLIMPSES, share * len(spans)):
        count = min(_MAX_GLIMPSES, budget / masks.cost(*glimpses[0]))
        return spread(glimpses, max(1, int(count))), True
    return spread(spans, max(1, int(share * len(spans)))), True
