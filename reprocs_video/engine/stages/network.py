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

from reprocs_video.engine.grid import Box, Plane, above, grown, square
from reprocs_video.engine.stages.features import features
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import Support
from reprocs_video.frame import Bytes, Floats

CANDIDATE_LEVEL = -1.0  # noise units from ω, above which a cell is worth the network's time
SUSPECT_LEVEL = -1.0  # the logit above which it is asked about a place in every picture
CLUTTER_MEMORY = 0.16  # seconds for which it is not asked again about the other candidates
SENSITIVITY_SHIFT = 3.0  # logits for each factor of e in the sensitivity

_STRIDE = 16  # cells: a box's sides are multiples of the network's coarsest step
_TILE = _STRIDE // 2
_NOTHING = -10.0  # the logit of a cell that the network was not asked about


def refine(
    candidates: Support, fit: Fit, previous: Bytes | None, clutter: Plane | None, sensitivity: float
) -> Support:
    """`previous` is the last picture's luma. Candidates in `clutter` are not judged again."""
    logits = np.full_like(candidates.logits, _NOTHING)
    ghosts = np.zeros_like(candidates.shade)
    luma = fit.picture[0] if previous is None else previous
    inputs: tuple[Plane, ...] = fit.picture, fit.background, luma, fit.noise
    busy = tiles_of(above(candidates.logits, CANDIDATE_LEVEL))
    for box in boxes_around(busy if clutter is None else cv2.subtract(busy, clutter)):
        subject, ghost, *_ = _infer(inputs, box)
        # What the network is sure is light or a shadow takes more than a shift to bring out.
        weight = SENSITIVITY_SHIFT + 1.5 * candidates.logits[box].clip(0) * (sensitivity > 1)
        logits[box] = subject + weight * math.log(sensitivity)
        ghosts[box] = above(ghost, 0)
    suspect = grown(tiles_of(above(logits, SUSPECT_LEVEL)), 2)
    clutter = cv2.subtract(grown(busy, 1) if clutter is None else clutter, suspect)
    return Support(logits, candidates.shade, ghosts, clutter)


def tiles_of(mask: Plane) -> Plane:
    return cv2.dilate(mask, square(_TILE), anchor=(0, 0))[::_TILE, ::_TILE]


def boxes_around(busy: Plane) -> list[Box]:
    """Boxes of cells that don't overlap, and hold each busy tile with a tile of context."""
    tiles = grown(busy, 1)
    while True:
        contours = cv2.findContours(tiles, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = [np.s_[y : y + h, x : x + w] for x, y, w, h in map(cv2.boundingRect, contours)]
        if all(tiles[box].all() for box in boxes):
            return [(_in_cells(rows), _in_cells(columns)) for rows, columns in boxes]
        for box in boxes:
            tiles[box] = 255


def _in_cells(tiles: slice) -> slice:
    return slice(tiles.start * _TILE, tiles.stop * _TILE)


def _infer(inputs: tuple[Plane, ...], box: Box) -> Floats:
    """The box is padded to whole strides: with the picture where there is more of it."""
    rows, columns = (slice(s.start, s.stop + (s.start - s.stop) % _STRIDE) for s in box)
    given = features(*(planes[..., rows, columns] for planes in inputs))
    _, height, width = given.shape
    if height % _STRIDE or width % _STRIDE:
        given = np.pad(given, ((0, 0), (0, -height % _STRIDE), (0, -width % _STRIDE)), "symmetric")
    height, width = inputs[0][0][box].shape
    return _session().run(None, {"features": given[None]})[0][0, :, :height, :width]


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
