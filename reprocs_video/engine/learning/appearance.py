"""A first guess at the empty scene, from samples that may all be full of objects."""

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, above, grown
from reprocs_video.frame import Bytes, Floats

POINTS = 80  # along the longer side, at which samples are compared
PATCH = 5  # points to a side of a compared patch
NEIGHBOURHOOD = 11  # points to a side, which vote on one appearance together
INTERVAL = 0.06  # share of the samples that must lie before an appearance recurs
REACH, MIN_REACH = 2.0, 8.0  # a sample has an appearance within REACH x its scatter + MIN_REACH
SWAY, SWAY_LEVEL = 6, 4  # cells by which leaves swing, and grey levels by which they may change
MIN_SWAYED = 0.15  # share of the samples in which they must have swung
BERTH = 61  # cells to a side of the square around them,
MAX_FOREIGN = 0.06  # of which this share may hold other colours
UNSEEN = 255.0  # grey levels of distance to a patch that a sample does not show


def steadiest_appearance(pictures: Bytes, seen: Plane) -> Plane:
    """For each sample, the cells where it has the appearance that recurs most exactly."""
    small = np.array([_thumbnail(picture) for picture in pictures])
    return _cells(_steadiest(_distances(small, seen), small[:, 0]), pictures.shape[2:]) & seen


def swaying(pictures: Bytes, mean: Bytes, differing: Plane) -> Plane:
    """Find swaying leaves: `differing` cells that often have a colour which the mean has close by.

    The network can't tell leaves from subjects until their noise has been learned.
    """
    low = np.array([~grown(~plane, SWAY) for plane in mean], np.int16) - SWAY_LEVEL
    high = np.array([grown(plane, SWAY) for plane in mean], np.int16) + SWAY_LEVEL
    foreign = (((picture < low) | (picture > high)).any(0) for picture in pictures)
    swayed = differing & ~np.array([_near_a_subject(cells) for cells in foreign])
    return swayed & (swayed.sum(0, dtype=np.uint8) > MIN_SWAYED * len(pictures))


def _near_a_subject(foreign: Plane) -> Plane:
    """Parts of a large subject match the colours nearby by chance, so it gets a wide berth."""
    marks = above(foreign, 0)
    return (grown(marks, SWAY) > 0) | (cv2.blur(marks, (BERTH, BERTH)) > 255 * MAX_FOREIGN)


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


def _steadiest(apart: Floats, lumas: Floats) -> Plane:
    """Mark, at each point, the samples that share its steadiest appearance.

    A slow object repeats from one sample to the next, and any two dark, plain patches are alike. So
    an appearance must come back after a while, and is judged against its brightness and texture.
    """
    order = np.arange(len(apart))
    distant = np.abs(order[:, None] - order) > INTERVAL * len(apart)
    scatter = np.array(
        [own[far].min(0, initial=np.inf) for own, far in zip(apart, distant, strict=True)]
    )
    scale = np.array([_over_patch(np.abs(y - _over_patch(y)) + 0.1 * y + 0.1) for y in lumas])
    votes = [
        cv2.blur(plane, (NEIGHBOURHOOD, NEIGHBOURHOOD)) for plane in np.log(scatter / scale + 0.02)
    ]
    best = np.argmin(votes, 0)[None]
    best_scatter = np.take_along_axis(scatter, best, 0)
    return np.take_along_axis(apart, best[None], 0)[0] <= REACH * best_scatter + MIN_REACH


def _over_patch(plane: Plane) -> Plane:
    return cv2.blur(plane, (PATCH, PATCH))


def _cells(points: Plane, shape: tuple[int, ...]) -> Plane:
    planes = np.ascontiguousarray(points).view(np.uint8)
    return (
        np.array([cv2.resize(p, shape[::-1], interpolation=cv2.INTER_NEAREST) for p in planes]) > 0
    )
