"""Projected compressed sensing and least squares on the support: steps 1 to 3 of ReProCS.

A basis is stored a direction to a row, (r, n), so it is the paper's Pᵀ. Its rows need not be
orthonormal: Φ = I − P(PᵀP)⁻¹Pᵀ is never formed, and only r x r systems are solved. All arrays of
one call share a dtype, float32 or float64.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reprocs_video.compiling import kernel
from reprocs_video.errors import ReprocsError

Reals = NDArray[np.floating[Any]]

_SINGULAR = 1e-12  # share of a direction's energy that must lie outside the support


class Recovery(NamedTuple):
    sparse: Reals
    """ŝ, shape (n,)."""
    coefficients: Reals
    """The weights of the basis's rows in m − ŝ, shape (r,)."""
    steps: int
    converged: bool


class Projector:
    """Φ for one basis, held as its r x r normal matrix.

    `ridge`, shape (r,), adds ½ Σ ridgeᵢ cᵢ² to every fit: a prior that keeps a weak direction from
    explaining much. Without it Φ is the paper's projection.
    """

    def __init__(self, basis: Reals, ridge: Reals | None = None) -> None:
        if basis.ndim != 2:
            raise ReprocsError(f"need a basis of shape (r, n), got {basis.shape}")
        self.basis = np.ascontiguousarray(basis)
        self._ridge = np.zeros(len(basis)) if ridge is None else np.array(ridge, np.float64)
        everywhere = np.ones(basis.shape[1], basis.dtype)
        self._inverse = np.linalg.inv(_normal_matrix(self.basis, self._ridge, everywhere))

    def recover_sparse(
        self,
        frame: Reals,
        penalty: Reals | float,
        max_steps: int,
        tolerance: float,
        start: Reals | None = None,
    ) -> Recovery:
        """Minimise ½‖Φ(m − s)‖² + Σ λᵢ|sᵢ| over s by FISTA.

        `frame` is m, shape (n,). `penalty` is λ: one number, or one for each entry. `start` holds
        coefficients to begin from. It stops once a step moves the fit by a root mean square of
        `tolerance` or less.
        """
        frame = self._checked(frame)
        penalties = np.empty_like(frame)
        penalties[:] = penalty
        first = np.zeros(len(self.basis)) if start is None else np.array(start, np.float64)
        return Recovery(
            *_fista(self.basis, self._inverse, frame, penalties, first, max_steps, float(tolerance))
        )

    def fit(self, frame: Reals, weights: Reals) -> Reals:
        """Return the coefficients that fit `frame` best, each entry counting by its weight."""
        fitted, solved = _fit(self.basis, self._ridge, self._checked(frame), self._checked(weights))
        if not solved:
            raise ReprocsError("the support leaves too few entries to fit the basis")
        return fitted

    def least_squares_on(self, support: NDArray[np.bool_], frame: Reals) -> Reals:
        """Return ŝ with ŝ_T = (Φ_T)⁺Φm, and zero outside the support T.

        That equals what is left on T once the basis is fitted to the entries outside T.
        """
        coefficients = self.fit(frame, (~support).astype(self.basis.dtype))
        return np.where(support, frame - coefficients @ self.basis, 0)

    def _checked(self, vector: Reals) -> Reals:
        if vector.shape != self.basis.shape[1:]:
            raise ReprocsError(f"need a vector of shape {self.basis.shape[1:]}, got {vector.shape}")
        return np.ascontiguousarray(vector, self.basis.dtype)


@kernel
def _fit(basis: Reals, ridge: Reals, frame: Reals, weights: Reals) -> tuple[Reals, bool]:
    """Solve the normal equations by elimination, which needs no pivoting as they are definite."""
    normal, rank = _normal_matrix(basis, ridge, weights), len(basis)
    weighted, solution = np.empty_like(frame), np.empty(rank)
    for i in range(frame.size):
        weighted[i] = weights[i] * frame[i]
    for j in range(rank):
        solution[j] = _dot(basis[j], weighted)
    for j in range(rank):
        if normal[j, j] <= _SINGULAR * _dot(basis[j], basis[j]):
            return solution, False
        for k in range(rank):
            if k != j:
                share = normal[k, j] / normal[j, j]
                solution[k] -= share * solution[j]
                for column in range(j, rank):
                    normal[k, column] -= share * normal[j, column]
    for j in range(rank):
        solution[j] /= normal[j, j]
    return solution, True


@kernel
def _normal_matrix(basis: Reals, ridge: Reals, weights: Reals) -> Reals:
    rank, size = basis.shape
    gram, weighted = np.empty((rank, rank)), np.empty_like(weights)
    for j in range(rank):
        for i in range(size):
            weighted[i] = basis[j, i] * weights[i]
        for k in range(j + 1):
            gram[j, k] = gram[k, j] = _dot(weighted, basis[k])
        gram[j, j] += ridge[j]
    return gram


@kernel
def _dot(left: Reals, right: Reals) -> float:
    total = left.dtype.type(0)
    for i in range(left.size):
        total += left[i] * right[i]
    return float(total)


@kernel
def _fista(
    basis: Reals,
    inverse: Reals,
    frame: Reals,
    penalty: Reals,
    coefficients: Reals,
    max_steps: int,
    tolerance: float,
) -> tuple[Reals, Reals, int, bool]:
    """The gradient depends on s only through the r coefficients, so they carry the momentum."""
    rank, size = basis.shape
    ahead, pulls = coefficients.copy(), np.empty(rank)
    sparse, low_rank, before = np.zeros_like(frame), np.zeros_like(frame), np.zeros_like(frame)
    momentum = 1.0
    for step in range(max_steps):
        for i in range(size):
            low_rank[i] = 0
        for k in range(rank):
            weight = frame.dtype.type(ahead[k])
            for i in range(size):
                low_rank[i] += weight * basis[k, i]
        for i in range(size):
            before[i] -= low_rank[i]
        settled = step > 0 and _dot(before, before) <= size * tolerance**2
        for i in range(size):
            before[i] = low_rank[i]
        for i in range(size):
            left = frame[i] - low_rank[i]
            sparse[i] = left - min(max(left, -penalty[i]), penalty[i])
            low_rank[i] = frame[i] - sparse[i]
        for k in range(rank):
            pulls[k] = _dot(basis[k], low_rank)
        later = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        for k in range(rank):
            new = _dot(inverse[k], pulls)
            ahead[k] = new + (momentum - 1) / later * (new - coefficients[k])
            coefficients[k] = new
        momentum = later
        if settled:
            return sparse, coefficients, step + 1, True
    return sparse, coefficients, max_steps, False
