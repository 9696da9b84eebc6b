import tracemalloc

import numpy as np
import pytest
from scipy.linalg import null_space

from reprocs_video.algorithms.sparse_pca import (
    StreamingSparsePCA,
    deflated_sparse_pca,
    pair_directions,
    sparse_pca,
)
from reprocs_video.algorithms.vectors import subspace_error
from reprocs_video.errors import ReprocsError
from simulations import spike_model as spike


def median_error(method, dimension, count=1000, freedom=np.inf):
    draws = (spike.draw(np.random.default_rng(s), count, dimension, freedom) for s in range(5))
    return np.median([subspace_error(method(x), spike.components(dimension)) for x in draws])


def test_the_error_is_the_papers():
    rng = np.random.default_rng(0)
    truth = spike.components(30)
    estimate = np.linalg.qr(truth + rng.normal(scale=0.05, size=truth.shape)).Q
    expected = np.linalg.norm(null_space(truth.T).T @ estimate, 2)
    assert subspace_error(estimate, truth) == pytest.approx(expected)


def test_a_block_is_a_truncated_power_step_on_its_covariance():
    samples = spike.draw(np.random.default_rng(1), 50, 40)
    method = StreamingSparsePCA(40, 2, sparsity=12, block_size=50, dense_blocks=0)
    step = samples.T @ samples / 50 @ method.basis
    lengths = np.linalg.norm(step, axis=1)
    step[lengths < np.sort(lengths)[-12]] = 0
    for sample in samples:
        method.update(sample)
    assert subspace_error(method.basis, step) < 1e-12
    np.testing.assert_allclose(method.basis.T @ method.basis, np.eye(2), atol=1e-12)
    assert method.basis.any(axis=1).sum() == 12


def test_untruncated_passes_over_one_block_reach_batch_pca():
    samples = spike.draw(np.random.default_rng(2), 100, 30)
    basis = sparse_pca(np.tile(samples, (40, 1)), 2, sparsity=None, block_size=100)
    assert subspace_error(basis, np.linalg.svd(samples).Vh[:2].T) < 1e-8


def test_truncation_finds_the_support():
    basis = spike.truncated(spike.draw(np.random.default_rng(3), 1000, 300))
    assert list(np.flatnonzero(basis.any(axis=1))) == list(range(20))


def test_deflation_gives_each_component_its_own_support():
    basis = spike.deflated(spike.draw(np.random.default_rng(3), 3000, 100))
    assert [list(np.flatnonzero(column)) for column in basis.T] == [[*range(10)], [*range(10, 20)]]


def test_truncation_beats_streaming_and_batch_pca_in_high_dimension():
    assert median_error(spike.truncated, 1000) < 0.3
    assert median_error(spike.batch, 1000) > 0.35
    assert median_error(spike.untruncated, 1000) > 0.7


def test_too_few_rows_cannot_hold_the_components():
    assert median_error(lambda samples: spike.truncated(samples, 10), 100) > 0.7


def test_eca_withstands_heavy_tails():
    assert median_error(spike.elliptical, 200, 2000, freedom=1) < 0.3
    assert median_error(spike.truncated, 200, 2000, freedom=1) > 0.7


def test_pair_directions_ignore_mean_and_scale_and_survive_ties():
    samples = np.array([[4.0, 4], [1, 0], [2, 2], [2, 2], [9, 9]])
    for shown in (samples, 7 * samples + 100):
        np.testing.assert_allclose(list(pair_directions(shown)), [[0.6, 0.8], [0, 0]])


def test_memory_is_a_few_bases_whatever_the_block():
    dimension, rng = 5000, np.random.default_rng(4)
    tracemalloc.start()
    sparse_pca((rng.normal(size=dimension) for _ in range(300)), 2, sparsity=20, block_size=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * dimension * 2 * 8  # a block alone would be 50 bases


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([], {}, "run out"),
        (np.ones((5, 4)), {}, "need 3 blocks"),
        ([[1, 2, 3], [1, 2]], {}, "shape"),
        ([[1, np.nan, 3]], {}, "NaN"),
        (np.ones((9, 4)), {"sparsity": 1}, "sparsity"),
        (np.ones((9, 4)), {"block_size": 0}, "block size"),
    ],
)
def test_bad_input_is_named(samples, options, message):
    with pytest.raises(ReprocsError, match=message):
        sparse_pca(samples, 2, **{"sparsity": 2, "block_size": 2, **options})


def test_deflation_refuses_a_stream_too_short_for_all_components():
    with pytest.raises(ReprocsError, match="run out"):
        deflated_sparse_pca(np.eye(6), 2, sparsity=2, block_size=2, blocks_each=3)
