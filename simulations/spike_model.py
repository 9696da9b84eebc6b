"""Samples with two sparse components, and the methods that are compared on them."""

import numpy as np
from scipy.sparse.linalg import svds

from reprocs_video.algorithms.sparse_pca import deflated_sparse_pca, pair_directions, sparse_pca
from reprocs_video.algorithms.vectors import Reals

EIGENVALUES = np.array([5.0, 3.0])
NOISE_VARIANCE = 0.5
SUPPORT = 10
SAMPLES = 1000
BLOCK = 100


def components(dimension: int) -> Reals:
    """U, shape (dimension, 2): 1/√10 on coordinates 1-10, and on 11-20."""
    basis = np.zeros((dimension, 2))
    basis[:SUPPORT, 0] = basis[SUPPORT : 2 * SUPPORT, 1] = SUPPORT**-0.5
    return basis


def draw(rng: np.random.Generator, count: int, dimension: int, freedom: float = np.inf) -> Reals:
    """Rows x = Az + w, where AAᵀ has `EIGENVALUES`. Finite `freedom` makes them multivariate t."""
    samples = rng.normal(scale=NOISE_VARIANCE**0.5, size=(count, dimension))
    samples += rng.normal(scale=EIGENVALUES**0.5, size=(count, 2)) @ components(dimension).T
    if np.isfinite(freedom):
        samples /= np.sqrt(rng.chisquare(freedom, size=(count, 1)) / freedom)
    return samples


def truncated(samples: Reals, sparsity: int = 2 * SUPPORT) -> Reals:
    return sparse_pca(samples, 2, sparsity=sparsity, block_size=BLOCK)


def truncated_in_ten_blocks(samples: Reals) -> Reals:
    return sparse_pca(samples, 2, sparsity=2 * SUPPORT, block_size=len(samples) // 10)


def truncated_from_the_start(samples: Reals) -> Reals:
    return sparse_pca(samples, 2, sparsity=2 * SUPPORT, block_size=BLOCK, dense_blocks=0)


def deflated(samples: Reals, sparsity: int = SUPPORT) -> Reals:
    each = len(samples) // (2 * BLOCK)
    return deflated_sparse_pca(samples, 2, sparsity=sparsity, block_size=BLOCK, blocks_each=each)


def untruncated(samples: Reals) -> Reals:
    return sparse_pca(samples, 2, sparsity=None, block_size=BLOCK)


def elliptical(samples: Reals) -> Reals:
    """Sparse ECA. A block is `BLOCK` pairs, so the same samples make half as many blocks."""
    return sparse_pca(pair_directions(samples), 2, sparsity=2 * SUPPORT, block_size=BLOCK)


def batch(samples: Reals) -> Reals:
    return svds(samples, 2, tol=1e-3, random_state=0)[2].T
