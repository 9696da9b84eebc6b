import numpy as np
import pytest
from scipy.optimize import minimize

from reprocs_video.algorithms.constrained import recover_within
from reprocs_video.algorithms.recovery import Projector
from reprocs_video.algorithms.reprocs import ReProCS
from reprocs_video.algorithms.vectors import subspace_error
from reprocs_video.errors import ReprocsError
from simulations import signal_model as model
from simulations.pcp import pcp_error, principal_component_pursuit

OPTIONS = {"rank": 12, "noise_bound": 1, "threshold": 1, "block_size": 100, "rounds": 6}


def small_problem(seed, size=40, rank=4):
    rng = np.random.default_rng(seed)
    basis = np.linalg.qr(rng.normal(size=(size, rank))).Q
    vector = basis @ rng.normal(scale=300, size=rank) + rng.normal(scale=0.1, size=size)
    vector[5:9] += [3, -2, 2.5, 4]
    return basis, vector, np.eye(size) - basis @ basis.T


def solve_by_slsqp(phi, vector, bound):
    """With x = plus − minus, the objective is linear and the constraint smooth."""
    both, target = np.hstack([phi, -phi]), phi @ vector
    constraint = {
        "type": "ineq",
        "fun": lambda z: bound**2 - np.sum((target - both @ z) ** 2),
        "jac": lambda z: 2 * (target - both @ z) @ both,
    }
    start = np.maximum(np.concatenate([target, -target]), 0)
    result = minimize(
        np.sum,
        start,
        jac=np.ones_like,
        method="SLSQP",
        bounds=[(0, None)] * len(start),
        constraints=constraint,
        options={"ftol": 1e-12, "maxiter": 1000},
    )
    return np.subtract(*np.split(result.x, 2))


@pytest.mark.parametrize(("seed", "bound"), [(0, 0.1), (1, 0.6), (2, 1.5), (3, 4.0)])
def test_the_constrained_problem_agrees_with_an_independent_solver(seed, bound):
    basis, vector, phi = small_problem(seed)
    recovery = recover_within(Projector(basis.T), vector, bound)
    assert recovery.converged
    assert recovery.sparse[8] > 1
    assert np.linalg.norm(phi @ (vector - recovery.sparse)) == pytest.approx(bound, rel=1e-5)
    np.testing.assert_allclose(recovery.sparse, solve_by_slsqp(phi, vector, bound), atol=1e-4)


def test_zero_is_the_answer_when_it_meets_the_bound():
    basis, vector, phi = small_problem(0)
    norm = np.linalg.norm(phi @ vector)
    assert not recover_within(Projector(basis.T), vector, 1.001 * norm).sparse.any()
    assert recover_within(Projector(basis.T), vector, 0.999 * norm).sparse.any()


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_solution_does_not_depend_on_the_unit(unit):
    basis, vector, _ = small_problem(1)
    plain, scaled = (recover_within(Projector(basis.T), u * vector, u * 0.6) for u in (1, unit))
    np.testing.assert_allclose(scaled.sparse / unit, plain.sparse, atol=1e-5)


def test_steps_match_algorithm_2_written_out_with_full_matrices():
    signal, change, block, rounds = model.draw(0), 100, 30, 3
    options = OPTIONS | {"block_size": block, "rounds": rounds}
    method = ReProCS(signal.training, change_times=[change], **options)
    old = basis = np.linalg.svd(signal.training).Vh[:12].T
    seen = []
    for time in range(change + (rounds + 1) * block):
        measured, support = signal.low_rank[time] + signal.sparse[time], signal.sparse[time] != 0
        phi = np.eye(200) - basis @ basis.T
        sparse = np.zeros(200)
        sparse[support] = np.linalg.pinv(phi[:, support]) @ phi @ measured
        seen.append(measured - sparse)
        if time in [change + k * block - 1 for k in range(1, rounds + 1)]:
            projected = seen[-block:] @ (np.eye(200) - old @ old.T)
            basis = np.column_stack([old, np.linalg.svd(projected).Vh[0]])

        estimate = method.step(measured)
        np.testing.assert_allclose(estimate.sparse, sparse, atol=1e-6)
        np.testing.assert_allclose(estimate.low_rank, seen[-1], atol=1e-6)
        assert subspace_error(method.basis, basis) < 1e-6
    assert method.basis.shape == (200, 13)


@pytest.mark.parametrize("detect", [False, True])
def test_section_v_has_exact_supports_and_a_falling_subspace_error(detect):
    runs = [model.run_reprocs(model.draw(seed), detect=detect) for seed in range(3)]
    assert all(run.exact_support.all() and run.converged.all() for run in runs)
    errors = np.mean([run.subspace_error for run in runs], axis=0)
    for change in model.CHANGE_TIMES:
        by_round = errors[change : change + 700 : 100]
        assert by_round[0] == pytest.approx(1)
        assert (np.diff(by_round) < 0).all()
        assert by_round[-1] < 0.02


def test_detection_counts_changes_that_fall_within_a_block():
    signal = model.draw(1)
    method = ReProCS(signal.training, change_variance=0.01, **OPTIONS)
    counts = []
    for measured in np.concatenate([signal.low_rank[:60], signal.low_rank]):  # changes at 160, 860
        method.step(measured)
        counts.append(method.changes)
    assert list(np.flatnonzero(np.diff(counts)) + 1) == [199, 899]
    assert subspace_error(method.basis, signal.directions) < 1e-6


def test_strong_correlation_breaks_the_support_through_its_variance():
    assert not model.run_reprocs(model.draw(0, 0.99), 400).exact_support.all()
    assert model.run_reprocs(model.draw(0, 0.99, scale=0.16), 400).exact_support.all()


def test_pcp_recovers_a_scattered_support():
    rng = np.random.default_rng(0)
    low_rank = rng.normal(size=(120, 3)) @ rng.normal(size=(3, 60))
    sparse = rng.choice([-5, 0, 5], low_rank.shape, p=[0.025, 0.95, 0.025])
    found = principal_component_pursuit(low_rank + sparse, tolerance=1e-6)
    np.testing.assert_allclose(found, [low_rank, sparse], atol=1e-3)


def test_reprocs_beats_pcp_while_the_support_has_hardly_moved():
    signal = model.draw(0)
    assert model.run_reprocs(signal, 200).sparse_error[100:].mean() < 0.05
    assert pcp_error(signal, 200) > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"change_times": [0], "change_variance": 1}, "either"),
        ({"change_times": [0, 599]}, "600 apart"),
        ({"change_times": [-1]}, "change time"),
        ({"change_times": [], "rank": 13}, "span 12 directions"),
        ({"change_times": [], "noise_bound": 0}, "noise bound"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(ReprocsError, match=message):
        ReProCS(model.draw(0).training, **OPTIONS | options)


@pytest.mark.parametrize(
    ("vector", "message"),
    [
        (np.zeros(199), "shape"),
        (np.full(200, np.nan), "NaN"),
    ],
)
def test_bad_vectors_are_named(vector, message):
    with pytest.raises(ReprocsError, match=message):
        ReProCS(model.draw(0).training, change_times=[], **OPTIONS).step(vector)
