"""Step 1b of ReProCS as published: ℓ1 minimisation under a bound on the projected residual."""

import math

import numpy as np

from reprocs_video.algorithms.recovery import Projector, Recovery
from reprocs_video.algorithms.vectors import Reals

_ACCURACY = 1e-6  # relative, of the squared residual
_MOST_PENALTIES = 60
_MOST_STEPS = 20_000


def recover_within(projector: Projector, vector: Reals, bound: float) -> Recovery:
    """Minimise ‖x‖₁ subject to ‖Φ(m − x)‖₂ ≤ ξ, where m is `vector` and ξ is `bound` > 0.

    The answer is the lasso's, at the penalty λ whose residual is ξ. The squared residual rises
    with λ², and linearly while the support stays the same, so a secant search ends in a few steps.
    `steps` counts the FISTA steps of them all.
    """
    coefficients = projector.fit(vector, np.ones_like(vector))
    projected = vector - coefficients @ projector.basis
    if projected @ projected <= bound**2:
        return Recovery(np.zeros_like(vector), coefficients, 0, True)

    # Searching on Φm gives the same x, and keeps a large background out of the rounding.
    size, start, steps = len(vector), np.zeros_like(coefficients), 0
    tolerance = 0.01 * _ACCURACY * bound / math.sqrt(size)
    # No entry of the residual exceeds λ, which gives the lower end. At the upper, x is zero.
    low, high = bound**2 / size, float(np.abs(projected).max()) ** 2
    square, last = _first_guess(projected, bound), (0.0, -(bound**2))
    for _ in range(_MOST_PENALTIES):
        lasso = projector.recover_sparse(projected, square**0.5, _MOST_STEPS, tolerance, start)
        start, steps = np.asarray(lasso.coefficients, np.float64), steps + lasso.steps
        residual = projected - lasso.sparse - start @ projector.basis
        excess = float(residual @ residual) - bound**2
        if met := abs(excess) <= _ACCURACY * bound**2:
            break
        low, high = (square, high) if excess < 0 else (low, square)
        rise = excess - last[1]
        secant = square - excess * (square - last[0]) / rise if rise else math.inf
        square, last = secant if low < secant < high else math.sqrt(low * high), (square, excess)
    return Recovery(lasso.sparse, coefficients + start, steps, met and lasso.converged)


def _first_guess(projected: Reals, bound: float) -> float:
    """The λ² that would be right if Φ were the identity: clipping at λ leaves a norm of ξ."""
    squares = np.sort(projected**2)
    unclipped = np.cumsum(squares) - squares
    return float(((bound**2 - unclipped) / np.arange(len(squares), 0, -1)).max())
