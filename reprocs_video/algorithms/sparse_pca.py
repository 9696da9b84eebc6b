"""Streaming sparse PCA and ECA (Yang and Xu): one pass over the samples, in O(pk) memory."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import ArrayLike

from reprocs_video.algorithms.vectors import Reals, as_vector
from reprocs_video.errors import ReprocsError
from reprocs_video.settings import check_range

DENSE_BLOCKS = 2


class StreamingSparsePCA:
    """The block power method with row truncation, for samples of zero mean.

    Each `block_size` (B) samples give S = Σ x(xᵀQ) / B. All but the `sparsity` (γ) longest rows
    of S are zeroed, and its QR factor is the next `basis` Q, of shape (dimension, components).

    The first `dense_blocks` are not truncated. That is the two-stage start: truncating a random
    Q would keep random rows. With `sparsity` None, no block is, which is plain streaming PCA.
    """

    def __init__(
        self,
        dimension: int,
        components: int,
        *,
        sparsity: int | None,
        block_size: int,
        dense_blocks: int = DENSE_BLOCKS,
        seed: int | np.random.Generator = 0,
    ) -> None:
        check_range("dimension", dimension, 1, math.inf, whole=True)
        check_range("components", components, 1, dimension, whole=True)
        check_range("block_size", block_size, components, math.inf, whole=True)
        check_range("dense_blocks", dense_blocks, 0, math.inf, whole=True)
        if sparsity is not None:
            check_range("sparsity", sparsity, components, math.inf, whole=True)
        self.sparsity, self.block_size, self.dense_blocks = sparsity, block_size, dense_blocks
        start = np.random.default_rng(seed).normal(size=(dimension, components))
        self.basis: Reals = np.linalg.qr(start).Q
        self.samples_seen = 0
        self._sum = np.zeros((components, dimension))  # Sᵀ, up to a factor that QR ignores

    @property
    def blocks(self) -> int:
        """How many whole blocks have gone into `basis`."""
        return self.samples_seen // self.block_size

    def update(self, sample: ArrayLike) -> None:
        """Take one sample, shape (dimension,). `basis` changes when it completes a block."""
        vector = as_vector(sample, len(self.basis))
        self._sum += (vector @ self.basis)[:, None] * vector
        self.samples_seen += 1
        if self.samples_seen % self.block_size == 0 and self._sum.any():
            self._finish_block()

    def _finish_block(self) -> None:
        rows = np.argsort(-np.linalg.norm(self._sum, axis=0))
        if self.blocks > self.dense_blocks:
            rows = rows[: self.sparsity]
        # Factoring the kept rows alone leaves the others at exactly zero.
        self.basis = np.zeros_like(self.basis)
        self.basis[rows] = np.linalg.qr(self._sum.T[rows]).Q
        self._sum[:] = 0


def sparse_pca(
    samples: Iterable[ArrayLike],
    components: int,
    *,
    sparsity: int | None,
    block_size: int,
    dense_blocks: int = DENSE_BLOCKS,
    seed: int | np.random.Generator = 0,
) -> Reals:
    """Run `StreamingSparsePCA` over a stream, and return its basis, shape (p, components).

    Samples after the last whole block are not used.
    """
    stream = iter(samples)
    first = next(stream, None)
    if first is None:
        raise ReprocsError("the stream has run out of samples")
    method = StreamingSparsePCA(
        len(as_vector(first)),
        components,
        sparsity=sparsity,
        block_size=block_size,
        dense_blocks=dense_blocks,
        seed=seed,
    )
    for sample in chain([first], stream):
        method.update(sample)
    needed = 1 if sparsity is None else dense_blocks + 1
    if method.blocks < needed:
        raise ReprocsError(
            f"need {needed} blocks of {block_size} samples, got {method.samples_seen} samples; "
            "lower the block size or the dense blocks"
        )
    return method.basis


def deflated_sparse_pca(
    samples: Iterable[ArrayLike],
    components: int,
    *,
    sparsity: int,
    block_size: int,
    blocks_each: int,
    dense_blocks: int = DENSE_BLOCKS,
    seed: int | np.random.Generator = 0,
) -> Reals:
    """Find one component at a time, each with `sparsity` entries of its own.

    Each takes the stream's next `blocks_each` blocks, with those before it projected out.
    Returns shape (p, components): unit columns, which are orthogonal only where their supports
    are disjoint.
    """
    check_range("components", components, 1, math.inf, whole=True)
    check_range("block_size", block_size, 1, math.inf, whole=True)
    check_range("blocks_each", blocks_each, 1, math.inf, whole=True)
    stream, rng = iter(samples), np.random.default_rng(seed)
    found: list[Reals] = []
    for _ in range(components):
        share = (_deflate(sample, found) for sample in islice(stream, blocks_each * block_size))
        basis = sparse_pca(
            share, 1, sparsity=sparsity, block_size=block_size, dense_blocks=dense_blocks, seed=rng
        )
        found.append(basis[:, 0])
    return np.column_stack(found)


def _deflate(sample: ArrayLike, directions: list[Reals]) -> Reals:
    vector = as_vector(sample, len(directions[0]) if directions else None)
    for direction in directions:
        vector = vector - direction * (direction @ vector)
    return vector


def pair_directions(samples: Iterable[ArrayLike]) -> Iterator[Reals]:
    """Yield (x₁ − x₂)/‖x₁ − x₂‖, (x₃ − x₄)/‖x₃ − x₄‖, ...; sparse PCA of these is sparse ECA.

    Their covariance is the multivariate Kendall's tau. For elliptical data it has the scatter
    matrix's eigenvectors, whatever the mean and however heavy the tails. Equal samples give zero.
    """
    stream = (as_vector(sample).copy() for sample in samples)  # a source may reuse its buffer
    for first, second in zip(stream, stream, strict=False):
        difference = first - as_vector(second, len(first))
        yield difference / (np.linalg.norm(difference) or 1.0)
