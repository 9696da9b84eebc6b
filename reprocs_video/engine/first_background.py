"""Finds the empty scene in samples that may all be full of objects."""

import cv2
import numpy as np

from reprocs_video.engine.ghosts import is_ghost
from reprocs_video.engine.grid import Plane, as_bytes, square
from reprocs_video.engine.support import Piece, find_support
from reprocs_video.frame import Bytes, Floats

SHRINK = 4  # cells to a side of the points at which samples are compared
PATCH, NEIGHBOURHOOD = 5, 11  # points to a side: of a compared patch, and of the vote on its look
REPEATS = 0.12  # share of the samples in which a look must recur
REACH, LEAST_REACH = 2.0, 4.0  # a sample agrees within this many times the look's spread, plus this
UNSEEN = 255.0  # grey levels of distance to a patch that a sample does not show
RIVAL_RATIO = 0.75  # a rival look wins where its outline is this much weaker
RIVAL_STEPS = 4.0  # score steps for each grey level between two looks


def first_background(pictures: Bytes, seen: Plane) -> tuple[Floats, Plane]:
    """Return the empty scene, and for each sample the cells that show it."""
    apart = _distances(pictures, seen)
    shape = pictures.shape[2:]
    agreeing, _ = _most_exact_look(apart, np.zeros(apart.shape[1:], bool))
    showing = _cells(agreeing, shape) & seen
    mean = average(pictures, showing, pictures[0])
    rivals, recurs = _most_exact_look(apart, agreeing)
    rivals = _cells(rivals & recurs, shape) & seen
    rival_mean = average(pictures, rivals, mean)
    for piece in _sitters(as_bytes(mean), as_bytes(rival_mean)):
        inside = cv2.dilate(piece.cells, square(7)) > 0
        np.copyto(mean[:, *piece.box], rival_mean[:, *piece.box], where=inside)
        inside &= rivals[:, *piece.box].any(0)
        np.copyto(showing[:, *piece.box], rivals[:, *piece.box], where=inside)
    return mean, showing


def average(pictures: Plane, weights: Plane, otherwise: Plane) -> Floats:
    """The mean of each cell over the samples where `weights` is true."""
    total = np.zeros(pictures.shape[1:], np.float32)
    for picture, chosen in zip(pictures, weights, strict=True):
        for plane, sums in zip(picture, total, strict=True):
            cv2.accumulate(plane, sums, chosen.view(np.uint8))
    count = weights.sum(0, dtype=np.uint8)
    return np.where(count > 0, total / np.maximum(count, 1), otherwise).astype(np.float32)


def _sitters(mean: Bytes, rival: Bytes) -> list[Piece]:
    """Where the commonest look has an outline and its rival has none, it is a still subject."""
    apart = np.abs(mean.astype(np.float32) - rival).sum(0)
    pieces = find_support(as_bytes(apart * RIVAL_STEPS), 1.0).pieces
    return [piece for piece in pieces if is_ghost(piece, rival, mean, RIVAL_RATIO)]


def _distances(pictures: Bytes, seen: Plane) -> Bytes:
    """(count, count, points down, points across): how each two samples differ around each point."""
    count, _, height, width = pictures.shape
    size = width // SHRINK, height // SHRINK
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


def _most_exact_look(apart: Plane, excluded: Plane) -> tuple[Plane, Plane]:
    """Mark, at each point, the samples that share the look which repeats most exactly."""
    count = len(apart)
    repeats = min(max(1, round(REPEATS * count)), count - 1)
    spread = np.sort(np.moveaxis(apart, 1, -1), -1)[..., repeats]
    votes = np.array([cv2.blur(plane, (NEIGHBOURHOOD, NEIGHBOURHOOD)) for plane in spread])
    best = np.where(excluded, np.inf, votes).argmin(0)[None]
    best_spread = np.take_along_axis(spread, best, 0)
    near = np.take_along_axis(apart, best[None], 0)[0] <= REACH * best_spread + LEAST_REACH
    return near & ~excluded, best_spread < REACH * spread.min(0) + LEAST_REACH


def _cells(points: Plane, shape: tuple[int, ...]) -> Plane:
    planes = np.ascontiguousarray(points).view(np.uint8)
    return (
        np.array([cv2.resize(p, shape[::-1], interpolation=cv2.INTER_NEAREST) for p in planes]) > 0
    )
