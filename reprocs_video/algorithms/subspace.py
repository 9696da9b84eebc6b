"""Projection PCA: step 4 of ReProCS. Samples and directions are rows."""

import numpy as np

from reprocs_video.algorithms.recovery import Reals

# A sample's rounding error leaves this many machine epsilons of its energy in the Gram matrix.
_ROUNDING = 100


def projection_pca(
    samples: Reals, basis: Reals, count: int, least_variance: float = 0.0
) -> tuple[Reals, Reals]:
    """Algorithm 1: the main directions of `samples`, (α, n), outside the orthonormal `basis`.

    Returns at most `count` orthonormal directions, (c, n), strongest first, and their variances.
    Those with no more than `least_variance` are left out. Only an α x α matrix is decomposed.
    """
    projected = samples - (samples @ basis.T) @ basis if len(basis) else samples
    energies, mixes = np.linalg.eigh((projected @ projected.T).astype(np.float64))
    energies, mixes = energies[::-1][:count], mixes[:, ::-1][:, :count]
    rounding = _ROUNDING * np.finfo(samples.dtype).eps * float(np.vdot(samples, samples))
    kept = energies > max(least_variance * len(samples), rounding)
    unit_mixes = (mixes[:, kept] / np.sqrt(energies[kept])).astype(samples.dtype)
    return unit_mixes.T @ projected, energies[kept] / len(samples)


class SubspaceTracker:
    """The estimate P̂ of a subspace that changes now and then.

    After a change, each block of α backgrounds l̂ gives a round of projection PCA. A round's
    directions replace those of the round before, and are in `basis` at once. After `rounds` (K)
    rounds they are permanent. A change adds at most `new_directions` (c), and the weakest old ones
    make room for them where the rank would pass `max_rank`.
    """

    def __init__(
        self,
        basis: Reals,
        variances: Reals,
        *,
        rounds: int,
        new_directions: int,
        max_rank: int | None = None,
        memory_blocks: float = 10.0,
    ) -> None:
        self.basis = basis
        """(r, n), orthonormal: the permanent directions, then those still being estimated."""
        self.variances = np.array(variances, np.float64)
        """(r,): the recent energy along each direction, averaged over about `memory_blocks`."""
        self.changes = 0
        self.round = 0
        """The rounds done since the change that is being learned; 0 between changes."""
        self._rounds, self._forgetting = rounds, 1 / memory_blocks
        self._max_rank = basis.shape[1] if max_rank is None else max_rank
        self._new_directions = min(new_directions, self._max_rank)
        self._permanent = len(basis)

    def update(self, block: Reals, least_variance: float = 0.0, detect: bool = True) -> bool:
        """Take the last α backgrounds, (α, n), and return whether `basis` changed.

        Between changes, a block starts one if Φl̂ keeps more than `least_variance` along some
        direction. Where change times are known, pass `detect` only with the block after one.
        """
        old, old_variances = self.basis[: self._permanent], self.variances[: self._permanent]
        old_variances += self._forgetting * (np.mean((block @ old.T) ** 2, 0) - old_variances)
        if not (self.round or detect):
            return False
        new, variances = projection_pca(block, old, self._new_directions, least_variance)
        if not (self.round or len(new)):
            return False
        kept = np.sort(np.argsort(-old_variances)[: self._max_rank - len(new)])
        self.basis = np.concatenate([old[kept], new])
        self.variances = np.concatenate([old_variances[kept], variances])
        self.changes += self.round == 0
        self.round = (self.round + 1) % self._rounds
        self._permanent = len(kept) if self.round else len(self.basis)
        return True
