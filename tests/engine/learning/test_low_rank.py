import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from reprocs_video.engine.learning.low_rank import RIDGE, masked_median, masked_pca

RANDOM = np.random.default_rng(3)
COUNT, SHAPE = 24, (3, 10, 12)


def lit_samples():
    weights, lamps = RANDOM.normal(0, (20, 8), (COUNT, 2)), RANDOM.normal(0, 1, (2, *SHAPE[1:]))
    pictures = RANDOM.normal(128, 1, (COUNT, *SHAPE))
    pictures[:, 0] += np.tensordot(weights, lamps, 1)
    return pictures.clip(0, 255).round().astype(np.uint8)


def test_with_nothing_hidden_the_directions_are_scikit_learns():
    pictures = lit_samples()

    model = masked_pca(pictures, np.ones((COUNT, *SHAPE[1:]), bool), pictures[0], rank=2)

    reference = PCA(2).fit(pictures[:, 0].reshape(COUNT, -1).astype(float)).components_
    ours = model.directions.reshape(2, -1)
    cosines = (ours * reference).sum(1) / np.linalg.norm(ours, axis=1)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-3)


def test_each_cell_is_a_ridge_regression_on_the_samples_that_show_it():
    pictures, showing = lit_samples(), RANDOM.random((COUNT, *SHAPE[1:])) > 0.25

    model = masked_pca(pictures, showing, pictures[0], rank=2)

    for y, x in [(0, 0), (4, 7), (9, 11)]:
        shown = showing[:, y, x]
        reference = Ridge(RIDGE).fit(model.weights[shown], pictures[shown, 0, y, x])
        np.testing.assert_allclose(model.directions[:, y, x], reference.coef_, atol=0.3)


def test_the_median_is_numpys_and_a_cell_that_none_shows_keeps_its_value():
    pictures = RANDOM.integers(0, 256, (COUNT, *SHAPE), np.uint8)
    chosen = RANDOM.random((COUNT, *SHAPE[1:])).argsort(0) < 9
    chosen[:, 0, 0] = False

    median = masked_median(pictures, chosen, pictures[0])

    hidden = np.broadcast_to(~chosen[:, None], pictures.shape)
    expected = np.ma.median(np.ma.array(pictures, mask=hidden), 0).filled(pictures[0])
    np.testing.assert_array_equal(median, expected)
