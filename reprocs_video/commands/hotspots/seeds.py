"""Sparse ECA on each tile of the picture, to find a few pixels that change together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reprocs_video.algorithms.sparse_pca import deflated_sparse_pca, pair_directions
from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.changes import Changes, Window, keeps_changing

_TILE = 24  # in the whole picture, a clock's digits would be lost beside the traffic
_COMPONENTS = 2
_SPARSITY = 12
_BLOCKS = 5
_MIN_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Seed:
    """One sparse component."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    course: Reals
    """Each pair's difference along the component."""


def find_seeds(changes: Changes) -> Iterator[Seed]:
    height, width = changes.shape
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            tile = slice(top, top + _TILE), slice(left, left + _TILE)
            if changes.rates[1][tile].max() >= _MIN_RATE:
                yield from _seeds_in(tile, changes)


def _seeds_in(tile: Window, changes: Changes) -> Iterator[Seed]:
    """ECA gives all pairs one weight, so a frequent small change outranks a passing lorry."""
    pictures = changes.samples.pictures[:, *tile]
    vectors = pictures.reshape(len(pictures), -1)
    # Shuffled, so that every block represents the whole video. Each component sees all pairs.
    pairs = np.random.default_rng(0).permutation(changes.pairs)
    directions = list(pair_directions(vectors[pairs.ravel()]))
    basis = deflated_sparse_pca(
        directions * _COMPONENTS,
        _COMPONENTS,
        sparsity=_SPARSITY,
        block_size=len(pairs) // _BLOCKS,
        blocks_each=_BLOCKS,
    )
    for component in basis.T:
        support = np.flatnonzero(component)
        rows, columns, _ = np.unravel_index(support, pictures.shape[1:])
        values = vectors[:, support] @ component[support]
        course = values[changes.pairs[:, 1]] - values[changes.pairs[:, 0]]
        if course.any() and keeps_changing(np.abs(course)):
            yield Seed(rows + tile[0].start, columns + tile[1].start, course)
