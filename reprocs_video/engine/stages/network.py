"""Refines the support with a small network, which runs only near the candidates.

`training/` draws the scenes that it learned from.
"""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, Plane, above, grown, shrunk, square
from reprocs_video.engine.stages.attention import (
    BOLD_LEVEL,
    TILE,
    boxes_around,
    busy_tiles,
    tile_peaks,
)
from reprocs_video.engine.stages.components import attached
from reprocs_video.engine.stages.features import features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import NOTHING, Support, Verdict, threshold
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Floats

SENSITIVITY_SHIFT = 3.0  # logits for each factor of e in the sensitivity
THICK = 25  # cells across, from which a thing is halved. With less, cars abreast would merge
MAX_HALVINGS = 2

_STRIDE = 16  # cells: a box's sides are multiples of the network's coarsest step


class _Inputs(NamedTuple):
    """What `features` takes, in two stacks of planes."""

    levels: Plane
    """The picture's three planes, the background's three, and the last picture's luma."""
    noise: Plane


def judge(fit: Fit, where: Plane | None = None) -> Verdict:
    """The network's verdict on a still picture: around the mask `where`, or all that differs."""
    sizes = threshold(fit, 1).sizes
    busy = busy_tiles(sizes) if where is None else tile_peaks(where) > 0
    verdict = Verdict(np.full((3, *sizes.shape), NOTHING, np.float32), _no_sides(sizes.shape))
    for box, part in _verdicts(fit, None, sizes, busy):
        verdict.logits[:, *box], verdict.sides[:, *_blocks(box)] = part
    return verdict


def refine(
    candidates: Support, busy: Plane, fit: Fit, previous: Bytes | None, sensitivity: float
) -> Support:
    """Judge the `busy` tiles. `previous` is the last picture's luma."""
    sizes = candidates.sizes
    logits, sides = np.full_like(sizes, NOTHING), _no_sides(sizes.shape)
    verdicts = tuple(_verdicts(fit, previous, sizes, busy))
    for box, verdict in verdicts:
        logits[box], sides[:, *_blocks(box)] = verdict.subject_not_ghost, verdict.sides
    if sensitivity != 1:
        # What the network is sure is light or a shadow takes more than a shift to bring out.
        weight = SENSITIVITY_SHIFT + (1.5 * sizes.clip(0) if sensitivity > 1 else 0)
        logits += weight * math.log(sensitivity)
    return candidates._replace(logits=logits, sides=sides, verdicts=verdicts)


def _verdicts(
    fit: Fit, previous: Bytes | None, sizes: Floats, busy: Plane
) -> Iterator[tuple[Box, Verdict]]:
    luma = fit.picture[0] if previous is None else previous
    for box in boxes_around(busy):
        around = (..., *_in_whole_strides(box))
        levels = np.concatenate([fit.picture[around], fit.background[around], luma[None][around]])
        yield (
            box,
            _judge(_Inputs(levels, fit.noise[around]), sizes[box], fit.contrast, MAX_HALVINGS),
        )


def _judge(inputs: _Inputs, sizes: Floats, contrast: float, halvings: int) -> Verdict:
    """Judge thick things at half the size, which costs less and shows the network more of each.

    The other candidates, such as specks, are judged at full size. The verdict has the shape of
    `sizes`, beyond which `inputs` may reach.
    """
    core = _core(sizes) if halvings else None
    if core is None:
        return _cropped(_infer(inputs, contrast), sizes.shape)
    coarse = _judge(_Inputs(*map(_halved, inputs)), shrunk(sizes, 2), contrast, halvings - 1)
    verdict = _cropped(_doubled(coarse), sizes.shape)
    named = above(np.maximum(verdict.subject, verdict.shade), 0)
    is_open = grown(attached(grown(core, THICK // 2), named), TILE // 2) == 0
    np.copyto(verdict.subject, NOTHING, where=is_open)
    for box in boxes_around(tile_peaks(sizes * is_open) > 0):
        around, where = (..., *_in_whole_strides(box)), is_open[box]
        part = _infer(_Inputs(inputs.levels[around], inputs.noise[around]), contrast)
        logits, sides = _cropped(part, where.shape)
        np.copyto(verdict.logits[:, *box], logits, where=where)
        np.copyto(verdict.sides[:, *_blocks(box)], sides, where=where[::2, ::2])
    return verdict


def _core(sizes: Floats) -> Plane | None:
    """The middles of the `THICK` squares that are full of bold candidates, if there are any."""
    if min(sizes.shape) < THICK:
        return None
    core = cv2.erode(above(sizes, BOLD_LEVEL), square(THICK))
    return core if cv2.hasNonZero(core) else None


def _no_sides(shape: tuple[int, ...]) -> Floats:
    height, width = shape
    return np.zeros((4, (height + 1) // 2, (width + 1) // 2), np.float32)


def _blocks(box: Box) -> Box:
    """The same box among the 2 x 2 cells that vote together."""
    rows, columns = box
    return np.s_[rows.start // 2 : rows.stop // 2, columns.start // 2 : columns.stop // 2]


def _in_whole_strides(box: Box) -> Box:
    rows, columns = (slice(s.start, s.stop + (s.start - s.stop) % _STRIDE) for s in box)
    return rows, columns


def _halved(planes: Plane) -> Plane:
    planes = _padded(planes, 2)
    count, _, width = planes.shape
    return shrunk(planes.reshape(-1, width), 2).reshape(count, -1, width // 2)


def _doubled(verdict: Verdict) -> Verdict:
    logits = np.array([cv2.resize(plane, None, fx=2, fy=2) for plane in verdict.logits])
    count, _, width = verdict.sides.shape
    rows = (2 * verdict.sides).reshape(-1, width)
    sides = cv2.resize(rows, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    return Verdict(logits, np.asarray(sides, np.float32).reshape(count, -1, 2 * width))


def _cropped(verdict: Verdict, shape: tuple[int, ...]) -> Verdict:
    (logits, sides), (height, width) = verdict, shape
    return Verdict(logits[:, :height, :width], sides[:, : (height + 1) // 2, : (width + 1) // 2])


def _infer(inputs: _Inputs, contrast: float) -> Verdict:
    levels, noise = (_padded(planes, _STRIDE) for planes in inputs)
    given = features(levels[:3], levels[3:6], levels[6], noise, contrast)
    logits, sides = _session().run(None, {"features": given[None]})
    return Verdict(logits[0], sides[0])


def _padded(planes: Plane, stride: int) -> Plane:
    """Mirrored at the bottom and the right, up to whole strides."""
    for axis in (1, 2):
        if (side := planes.shape[axis]) % stride:
            planes = planes.take(_mirrored(side, stride), axis)
    return planes


@cache
def _mirrored(side: int, stride: int) -> Plane:
    return np.pad(np.arange(side), (0, -side % stride), "symmetric")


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
