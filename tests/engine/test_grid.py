import numpy as np
import pytest

from reprocs_video.engine.grid import shrunk


@pytest.mark.parametrize("factor", [1, 2, 3, 5, 6, 8, 9])
def test_shrinking_takes_the_mean_of_each_square_and_repeats_the_edge(factor):
    plane = np.random.default_rng(0).integers(256, size=(47, 70), dtype=np.uint8)[:, :61]
    padded = np.pad(plane, [(0, -side % factor) for side in plane.shape], "edge")
    means = padded.reshape(len(padded) // factor, factor, -1, factor).mean((1, 3))

    np.testing.assert_allclose(shrunk(plane, factor), means, atol=1.5)  # each halving rounds
