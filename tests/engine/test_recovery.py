import numpy as np
import pytest
from sklearn.linear_model import Lasso

from reprocs_video.algorithms.recovery import Projector

SIZE, RANK = 90, 4


@pytest.fixture
def problem():
    rng = np.random.default_rng(3)
    basis = rng.normal(size=(RANK, SIZE))  # not orthonormal, as sampled rows are not
    frame = rng.normal(0, 5, RANK) @ basis + rng.normal(0, 0.03, SIZE)
    frame[20:28] += 4
    return basis, frame, np.eye(SIZE) - np.linalg.pinv(basis) @ basis


@pytest.mark.parametrize("penalty", [0.04, 0.6, np.linspace(0.05, 1, SIZE)])
def test_fista_agrees_with_coordinate_descent(problem, penalty):
    basis, frame, phi = problem
    # Dividing each column by its λ turns the weighted problem into a plain lasso.
    lasso = Lasso(1 / SIZE, fit_intercept=False, tol=1e-13, max_iter=100_000)
    expected = lasso.fit(phi / penalty, phi @ frame).coef_ / penalty

    found = Projector(basis).recover_sparse(frame, penalty, 5000, 1e-12)

    assert found.converged
    assert (found.sparse[20:28] > 2).all()
    np.testing.assert_allclose(found.sparse, expected, atol=1e-6)


def test_fista_says_when_it_ran_out_of_steps(problem):
    basis, frame, _ = problem
    found = Projector(basis).recover_sparse(frame, 0.04, 3, 1e-12)

    assert (found.steps, found.converged) == (3, False)


def test_least_squares_agrees_with_the_pseudo_inverse(problem):
    basis, frame, phi = problem
    support = np.isin(np.arange(SIZE), range(18, 30))

    sparse = Projector(basis).least_squares_on(support, frame)

    np.testing.assert_allclose(sparse[support], np.linalg.pinv(phi[:, support]) @ phi @ frame)
    assert not sparse[~support].any()
