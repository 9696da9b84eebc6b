"""Refines the support with a small network, which runs only near the candidates.

`training/` draws the scenes that it learned from.
"""

import math
import os
import sys
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, Plane, above, grown, shrunk, square, whole
from reprocs_video.engine.stages.attention import (
    BOLD_LEVEL,
    TILE,
    boxes_around,
    busy_tiles,
    tiles_of,
)
from reprocs_video.engine.stages.features import features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import NOTHING, Support, Verdict, attached, threshold
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Floats

SENSITIVITY_SHIFT = 3.0  # logits for each factor of e in the sensitivity
THICK = (25, 35)  # cells across, at full and at half size, from which a thing is halved again

_STRIDE = 16  # cells: a box's sides are multiples of the network's coarsest step


class _Inputs(NamedTuple):
    """The planes that `features` takes."""

    picture: Plane
    background: Plane
    previous: Plane
    noise: Plane


def judge(fit: Fit, where: Plane | None = None) -> Verdict:
    """The network's verdict on a still picture: around the mask `where`, or all that differs."""
    sizes = threshold(fit, 1).sizes
    return _verdict(fit, None, sizes, busy_tiles(sizes) if where is None else tiles_of(where))


def refine(
    candidates: Support, busy: Plane, fit: Fit, previous: Bytes | None, sensitivity: float
) -> Support:
    """Judge the `busy` tiles. `previous` is the last picture's luma."""
    sizes = candidates.sizes
    verdict = _verdict(fit, previous, sizes, busy)
    logits = verdict.subject_not_ghost
    if sensitivity != 1:
        # What the network is sure is light or a shadow takes more than a shift to bring out.
        weight = SENSITIVITY_SHIFT + (1.5 * sizes.clip(0) if sensitivity > 1 else 0)
        logits = logits + weight * math.log(sensitivity)
    return candidates._replace(logits=logits, verdict=verdict, judged=busy)


def _verdict(fit: Fit, previous: Bytes | None, sizes: Floats, busy: Plane) -> Verdict:
    luma = fit.picture[0] if previous is None else previous
    inputs, verdict = _Inputs(fit.picture, fit.background, luma, fit.noise), _blank(sizes.shape)
    for box in boxes_around(busy):
        _paste(verdict, _judge(inputs, box, sizes[box], fit.contrast, THICK), box)
    return verdict


def _judge(
    inputs: _Inputs, box: Box, sizes: Floats, contrast: float, thick: tuple[int, ...]
) -> Verdict:
    """Judge thick things at half the size, which costs less and shows the network more of each.

    The other candidates in the box, such as specks, are judged at full size.
    """
    core = cv2.erode(above(sizes, BOLD_LEVEL), square(thick[0])) if thick else None
    if core is None or not cv2.hasNonZero(core):
        return _infer(inputs, box, contrast)
    inputs = _Inputs(*(planes[..., *box] for planes in inputs))
    halves, half_sizes = _Inputs(*map(_halved, inputs)), _halved(sizes)
    coarse = _judge(halves, whole(half_sizes), half_sizes, contrast, thick[1:])
    verdict = _doubled(coarse, sizes.shape)
    named = above(np.maximum(verdict.subject, verdict.shade), 0)
    settled = grown(attached(grown(core, thick[0] // 2), named), TILE // 2)
    np.copyto(verdict.subject, NOTHING, where=settled == 0)
    for small in boxes_around(tiles_of(above(sizes, 0) & ~settled)):
        _paste(verdict, _infer(inputs, small, contrast), small, settled[small] == 0)
    return verdict


def _blank(shape: tuple[int, ...]) -> Verdict:
    sides = np.zeros((4, *((side + 1) // 2 for side in shape)), np.float32)
    return Verdict(np.full((3, *shape), NOTHING, np.float32), sides)


def _paste(verdict: Verdict, part: Verdict, box: Box, where: Plane | None = None) -> None:
    blocks = (slice(span.start // 2, span.stop // 2) for span in box)
    np.copyto(verdict.logits[:, *box], part.logits, where=True if where is None else where)
    np.copyto(
        verdict.sides[:, *blocks], part.sides, where=True if where is None else where[::2, ::2]
    )


def _halved(planes: Plane) -> Plane:
    return shrunk(planes, 2) if planes.ndim == 2 else np.array([shrunk(p, 2) for p in planes])


def _doubled(verdict: Verdict, shape: tuple[int, ...]) -> Verdict:
    logits = np.array([cv2.resize(plane, None, fx=2, fy=2) for plane in verdict.logits])
    return _cropped(logits, (2 * verdict.sides).repeat(2, 1).repeat(2, 2), shape)


def _cropped(logits: Floats, sides: Floats, shape: tuple[int, ...]) -> Verdict:
    height, width = shape
    return Verdict(logits[:, :height, :width], sides[:, : (height + 1) // 2, : (width + 1) // 2])


def _infer(inputs: _Inputs, box: Box, contrast: float) -> Verdict:
    """The box is padded to whole strides: with the picture where there is more of it."""
    rows, columns = (slice(s.start, s.stop + (s.start - s.stop) % _STRIDE) for s in box)
    padded = _Inputs(*(_in_strides(planes[..., rows, columns]) for planes in inputs))
    logits, sides = _session().run(None, {"features": features(*padded, contrast)[None]})
    return _cropped(logits[0], sides[0], inputs.previous[box].shape)


def _in_strides(planes: Plane) -> Plane:
    for axis in (-2, -1):
        if (side := planes.shape[axis]) % _STRIDE:
            planes = planes.take(_mirrored(side), axis)
    return planes


@cache
def _mirrored(side: int) -> Plane:
    return np.pad(np.arange(side), (0, -side % _STRIDE), "symmetric")


@cache
def _session() -> Any:
    # Unless told so before it loads, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except (ImportError, OSError) as error:
        needed = "Microsoft's Visual C++ runtime" if sys.platform == "win32" else "it again"
        raise ReprocsError(f"onnxruntime cannot be loaded ({error}); install {needed}") from error

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of box
    weights = files(__package__).joinpath("network.onnx").read_bytes()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
