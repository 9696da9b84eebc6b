"""Gathers the boxes that the cells of one component vote for.

A box is its left, top, right and bottom, in cells.
"""

import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane
from reprocs_video.frame import Floats

MAX_VOTERS = 160  # of one component; they are spread evenly over it
AGREES, BELONGS = 0.65, 0.4  # IoU with a box, from which a vote shapes it, and is used up by it
MIN_FILL = 0.08  # share of a box that its voters must fill, unless it is the best
SLACK = 1.0  # cells by which each box is widened, or tiny ones would never overlap

F = np.float32
Edges = Floats | tuple[F, F, F, F]


@kernel
def overlap(one: Edges, other: Edges) -> F:
    """The intersection over union of two boxes."""
    width = min(one[2], other[2]) - max(one[0], other[0]) + F(SLACK)
    height = min(one[3], other[3]) - max(one[1], other[1]) + F(SLACK)
    shared = max(width, F(0)) * max(height, F(0))
    return shared / (_area(one) + _area(other) - shared)


@kernel
def _area(box: Edges) -> F:
    return (max(box[2] - box[0], F(0)) + F(SLACK)) * (max(box[3] - box[1], F(0)) + F(SLACK))


@kernel
def _vote(sides: Floats, y: int, x: int, box: Floats) -> None:
    for edge in range(4):
        middle = (y if edge % 2 else x) // 2 * 2 + 1
        box[edge] = middle + (1 if edge >= 2 else -1) * sides[edge, y // 2, x // 2]


@kernel
def elect(cells: Plane, top: int, left: int, sides: Floats) -> Floats:
    """Rows of a box and the share of it that its voters fill, the best supported first."""
    votes, cells_each = _sampled_votes(cells, top, left, sides)
    count = len(votes)
    agreement, is_free = np.empty((count, count), F), np.ones(count, np.bool_)
    edges = votes.T.copy()  # each in a row of its own, so that the loop vectorises
    lefts, tops, rights, bottoms = edges[0], edges[1], edges[2], edges[3]
    for i in range(count):
        one = lefts[i], tops[i], rights[i], bottoms[i]
        for j in range(count):
            agreement[i, j] = overlap(one, (lefts[j], tops[j], rights[j], bottoms[j]))
    elected, found = np.zeros((count, 5), F), 0
    while is_free.any():
        best = _best_supported(votes, agreement, is_free)
        row, voters = elected[found], 0
        row[:] = 0
        for i in range(count):
            if is_free[i] and agreement[best, i] > AGREES:
                voters += 1
                for edge in range(4):
                    row[edge] += (votes[i, edge] - row[edge]) / voters
            is_free[i] &= agreement[best, i] <= BELONGS
        is_free[best], row[4] = False, voters * cells_each / _area(row)
        found += found == 0 or row[4] >= MIN_FILL
    return elected[:found]


@kernel
def _sampled_votes(cells: Plane, top: int, left: int, sides: Floats) -> tuple[Floats, float]:
    """Also the number of cells that each stands for."""
    area = int(np.count_nonzero(cells))
    count = min(area, MAX_VOTERS)
    votes, passed, taken = np.empty((count, 4), F), 0, 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            passed += cells[row, column] > 0
            if taken < count and passed > (taken + 0.5) * area / count:
                _vote(sides, top + row, left + column, votes[taken])
                taken += 1
    return votes, area / count


@kernel
def _best_supported(votes: Floats, agreement: Floats, is_free: Plane) -> int:
    best, most = 0, -1.0
    for i in range(len(votes)):
        if is_free[i]:
            voters = 0
            for j in range(len(votes)):
                voters += is_free[j] & (agreement[i, j] > F(AGREES))
            support = voters / _area(votes[i]) ** 0.5
            if support > most:
                best, most = i, support
    return best


@kernel
def owners(cells: Plane, top: int, left: int, sides: Floats, boxes: Floats) -> Plane:
    """For each cell, the one of `boxes` that its vote is nearest to."""
    chosen, vote = np.zeros(cells.shape, np.uint8), np.empty(4, F)
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            if cells[row, column]:
                _vote(sides, top + row, left + column, vote)
                least = np.inf
                for index in range(len(boxes)):
                    apart = 0.0
                    for edge in range(4):
                        apart += abs(vote[edge] - boxes[index, edge])
                    if apart < least:
                        chosen[row, column], least = index, apart
    return chosen
