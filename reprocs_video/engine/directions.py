"""Keeps the learned directions up to date, by projection PCA on the recovered backgrounds."""

import numpy as np

from reprocs_video.algorithms.subspace import SubspaceTracker
from reprocs_video.engine.background import Background
from reprocs_video.engine.clock import Every
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.frame import Floats
from reprocs_video.settings import Settings

BLOCK_SAMPLES = 6  # backgrounds taken from each block of α seconds
NEW_DIRECTIONS = 2  # c: the most that one change adds
LEAST_SPREAD = 0.5  # grey levels over the picture: a weaker direction is not worth its cost
PEAK = 4.0  # times its root mean square, at which a direction is cut off
ABOVE_NOISE = 1.5  # times the energy that a direction of pure noise would keep in a block


def without_peaks(basis: Plane) -> Floats:
    """ReProCS needs a dense basis: a direction with a peak could explain an object away."""
    most = np.float32(PEAK / np.sqrt(basis.shape[1]))
    return np.asarray(basis.clip(-most, most), np.float32)


class DirectionLearner:
    def __init__(self, directions: Floats, settings: Settings) -> None:
        self.changes = 0
        self.restart_from(directions, settings)

    def restart_from(self, directions: Floats, settings: Settings) -> None:
        """`directions` is (rank, cells), each row scaled by its spread."""
        energies, mixes = np.linalg.eigh(directions @ directions.T)
        strong = np.flatnonzero(energies > LEAST_SPREAD**2 * directions.shape[1] / 10)[::-1]
        strong = strong[: settings.rank]
        self._tracker = SubspaceTracker(
            (mixes[:, strong] / np.sqrt(energies[strong])).T @ directions,
            energies[strong],
            rounds=settings.rounds,
            new_directions=NEW_DIRECTIONS,
            max_rank=settings.rank,
        )
        self._block = np.empty((BLOCK_SAMPLES, directions.shape[1]), np.float32)
        self._filled = 0
        self._noise_energy = 0.0
        self._pace = Every(settings.block_seconds / BLOCK_SAMPLES)

    def directions(self) -> Floats:
        spreads = np.sqrt(self._tracker.variances).astype(np.float32)
        return without_peaks(self._tracker.basis) * spreads[:, None]

    def observe(self, background: Background, cover: Plane, elapsed: float) -> None:
        """Note l̂ = m − ŝ, less the mean and the light. Each full block may change the basis."""
        if not self._pace.due(elapsed):
            return
        missed = flat(background.residual[0]) * (flat(cover) == 0)
        np.add(missed, background.learned_part(), out=self._block[self._filled])
        self._noise_energy += float(missed @ missed) / BLOCK_SAMPLES
        self._filled += 1
        if self._filled < BLOCK_SAMPLES:
            return
        least = max(LEAST_SPREAD**2 * missed.size, ABOVE_NOISE * self._noise_energy / BLOCK_SAMPLES)
        changes = self._tracker.changes
        if self._tracker.update(self._block, least):
            self.changes += self._tracker.changes - changes
            background.use_directions(self.directions())
        self._filled, self._noise_energy = 0, 0.0
