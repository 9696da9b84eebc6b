"""Finds the empty scene in samples that may all be full of objects."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, above, as_bytes, grown, square
from reprocs_video.engine.learning.work import Work, each
from reprocs_video.engine.stages.components import regions
from reprocs_video.engine.stages.ghosts import is_ghost
from reprocs_video.frame import Bytes, Floats
from reprocs_video.sampling import spread

POINTS = 80  # along the longer side, at which samples are compared
PATCH, NEIGHBOURHOOD = 5, 11  # points to a side: of a compared patch, and of the vote on its look
REPEATS, INTERVAL = 2, 0.06  # a look must recur so often, this share of the samples away or more
REACH, MIN_REACH = 2.0, 8.0  # a sample agrees within this many times the look's spread, plus this
UNSEEN = 255.0  # grey levels of distance to a patch that a sample does not show
RIVALS = 7  # samples that may each challenge the commonest look
RECURRENCE = 0.4  # a sample shares a rival's look if it is this much nearer to it than to the mean
RIVAL_LEVEL = 10  # grey levels by which two looks differ


def first_background(pictures: Bytes, seen: Plane) -> Work[tuple[Floats, Plane]]:
    """Return the empty scene, and for each sample the cells that show it."""
    small, shape = np.array((yield from each(_thumbnail, pictures))), pictures.shape[2:]
    showing = _cells(_most_exact_look(_distances(small, seen), small[:, 0]), shape) & seen
    mean = yield from average(pictures, showing, pictures[0])
    # Water never repeats exactly, so there a slow object wins; but it seldom wins the median.
    middle = yield from median(pictures)
    _unseat(mean, showing, middle, pictures, seen, (PATCH * max(shape) / POINTS) ** 2 / 2)
    for index in spread(range(len(pictures)), RIVALS):
        yield
        rival = np.where(seen[index], pictures[index], as_bytes(mean))
        _unseat(mean, showing, rival, pictures, seen)
    return mean, showing


def _unseat(
    mean: Floats, showing: Plane, rival: Bytes, pictures: Bytes, seen: Plane, free_area: float = 0
) -> None:
    """Where the mean has an outline and a recurring look has none, the mean holds a still subject.

    A piece under `free_area` cells needs no such proof: patches were too coarse to judge it.
    """
    model = as_bytes(mean)
    differs = cv2.medianBlur(above(_apart(model, rival), RIVAL_LEVEL), 5)
    for piece in regions(cv2.morphologyEx(differs, cv2.MORPH_CLOSE, square(5))):
        if cv2.countNonZero(piece.cells) >= free_area and not is_ghost(piece, rival, model):
            continue
        box, inside = (..., *piece.box), grown(piece.cells, 3) > 0
        to_rival, to_model = (_apart(pictures[box], look[box]) for look in (rival, model))
        own = piece.cells > 0
        alike = to_rival[:, own].mean(1) < RECURRENCE * to_model[:, own].mean(1)
        if np.count_nonzero(alike) >= 2:
            np.copyto(showing[box], alike[:, None, None] & seen[box], where=inside)
            np.copyto(mean[box], rival[box], where=inside)


def _apart(pictures: Bytes, other: Bytes) -> Floats:
    return np.abs(pictures.astype(np.float32) - other).sum(-3)


def median(pictures: Bytes) -> Work[Bytes]:
    """Bit by bit, which is many times quicker than sorting each cell's samples."""
    median = np.zeros_like(pictures[0])
    for bit in 1 << np.arange(7, -1, -1, dtype=np.uint8):
        reached = (pictures >= median + bit).view(np.uint8).sum(0, dtype=np.uint8)
        median += bit * (reached > len(pictures) // 2)
        yield
    return median


def average(pictures: Plane, weights: Plane, otherwise: Plane) -> Work[Floats]:
    """The mean of each cell over the samples where `weights` is true."""
    total = np.zeros(pictures.shape[1:], np.float32)
    for picture, chosen in zip(pictures, weights, strict=True):
        for plane, sums in zip(picture, total, strict=True):
            cv2.accumulate(plane, sums, chosen.view(np.uint8))
        yield
    count = weights.sum(0, dtype=np.uint8)
    return np.where(count > 0, total / np.maximum(count, 1), otherwise).astype(np.float32)


def _thumbnail(picture: Bytes) -> Floats:
    height, width = picture.shape[1:]
    shrink = max(height, width) / POINTS
    size = max(round(width / shrink), 2), max(round(height / shrink), 2)
    return np.array(
        [cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in picture], np.float32
    )


def _distances(small: Floats, seen: Plane) -> Floats:
    """(count, count, points down, points across): how each two samples differ around each point."""
    count, _, height, width = small.shape
    hidden = np.array([cv2.resize(s.view(np.uint8), (width, height)) == 0 for s in seen])
    apart = np.zeros((count, count, height, width), np.float32)
    for i in range(count):
        for j, difference in enumerate(np.abs(small[:i] - small[i]).sum(1)):
            apart[i, j] = apart[j, i] = _over_patch(difference)
    apart[hidden[:, None] | hidden[None]] = UNSEEN
    return apart


def _most_exact_look(apart: Floats, lumas: Floats) -> Plane:
    """Mark, at each point, the samples that share the look which repeats most exactly.

    A slow object repeats from one sample to the next, and any two dark, plain patches are alike. So
    a look must come back after a while, and is judged against its brightness and texture.
    """
    order = np.arange(len(apart))
    distant = np.abs(order[:, None] - order) > INTERVAL * len(apart)
    scatter = np.array([_nth_least(own[far]) for own, far in zip(apart, distant, strict=True)])
    scale = np.array([_over_patch(np.abs(y - _over_patch(y)) + 0.1 * y + 0.1) for y in lumas])
    votes = [
        cv2.blur(plane, (NEIGHBOURHOOD, NEIGHBOURHOOD)) for plane in np.log(scatter / scale + 0.02)
    ]
    best = np.argmin(votes, 0)[None]
    best_scatter = np.take_along_axis(scatter, best, 0)
    return np.take_along_axis(apart, best[None], 0)[0] <= REACH * best_scatter + MIN_REACH


def _nth_least(distances: Floats) -> Floats:
    if not len(distances):
        return np.zeros(distances.shape[1:], np.float32)
    return np.sort(np.moveaxis(distances, 0, -1))[..., min(REPEATS, len(distances)) - 1]


def _over_patch(plane: Plane) -> Plane:
    return cv2.blur(plane, (PATCH, PATCH))


def _cells(points: Plane, shape: tuple[int, ...]) -> Plane:
    planes = np.ascontiguousarray(points).view(np.uint8)
    return (
        np.array([cv2.resize(p, shape[::-1], interpolation=cv2.INTER_NEAREST) for p in planes]) > 0
    )
