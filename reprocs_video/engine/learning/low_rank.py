"""Statistics of samples that each show only a part of the scene: a median, a mean and a PCA."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.algorithms.subspace import projection_pca
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.frame import Bytes, Floats

SWEEPS = 3  # of coordinate descent on each cell's least squares
CHUNK = 2048  # cells that are solved together, so that they stay in the cache
RIDGE = 0.5  # samples' worth of belief that a direction is 0 in a cell


class LowRank(NamedTuple):
    """Each sample's luma is about `mean[0] + weights[sample] @ directions`."""

    mean: Floats
    """(3, h, w)."""
    directions: Floats
    """(rank, h, w), each scaled by its spread."""
    weights: Floats
    """(count, rank), of about unit variance."""
    trust: Floats
    """(rank,): the share of each direction that is more than chance."""

    def changes(self) -> Floats:
        """(count, h, w): what the directions add to each sample's luma."""
        return np.tensordot(self.weights * self.trust, self.directions, 1)

    def with_only(self, kept: list[int]) -> "LowRank":
        return LowRank(self.mean, self.directions[kept], self.weights[:, kept], self.trust[kept])


def masked_pca(pictures: Bytes, showing: Plane, otherwise: Floats, rank: int) -> LowRank:
    """Fit the cells where each picture is `showing`. Cells that none shows are `otherwise`."""
    mean = masked_mean(pictures, showing, otherwise)
    centred = flat((pictures[:, 0] - mean[0]) * showing)
    basis, variances = projection_pca(centred, centred[:0], rank + 1)
    chance = variances[rank] if len(variances) > rank else 0.0
    trust = ((1 - chance / variances[:rank]) ** 2).astype(np.float32)
    weights = centred @ basis[: len(trust)].T / np.sqrt(variances[: len(trust)], dtype=np.float32)
    terms = np.column_stack([np.ones(len(pictures), np.float32), weights])
    known = flat(showing)
    chunks = (np.s_[:, start : start + CHUNK] for start in range(0, known.shape[1], CHUNK))
    fitted = np.hstack([_least_squares(terms, centred[chunk], known[chunk]) for chunk in chunks])
    fitted = fitted.reshape(-1, *mean.shape[1:])
    mean[0] += fitted[0]
    return LowRank(mean, fitted[1:], weights.astype(np.float32), trust)


def _least_squares(terms: Floats, values: Floats, known: Plane) -> Floats:
    """Regress each cell's `known` values on `terms`, so that a hidden cell leaves no hole."""
    count = terms.shape[1]
    products = (terms[:, :, None] * terms[:, None]).reshape(len(terms), -1)
    gram = (products.T @ known.astype(np.float32)).reshape(count, count, -1)
    gradient = terms.T @ values
    solution = np.zeros_like(gradient)
    for term in [*range(count)] * SWEEPS:
        change = (gradient[term] - RIDGE * solution[term]) / (gram[term, term] + RIDGE)
        solution[term] += change
        gradient -= gram[term] * change
    return solution


def masked_sum(samples: Iterable[Plane], chosen: Plane) -> Floats:
    """The sum of each sample, (3, h, w), on its `chosen` cells."""
    total = np.zeros((3, *chosen.shape[1:]), np.float32)
    for sample, cells in zip(samples, chosen, strict=True):
        for plane, sums in zip(sample, total, strict=True):
            cv2.accumulate(plane, sums, cells.view(np.uint8))
    return total


def masked_mean(pictures: Bytes, chosen: Plane, otherwise: Plane) -> Floats:
    total, count = masked_sum(pictures, chosen), chosen.sum(0, dtype=np.uint8)
    return np.where(count > 0, total / np.maximum(count, 1), otherwise).astype(np.float32)


def masked_median(pictures: Bytes, chosen: Plane, otherwise: Bytes) -> Bytes:
    """Bit by bit, which is many times quicker than sorting each cell's samples."""
    count, median = chosen.sum(0, dtype=np.uint8), np.zeros_like(otherwise)
    pictures = pictures * chosen[:, None]
    for bit in 1 << np.arange(7, -1, -1, dtype=np.uint8):
        reached = (pictures >= median + bit).view(np.uint8).sum(0, dtype=np.uint8)
        median += bit * (reached > count // 2)
    return np.where(count > 0, median, otherwise)
