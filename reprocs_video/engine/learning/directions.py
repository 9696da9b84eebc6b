"""Keeps the learned directions up to date, by projection PCA on the recovered backgrounds."""

import numpy as np

from reprocs_video.algorithms.subspace import SubspaceTracker, projection_pca
from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.frame import Floats
from reprocs_video.settings import Settings

BLOCK_SAMPLES = 6  # backgrounds taken from each block of α seconds
NEW_DIRECTIONS = 2  # c: the most that one change adds
MIN_SPREAD = 0.5  # grey levels over the picture: a weaker direction is not worth its cost
ABOVE_NOISE = 1.5  # times the energy that a direction of pure noise would keep in a block


class Subspace:
    """`directions` is (rank, cells), each row scaled by its spread."""

    def __init__(self, directions: Floats, settings: Settings, changes: int = 0) -> None:
        count, cells = directions.shape
        samples = directions * np.float32(np.sqrt(count))  # whose covariance is the directions'
        self._tracker = SubspaceTracker(
            *projection_pca(samples, samples[:0], settings.rank, MIN_SPREAD**2 * cells / 10),
            rounds=settings.rounds,
            new_directions=NEW_DIRECTIONS,
            max_rank=settings.rank,
        )
        self._tracker.changes = changes
        self._period = settings.block_seconds / BLOCK_SAMPLES
        self._block: list[Floats] = []
        self._noise_energy = 0.0
        self.directions = self._scaled()

    @property
    def changes(self) -> int:
        return self._tracker.changes

    def wants_sample(self, tick: Tick) -> bool:
        return tick.is_due(self._period)

    def observe(self, residual: Floats, hidden: Plane, explained: Floats) -> bool:
        """Note a background, as what P missed and `explained` of it. Return whether P changed."""
        missed = flat(residual) * (flat(hidden) == 0)
        self._block.append(missed + explained)
        self._noise_energy += float(missed @ missed) / BLOCK_SAMPLES
        if len(self._block) < BLOCK_SAMPLES:
            return False
        least = max(MIN_SPREAD**2 * missed.size, ABOVE_NOISE * self._noise_energy / BLOCK_SAMPLES)
        if changed := self._tracker.update(np.array(self._block), least):
            self.directions = self._scaled()
        self._block, self._noise_energy = [], 0.0
        return changed

    def _scaled(self) -> Floats:
        spreads = np.sqrt(self._tracker.variances).astype(np.float32)
        return np.asarray(self._tracker.basis * spreads[:, None], np.float32)
