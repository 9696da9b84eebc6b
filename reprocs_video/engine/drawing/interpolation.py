"""Finds the subjects of a picture that was not judged, from the judged ones before and after it.

Each cell has four counterparts: in each of those two pictures, the cell at the same place, and the
one that has moved along with the subject. They vote on whether it belongs to the subject, and one
that looks more like it has more weight.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.drawing.cutout import Cutout, Patch, Undrawn
from reprocs_video.engine.grid import Box, Plane, above
from reprocs_video.engine.stages.attention import CANDIDATE_LEVEL
from reprocs_video.engine.stages.components import Region
from reprocs_video.frame import Bytes, Floats

LIKENESS_FLOOR = 3.0  # grey levels that are added to each difference, for noise
OWN_WEIGHT = 0.4  # of a cell's own difference from the background, beside the votes
OWN_RANGE = 3.0  # noise units from ω, at which that difference counts in full
SMOOTHING = 0.6  # cells. With more, these masks are larger than the judged ones

F = np.float32


class _Neighbour(NamedTuple):
    """A judged picture, as it bears on one subject in the picture that is interpolated."""

    luma: Bytes
    weight: float
    patch: Patch | None
    shift: complex
    """From the subject's place there to its place here."""


def with_neighbours(frames: Iterable[Undrawn]) -> Iterator[tuple[Undrawn, list[Cutout]]]:
    """Pair each frame that was not judged with the judged ones around it, in the same scene."""
    before: list[Cutout] = []
    waiting: list[Undrawn] = []
    for undrawn in frames:
        if undrawn.tracks is None:
            waiting.append(undrawn)
        else:
            after = [undrawn.cutout] if undrawn.cutout else []
            yield from ((each, before + after) for each in waiting)
            yield undrawn, []
            before, waiting = after, []
    yield from ((each, before) for each in waiting)


def interpolated(cutout: Cutout, neighbours: list[Cutout]) -> Cutout:
    """`cutout` with the subjects of its judged `neighbours`, each in its present shape."""
    judged = [end for end in neighbours if np.array_equal(end.view, cutout.view)]
    numbers = sorted({number for end in judged for number in end.subjects})
    if not numbers:
        return cutout
    free, subjects = np.full(cutout.grid.shape, 255, np.uint8), {}
    for number in numbers:
        if patch := _patch(cutout, _seen_in(number, judged, cutout.frame.time), free):
            free[patch.region.box] &= ~patch.region.cells
            subjects[number] = patch
    return replace(cutout, subjects=subjects, others=judged[0].others)


def _seen_in(number: int, judged: list[Cutout], time: float) -> list[_Neighbour]:
    """The subject `number` in each of the one or two `judged` pictures, as of `time`."""
    patches = [end.subjects.get(number) for end in judged]
    first, last = patches[0], patches[-1]
    span = judged[-1].frame.time - judged[0].frame.time
    if first and last and span > 0:
        velocity = (last.region.centre - first.region.centre) / span
    else:
        velocity = next(patch.velocity for patch in patches if patch)
    waits = [time - end.frame.time for end in judged]
    return [
        _Neighbour(end.luma, 1 / max(abs(wait), 1e-3), patch, velocity * wait)
        for end, patch, wait in zip(judged, patches, waits, strict=True)
    ]


def _patch(cutout: Cutout, neighbours: list[_Neighbour], free: Plane) -> Patch | None:
    """The subject among the `free` cells. Its box and its other facts are the nearest patch's."""
    known = [(neighbour, neighbour.patch) for neighbour in neighbours if neighbour.patch]
    box = _box_around([(patch.region.box, each.shift) for each, patch in known], free.shape)
    rows, columns = box
    luma = np.ascontiguousarray(cutout.luma[box])
    sums = np.zeros((2, *luma.shape), F)
    for their_luma, weight, patch, shift in neighbours:
        mask = np.zeros_like(free)
        if patch:
            mask[patch.region.box] = patch.region.cells
        for step in {0j, complex(round(shift.real), round(shift.imag))}:
            top, left = rows.start - int(step.imag), columns.start - int(step.real)
            _vote(luma, their_luma, mask, top, left, F(weight), sums)
    scores = cv2.GaussianBlur(_scores(sums, cutout.sizes[box]), (3, 3), SMOOTHING)
    region = Region(box, above(scores, 0) & free[box])
    if not cv2.hasNonZero(region.cells & above(cutout.sizes[box], CANDIDATE_LEVEL)):
        return None
    _, nearest = max(known, key=lambda pair: pair[0].weight)
    moved = region.centre - nearest.region.centre
    body = nearest.box + np.array([moved.real, moved.imag] * 2, F)
    return nearest._replace(region=region, box=body)


def _box_around(boxes: list[tuple[Box, complex]], shape: tuple[int, ...]) -> Box:
    """The cells that hold each box, both before and after its shift."""
    top = min(rows.start + min(round(shift.imag), 0) for (rows, _), shift in boxes)
    bottom = max(rows.stop + max(round(shift.imag), 0) for (rows, _), shift in boxes)
    left = min(columns.start + min(round(shift.real), 0) for (_, columns), shift in boxes)
    right = max(columns.stop + max(round(shift.real), 0) for (_, columns), shift in boxes)
    return np.s_[max(top, 0) : min(bottom, shape[0]), max(left, 0) : min(right, shape[1])]


@kernel
def _vote(
    luma: Bytes, their_luma: Bytes, mask: Bytes, top: int, left: int, weight: F, sums: Floats
) -> None:
    """Add to `sums` the votes for, and all votes, of the cells from `top` and `left` on."""
    height, width = their_luma.shape
    start, stop = max(-left, 0), min(luma.shape[1], width - left)
    for y in range(max(-top, 0), min(luma.shape[0], height - top)):
        own, in_favour, in_all = luma[y, start:], sums[0, y, start:], sums[1, y, start:]
        theirs, inside = their_luma[top + y, left + start :], mask[top + y, left + start :]
        for x in range(stop - start):
            apart = abs(F(own[x]) - F(theirs[x])) + F(LIKENESS_FLOOR)
            vote = weight / (apart * apart)
            in_favour[x] += vote if inside[x] else F(0)
            in_all[x] += vote


@kernel
def _scores(sums: Floats, sizes: Floats) -> Floats:
    """Above 0 on the subject."""
    scores = np.empty(sizes.shape, F)
    for y in range(len(scores)):
        for x in range(sizes.shape[1]):
            own = min(max(sizes[y, x] / F(OWN_RANGE), F(-1)), F(1))
            scores[y, x] = F(2) * sums[0, y, x] / sums[1, y, x] - F(1) + F(OWN_WEIGHT) * own
    return scores
