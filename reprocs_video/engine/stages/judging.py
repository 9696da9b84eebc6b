"""Refines the support with the network: chooses the boxes that it sees, and their scale."""

import math

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, Plane, above, box_from, grown, square
from reprocs_video.engine.stages.attention import BOLD_LEVEL, TILE, boxes_around, tile_peaks
from reprocs_video.engine.stages.components import attached
from reprocs_video.engine.stages.network import NOTHING, Verdict, infer
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support
from reprocs_video.frame import Bytes, Floats

SENSITIVITY_SHIFT = 3.0  # logits for each factor of e in the sensitivity
THICK = 25  # cells across, from which a thing is halved. With less, cars abreast would merge
MAX_SCALE = 4


def judge(fit: Fit, sizes: Floats, busy: Plane, previous: Bytes | None = None) -> Verdict:
    """The verdict on the `busy` tiles. `previous` is the last picture's luma, if there is one."""
    verdict = Verdict.nothing(sizes.shape)
    luma = fit.picture[0] if previous is None else previous
    for box in boxes_around(busy):
        _judge_box(fit, luma, sizes[box], box, 1, verdict)
    return verdict


def refined(candidates: Support, verdict: Verdict, sensitivity: float) -> Support:
    logits = verdict.subject
    if sensitivity != 1:
        # What the network is sure is light or a shadow takes more than a shift to bring out.
        weight = SENSITIVITY_SHIFT + (1.5 * candidates.sizes.clip(0) if sensitivity > 1 else 0)
        logits = logits + weight * math.log(sensitivity)
    return candidates._replace(logits=logits, sides=verdict.sides)


def _judge_box(
    fit: Fit, previous: Bytes, sizes: Floats, box: Box, scale: int, verdict: Verdict
) -> None:
    """Judge thick things at half the size, which costs less and shows the network more of each.

    The other candidates, such as specks, are judged at `scale`. `sizes` are those in `box`.
    """
    core = _core(sizes, THICK * scale) if scale < MAX_SCALE else None
    if core is None:
        infer(fit, previous, box, scale, np.ones(sizes.shape, bool), verdict)
        return
    _judge_box(fit, previous, sizes, box, 2 * scale, verdict)
    named = above(np.maximum(verdict.subject[box], verdict.shade[box]), 0)
    is_open = grown(attached(grown(core, THICK * scale // 2), named), TILE * scale // 2) == 0
    np.copyto(verdict.subject[box], NOTHING, where=is_open)
    for inner in boxes_around(tile_peaks(sizes * is_open) > 0):
        infer(fit, previous, box_from(inner, box), scale, is_open[inner].copy(), verdict)


def _core(sizes: Floats, side: int) -> Plane | None:
    """The middles of the squares of `side` that are full of bold candidates, if there are any."""
    if min(sizes.shape) < side:
        return None
    core = cv2.erode(above(sizes, BOLD_LEVEL), square(side))
    return core if cv2.hasNonZero(core) else None
