"""Runs the small network that tells subjects from light, shadows and clutter, on one box.

`training/` draws the scenes that it learned from.
"""

import os
import sys
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Box, Plane, shrunk
from reprocs_video.engine.stages.features import features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Floats

NOTHING = -10.0  # the logit of a cell that the network was not asked about

F = np.float32
_STRIDE = 16  # cells: a box's sides are multiples of the network's coarsest step


class Verdict(NamedTuple):
    """What the network says of each cell of a picture. The first three are logits, (h, w)."""

    subject: Floats
    """Less the cell's `ghost`, where that is above 0."""
    ghost: Floats
    """A ghost is a subject that the background holds and the picture lacks."""
    shade: Floats
    """A subject's shadow, mirror image or wake."""
    sides: Floats
    """(4, h/2, w/2): from each 2 x 2 cells to the left, top, right and bottom of their subject."""

    @classmethod
    def nothing(cls, shape: tuple[int, ...]) -> "Verdict":
        height, width = shape
        subject, ghost, shade = np.full((3, height, width), NOTHING, F)
        return cls(subject, ghost, shade, np.zeros((4, (height + 1) // 2, (width + 1) // 2), F))


def infer(fit: Fit, previous: Bytes, box: Box, scale: int, where: Plane, verdict: Verdict) -> None:
    """Show the network `box`, reduced by `scale`. Set `verdict` on the cells `where` it is true."""
    top, left = box[0].start, box[1].start
    height, width = (side + -side % (_STRIDE * scale) for side in where.shape)
    levels, noise = np.empty((7, height, width), np.uint8), np.empty((3, height, width), F)
    _cut_inputs(fit.picture, fit.background, previous[None], fit.noise, top, left, levels, noise)
    if scale > 1:
        levels, noise = _reduced(levels, scale), _reduced(noise, scale)
    given = features(levels[:3], levels[3:6], levels[6], noise, fit.contrast)
    (coarse,), (sides,) = _session().run(None, {"features": given[None]})
    logits = coarse if scale == 1 else _enlarged(coarse, height, width)
    _paste(logits, sides, scale, where, top, left, *verdict)


def _reduced(planes: Plane, scale: int) -> Plane:
    count, _, width = planes.shape
    return shrunk(planes.reshape(-1, width), scale).reshape(count, -1, width // scale)


def _enlarged(planes: Floats, height: int, width: int) -> Floats:
    larger = np.empty((len(planes), height, width), F)
    for plane, target in zip(planes, larger, strict=True):
        cv2.resize(plane, (width, height), target)
    return larger


# These are kernels because each NumPy call would hand the interpreter's lock to another thread.


@kernel
def _cut_inputs(
    picture: Bytes,
    background: Bytes,
    previous: Bytes,
    noise: Floats,
    top: int,
    left: int,
    cut_levels: Bytes,
    cut_noise: Floats,
) -> None:
    _cut(picture, top, left, cut_levels[:3])
    _cut(background, top, left, cut_levels[3:6])
    _cut(previous, top, left, cut_levels[6:])
    _cut(noise, top, left, cut_noise)


@kernel
def _cut(planes: Plane, top: int, left: int, out: Plane) -> None:
    """Fill `out` with the cells from `top` and `left` on. Past the edge, they are mirrored."""
    count, height, width = planes.shape
    inside = min(out.shape[2], width - left)
    for plane in range(count):
        for y in range(out.shape[1]):
            source, target = planes[plane, _mirrored(top + y, height)], out[plane, y]
            start = source[left:]
            for x in range(inside):
                target[x] = start[x]
            for x in range(inside, target.size):
                target[x] = source[_mirrored(left + x, width)]


@kernel
def _mirrored(index: int, size: int) -> int:
    return index if index < size else max(2 * size - 1 - index, 0)


@kernel
def _paste(
    logits: Floats,
    coarse_sides: Floats,
    scale: int,
    where: Plane,
    top: int,
    left: int,
    subject: Floats,
    ghost: Floats,
    shade: Floats,
    sides: Floats,
) -> None:
    for y in range(len(where)):
        for x in range(where.shape[1]):
            if where[y, x]:
                cell = np.uint64(top + y), np.uint64(left + x)
                subject[cell] = logits[0, y, x] - max(logits[1, y, x], F(0))
                ghost[cell], shade[cell] = logits[1, y, x], logits[2, y, x]
    for y in range(0, len(where), 2):
        for x in range(0, where.shape[1], 2):
            if where[y, x]:
                row, column = y // (2 * scale), x // (2 * scale)
                for edge in range(4):
                    side = scale * coarse_sides[edge, row, column]
                    sides[edge, (top + y) // 2, (left + x) // 2] = side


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
