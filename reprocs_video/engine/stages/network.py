"""Refines the support with a small network, which runs only near the candidates.

`training/` draws the scenes that it learned from.
"""

import math
import os
import sys
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, Plane, above, grown, shrunk, square, whole
from reprocs_video.engine.stages.attention import BOLD_LEVEL, TILE, boxes_around, tiles_of
from reprocs_video.engine.stages.components import regions
from reprocs_video.engine.stages.features import features
from reprocs_video.engine.stages.ghosts import is_ghost
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes, Floats

SENSITIVITY_SHIFT = 3.0  # logits for each factor of e in the sensitivity
GLARE = 200  # luma from which a patch may be plain because it is overexposed
THICK = 15  # cells: what is this wide both ways is judged as well at half the size
MIN_THICK_SHARE = 0.85  # of a box's candidates, that must be part of something so thick

_STRIDE = 16  # cells: a box's sides are multiples of the network's coarsest step
_NOTHING = -10.0  # the logit of a cell that the network was not asked about

Inputs = tuple[Plane, ...]
"""What `features` takes."""


def refine(
    candidates: Support, busy: Plane, fit: Fit, previous: Bytes | None, sensitivity: float
) -> Support:
    """Judge the `busy` tiles. `previous` is the last picture's luma."""
    logits = np.full_like(candidates.logits, _NOTHING)
    ghosts = np.zeros_like(candidates.shade)
    luma = fit.picture[0] if previous is None else previous
    inputs: Inputs = fit.picture, fit.background, luma, fit.noise
    for box in boxes_around(busy):
        sizes = candidates.logits[box]
        subject, ghost, _ = _judge(inputs, box, sizes)
        _unmask_false_ghosts(subject, ghost, fit.picture[:, *box], fit.background[:, *box])
        # What the network is sure is light or a shadow takes more than a shift to bring out.
        weight = SENSITIVITY_SHIFT + (1.5 * sizes.clip(0) if sensitivity > 1 else 0)
        logits[box], ghosts[box] = subject + weight * math.log(sensitivity), above(ghost, 0)
    return Support(logits, candidates.shade, ghosts, busy)


def _judge(inputs: Inputs, box: Box, sizes: Floats) -> Floats:
    """Large, bold things are judged at half the size, which costs less and shows more of each.

    Candidates that are then no subject and no shadow, such as specks, get a look at full size.
    """
    candidates = above(sizes, 0)
    thick = grown(cv2.erode(above(sizes, BOLD_LEVEL), square(THICK)), THICK)
    if np.count_nonzero(thick & candidates) <= MIN_THICK_SHARE * np.count_nonzero(candidates):
        return _infer(inputs, box)
    inputs, (height, width) = tuple(planes[..., *box] for planes in inputs), candidates.shape
    halves = tuple(map(_halved, inputs))
    coarse = _infer(halves, whole(halves[2]))
    verdict = np.array([cv2.resize(p, None, fx=2, fy=2)[:height, :width] for p in coarse])
    shadows = thick & grown(above(verdict[2], 0), TILE)
    unexplained = candidates & ~shadows & ~grown(above(verdict[0], 0), TILE)
    for small in boxes_around(tiles_of(unexplained)):
        verdict[0][small] = np.maximum(verdict[0][small], _infer(inputs, small)[0])
    return verdict


def _unmask_false_ghosts(subject: Floats, ghost: Floats, picture: Bytes, background: Bytes) -> None:
    """A plain subject on rough ground looks like a ghost, but its outline is in the picture."""
    if ghost.max() <= 0:
        return
    either = np.maximum(subject, ghost)
    for region in regions(above(either, 0)):
        box, inside = region.box, region.cells > 0
        if ghost[box][inside].max() <= 0 or picture[0][box][inside].mean() > GLARE:
            continue
        if is_ghost(region, background, picture):
            subject[box][inside], ghost[box][inside] = either[box][inside], _NOTHING


def _halved(planes: Plane) -> Plane:
    return shrunk(planes, 2) if planes.ndim == 2 else np.array([shrunk(p, 2) for p in planes])


def _infer(inputs: Inputs, box: Box) -> Floats:
    """The logits of a subject, of a ghost and of a shadow.

    The box is padded to whole strides: with the picture where there is more of it.
    """
    rows, columns = (slice(s.start, s.stop + (s.start - s.stop) % _STRIDE) for s in box)
    given = features(*(_in_strides(planes[..., rows, columns]) for planes in inputs))
    height, width = inputs[0][0][box].shape
    return _session().run(None, {"features": given[None]})[0][0, :, :height, :width]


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
        raise ReprocsError(
            f"onnxruntime cannot be loaded ({error}); install {needed}, or use --support threshold"
        ) from error

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of box
    weights = files(__package__).joinpath("network.onnx").read_bytes()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
