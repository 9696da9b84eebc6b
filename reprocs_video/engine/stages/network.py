"""Refines the support with a small network, which runs only near the candidates.

`training/` draws the scenes that it learned from.
"""

import math
import os
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from reprocs_video.engine.grid import Box, Plane, above, square
from reprocs_video.engine.stages.features import features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support
from reprocs_video.frame import Bytes, Floats

CANDIDATE_LEVEL = -1.0  # noise units from ω, above which a cell is worth the network's time
SENSITIVITY_SHIFT = 3.0  # logits for each factor of e in the sensitivity

_STRIDE = 16  # cells: a box's sides are multiples of the network's coarsest step
_TILE = _STRIDE // 2
_NOTHING = -10.0  # the logit of a cell that the network was not asked about


def refine(candidates: Support, fit: Fit, previous: Bytes | None, sensitivity: float) -> Support:
    """`previous` is the last picture's luma, if there was one."""
    logits = np.full_like(candidates.logits, _NOTHING)
    ghosts = np.zeros_like(candidates.shade)
    inputs: tuple[Plane, ...] = (
        fit.picture,
        fit.background,
        fit.picture[0] if previous is None else previous,
        fit.noise,
    )
    for box in boxes_around(candidates.logits > CANDIDATE_LEVEL):
        subject, ghost, *_ = _infer(features(*(planes[..., *box] for planes in inputs)))
        logits[box] = subject + SENSITIVITY_SHIFT * math.log(sensitivity)
        ghosts[box] = above(ghost, 0)
    return Support(logits, candidates.shade, ghosts)


def boxes_around(cells: Plane) -> list[Box]:
    """Boxes that don't overlap, and hold each true cell with a tile of context."""
    spread = cv2.dilate(cells.view(np.uint8), square(_TILE), anchor=(0, 0))
    tiles = cv2.dilate(spread[::_TILE, ::_TILE], square(3))
    while True:
        contours = cv2.findContours(tiles, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = [np.s_[y : y + h, x : x + w] for x, y, w, h in map(cv2.boundingRect, contours)]
        if all(tiles[box].all() for box in boxes):
            return [(_in_cells(rows), _in_cells(columns)) for rows, columns in boxes]
        for box in boxes:
            tiles[box] = 1


def _in_cells(tiles: slice) -> slice:
    return slice(tiles.start * _TILE, tiles.stop * _TILE)


def _infer(inputs: Floats) -> Floats:
    _, height, width = inputs.shape
    if height % _STRIDE or width % _STRIDE:
        inputs = np.pad(
            inputs, ((0, 0), (0, -height % _STRIDE), (0, -width % _STRIDE)), "symmetric"
        )
    return _session().run(None, {"features": inputs[None]})[0][0, :, :height, :width]


@cache
def _session() -> Any:
    # Unless told so before it loads, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every shape of box
    weights = files(__package__).joinpath("network.onnx").read_bytes()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
