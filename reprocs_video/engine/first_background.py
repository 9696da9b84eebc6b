"""Finds the empty scene in samples that may all be full of objects."""

import cv2
import numpy as np

from reprocs_video.engine.ghosts import is_ghost
from reprocs_video.engine.grid import Plane, as_bytes, square
from reprocs_video.engine.support import find_support
from reprocs_video.frame import Bytes, Floats

POINTS = 80  # along the longer side, at which samples are compared
PATCH, NEIGHBOURHOOD = 5, 11  # points to a side: of a compared patch, and of the vote on its look
REPEATS = 0.12  # share of the samples in which a look must recur
REACH, LEAST_REACH = 2.0, 8.0  # a sample agrees within this many times the look's spread, plus this
UNSEEN = 255.0  # grey levels of distance to a patch that a sample does not show
RIVAL_RATIO = 0.65  # a rival look wins where its outline is this much weaker
RIVALS = 7  # samples that may each challenge the commonest look
RECURRENCE = 0.4  # a sample shares a rival's look if it is this much nearer to it than to the mean
RIVAL_STEPS = 4.0  # score steps for each grey level between two looks


def first_background(pictures: Bytes, seen: Plane) -> tuple[Floats, Plane]:
    """Return the empty scene, and for each sample the cells that show it."""
    apart, shape = _distances(pictures, seen), pictures.shape[2:]
    showing = _cells(_most_exact_look(apart), shape) & seen
    mean = average(pictures, showing, pictures[0])
    # Water never repeats exactly, so there a slow object wins; but it seldom wins the median.
    _unseat(mean, showing, median(pictures), pictures, seen, (PATCH * max(shape) / POINTS) ** 2 / 2)
    for rival in np.unique(np.linspace(0, len(pictures) - 1, RIVALS).round().astype(int)):
        _unseat(
            mean, showing, np.where(seen[rival], pictures[rival], as_bytes(mean)), pictures, seen
        )
    return mean, showing


def _unseat(
    mean: Floats, showing: Plane, rival: Bytes, pictures: Bytes, seen: Plane, free_area: float = 0
) -> None:
    """Where the mean has an outline and a recurring look has none, the mean holds a still subject.

    A piece under `free_area` cells needs no such proof: patches were too coarse to judge it.
    """
    model = as_bytes(mean)
    for piece in find_support(as_bytes(_apart(model, rival) * RIVAL_STEPS), 1.0).pieces:
        if piece.area >= free_area and not is_ghost(piece, rival, model, RIVAL_RATIO, recurs=True):
            continue
        box, inside = (..., *piece.box), cv2.dilate(piece.cells, square(7)) > 0
        to_rival, to_model = (_apart(pictures[box], look[box]) for look in (rival, model))
        own = piece.cells > 0
        alike = to_rival[:, own].mean(1) < RECURRENCE * to_model[:, own].mean(1)
        if np.count_nonzero(alike) >= 2:
            np.copyto(showing[box], alike[:, None, None] & seen[box], where=inside)
            np.copyto(mean[box], rival[box], where=inside)


def _apart(pictures: Bytes, other: Bytes) -> Floats:
    return np.abs(pictures.astype(np.float32) - other).sum(-3)


def median(pictures: Bytes) -> Bytes:
    """Bit by bit, which is many times quicker than sorting each cell's samples."""
    median = np.zeros_like(pictures[0])
    for bit in 1 << np.arange(7, -1, -1, dtype=np.uint8):
        reached = (pictures >= median + bit).view(np.uint8).sum(0, dtype=np.uint8)
        median += bit * (reached > len(pictures) // 2)
    return median


def average(pictures: Plane, weights: Plane, otherwise: Plane) -> Floats:
    """The mean of each cell over the samples where `weights` is true."""
    total = np.zeros(pictures.shape[1:], np.float32)
    for picture, chosen in zip(pictures, weights, strict=True):
        for plane, sums in zip(picture, total, strict=True):
            cv2.accumulate(plane, sums, chosen.view(np.uint8))
    count = weights.sum(0, dtype=np.uint8)
    return np.where(count > 0, total / np.maximum(count, 1), otherwise).astype(np.float32)


def _distances(pictures: Bytes, seen: Plane) -> Bytes:
    """(count, count, points down, points across): how each two samples differ around each point."""
    count, _, height, width = pictures.shape
    shrink = max(height, width) / POINTS
    size = max(round(width / shrink), 2), max(round(height / shrink), 2)
    small = np.array(
        [[cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in p] for p in pictures],
        np.float32,
    )
    hidden = np.array([cv2.resize(s.view(np.uint8), size) == 0 for s in seen])
    apart = np.zeros((count, count, *size[::-1]), np.float32)
    for i in range(count):
        differences = np.abs(small[:i] - small[i]).sum(1)
        for j, difference in enumerate(differences):
            apart[i, j] = apart[j, i] = cv2.blur(difference, (PATCH, PATCH))
    apart[hidden[:, None] | hidden[None]] = UNSEEN
    return apart


def _most_exact_look(apart: Plane) -> Plane:
    """Mark, at each point, the samples that share the look which repeats most exactly."""
    count = len(apart)
    repeats = min(max(1, round(REPEATS * count)), count - 1)
    spread = np.sort(np.moveaxis(apart, 1, -1), -1)[..., repeats]
    votes = np.array([cv2.blur(plane, (NEIGHBOURHOOD, NEIGHBOURHOOD)) for plane in spread])
    best = votes.argmin(0)[None]
    best_spread = np.take_along_axis(spread, best, 0)
    return np.take_along_axis(apart, best[None], 0)[0] <= REACH * best_spread + LEAST_REACH


def _cells(points: Plane, shape: tuple[int, ...]) -> Plane:
    planes = np.ascontiguousarray(points).view(np.uint8)
    return (
        np.array([cv2.resize(p, shape[::-1], interpolation=cv2.INTER_NEAREST) for p in planes]) > 0
    )
