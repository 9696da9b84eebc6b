"""Section V's data: a low-rank part with autoregressive coefficients, plus a sliding support."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from reprocs_video.algorithms.reprocs import ReProCS
from reprocs_video.algorithms.vectors import Reals, subspace_error

# As section V gives them.
DIMENSION = 200
RANK = 12
TRAINING = 40
SUPPORT = 7
MAGNITUDES = 2.0, 3.0
CORRELATION = 0.5
GROWTH = 1.1
SUPPORT_RESTS = 50

# Our choices. Times count from the end of training.
OLD_RANGES = np.repeat([400.0, 30.0, 2.0, 1.0], RANK // 4)
NEW_RANGE = 1.0
BLOCK = 100
ROUNDS = 6
CHANGE_TIMES = 100, 800
LENGTH = 1500
NOISE_BOUND = 1.0
THRESHOLD = 1.0
CHANGE_VARIANCE = 0.01


@dataclass(frozen=True, eq=False)
class Signal:
    """Rows are times."""

    training: Reals
    low_rank: Reals
    sparse: Reals
    directions: Reals
    """(n, r₀ + J): P₀, then the direction that each change adds."""

    def basis_at(self, time: int) -> Reals:
        return self.directions[:, : RANK + sum(time >= change for change in CHANGE_TIMES)]


def draw(seed: int, correlation: float = CORRELATION, scale: float = 1.0) -> Signal:
    """a_t = b a_(t−1) + ν_t, with ν_t uniform within `scale` times each direction's range."""
    rng = np.random.default_rng([2, seed])
    directions = np.linalg.qr(rng.normal(size=(DIMENSION, RANK + len(CHANGE_TIMES)))).Q
    times = np.arange(-TRAINING, LENGTH)
    ages = times[:, None] - CHANGE_TIMES
    new_ranges = NEW_RANGE * GROWTH ** np.minimum(ages // BLOCK, ROUNDS) * (ages >= 0)
    ranges = scale * np.hstack([np.tile(OLD_RANGES, (len(times), 1)), new_ranges])
    coefficients = lfilter([1], [1, -correlation], rng.uniform(-ranges, ranges), axis=0)
    low_rank = coefficients @ directions.T

    sparse = np.zeros((LENGTH, DIMENSION))
    rows = np.arange(LENGTH)[:, None]
    sparse[rows, rows // SUPPORT_RESTS + np.arange(SUPPORT)] = rng.uniform(
        *MAGNITUDES, (LENGTH, SUPPORT)
    )
    return Signal(low_rank[:TRAINING], low_rank[TRAINING:], sparse, directions)


@dataclass(frozen=True, eq=False)
class Run:
    """One value for each time."""

    sparse_error: Reals
    """‖Ŝ_t − S_t‖₂ / ‖S_t‖₂."""
    subspace_error: Reals
    exact_support: Reals
    converged: Reals


def run_reprocs(signal: Signal, length: int = LENGTH, detect: bool = False) -> Run:
    method = ReProCS(
        signal.training,
        rank=RANK,
        noise_bound=NOISE_BOUND,
        threshold=THRESHOLD,
        block_size=BLOCK,
        rounds=ROUNDS,
        change_times=None if detect else CHANGE_TIMES,
        change_variance=CHANGE_VARIANCE if detect else None,
    )
    if detect:  # the changes then fall within blocks, not at their starts
        for vector in signal.training:
            method.step(vector)
    rows = []
    for time, (low_rank, sparse) in enumerate(
        zip(signal.low_rank, signal.sparse[:length], strict=False)
    ):
        if time % BLOCK in (0, BLOCK - TRAINING * detect):  # neither subspace changes in between
            missed = subspace_error(method.basis, signal.basis_at(time))
        estimate = method.step(low_rank + sparse)
        error = np.linalg.norm(estimate.sparse - sparse) / np.linalg.norm(sparse)
        exact = np.array_equal(estimate.support, sparse != 0)
        rows.append((error, missed, exact, estimate.converged))
    return Run(*np.array(rows).T)
