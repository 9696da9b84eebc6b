"""Algorithm 2 of Zhan, Vaswani and Qiu on plain vectors, from the video engine's own parts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reprocs_video.algorithms.constrained import recover_within
from reprocs_video.algorithms.recovery import Projector
from reprocs_video.algorithms.subspace import SubspaceTracker, projection_pca
from reprocs_video.algorithms.vectors import Reals, as_vector
from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.settings import check_range


@dataclass(frozen=True, eq=False)
class Estimate:
    """One vector M_t, split. Each array has shape (n,)."""

    sparse: Reals
    """Ŝ_t."""
    low_rank: Reals
    """L̂_t = M_t − Ŝ_t."""
    support: NDArray[np.bool_]
    """T̂_t."""
    converged: bool
    """False if the ℓ1 solver ran out of steps."""


class ReProCS:
    """Split each vector of a stream into a sparse part and one in a slowly changing subspace.

    `training` holds vectors with no sparse part, shape (t_train, n); their `rank` (r₀) main
    directions are the first subspace. `noise_bound` is ξ, and entries above `threshold` (ω) form
    the support. After a change, `rounds` (K) blocks of `block_size` (α) vectors estimate its
    `new_directions` (c).

    Give either `change_times`, which count calls of `step` from 0, or `change_variance`: a block
    then starts a change if it has more variance than that along a direction outside the subspace.
    """

    def __init__(
        self,
        training: Iterable[ArrayLike],
        *,
        rank: int,
        noise_bound: float,
        threshold: float,
        block_size: int,
        rounds: int,
        new_directions: int = 1,
        change_times: Iterable[int] | None = None,
        change_variance: float | None = None,
    ) -> None:
        check_range("rank", rank, 0, math.inf, whole=True)
        check_range("noise_bound", noise_bound, 1e-100, 1e100)
        check_range("threshold", threshold, 0, math.inf)
        check_range("rounds", rounds, 1, math.inf, whole=True)
        check_range("new_directions", new_directions, 1, math.inf, whole=True)
        check_range("block_size", block_size, new_directions, math.inf, whole=True)
        if (change_times is None) == (change_variance is None):
            raise SettingsError("give either change_times, or change_variance to detect changes")
        self._detects, self._least_variance = change_times is None, change_variance or 0.0
        check_range("change_variance", self._least_variance, 0, math.inf)
        times = () if change_times is None else change_times
        self._change_times = _checked_times(times, rounds * block_size)
        self._noise_bound, self._threshold, self._block_size = noise_bound, threshold, block_size
        self._tracker = SubspaceTracker(
            *_first_subspace(training, rank), rounds=rounds, new_directions=new_directions
        )
        self._projector = Projector(self._tracker.basis)
        self._block: list[Reals] = []
        self._time = 0

    @property
    def basis(self) -> Reals:
        """P̂_(t), shape (n, r), with orthonormal columns."""
        return np.array(self._tracker.basis.T, np.float64)

    @property
    def changes(self) -> int:
        """How many changes have had their first round."""
        return self._tracker.changes

    def step(self, vector: ArrayLike) -> Estimate:
        """Split M_t, shape (n,), and learn from it."""
        measured = as_vector(vector, self._tracker.basis.shape[1])
        recovery = recover_within(self._projector, measured, self._noise_bound)
        support = np.abs(recovery.sparse) > self._threshold
        sparse = np.asarray(self._projector.least_squares_on(support, measured), np.float64)
        self._learn(measured - sparse)
        return Estimate(sparse, measured - sparse, support, recovery.converged)

    def _learn(self, low_rank: Reals) -> None:
        if self._detects or self._tracker.round or self._block or self._time in self._change_times:
            self._block.append(low_rank)
        self._time += 1
        if len(self._block) == self._block_size:
            if self._tracker.update(np.array(self._block), self._least_variance):
                self._projector = Projector(self._tracker.basis)
            self._block = []


def _first_subspace(training: Iterable[ArrayLike], rank: int) -> tuple[Reals, Reals]:
    rows = [as_vector(row).copy() for row in training]
    if not rows or not len(rows[0]):
        raise ReprocsError("need at least one training vector")
    samples = np.array([as_vector(row, len(rows[0])) for row in rows])
    basis, variances = projection_pca(samples, samples[:0], rank)
    if len(basis) < rank:
        raise ReprocsError(f"the training vectors span {len(basis)} directions; lower the rank")
    return np.asarray(basis, np.float64), np.asarray(variances, np.float64)


def _checked_times(change_times: Iterable[int], least_gap: int) -> set[int]:
    times = sorted(change_times)
    for time in times:
        check_range("a change time", time, 0, math.inf, whole=True)
    if any(later - earlier < least_gap for earlier, later in pairwise(times)):
        raise SettingsError(
            f"change times must be at least rounds x block size = {least_gap} apart"
        )
    return set(times)
