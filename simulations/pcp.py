"""Batch principal component pursuit (Candès, Li, Ma and Wright), the paper's baseline."""

import numpy as np

from reprocs_video.algorithms.vectors import Reals
from simulations import signal_model as model


def principal_component_pursuit(
    matrix: Reals, tolerance: float = 1e-4, most_steps: int = 5000
) -> tuple[Reals, Reals]:
    """Minimise ‖L‖∗ + λ‖S‖₁ subject to L + S = M, with λ = 1/√max(shape). Return L and S.

    This is ADMM. It stops only when the constraint and the optimality condition both hold, as a
    solver that watches the constraint alone can stop far from the minimum.
    """
    weight = max(matrix.shape) ** -0.5
    sparse, dual = np.zeros_like(matrix), np.zeros_like(matrix)
    stiffness = 1 / np.linalg.norm(matrix, 2)
    for _ in range(most_steps):
        low_rank = _shrink_singular_values(matrix - sparse + dual / stiffness, 1 / stiffness)
        rest, before = matrix - low_rank + dual / stiffness, sparse
        sparse = rest - np.clip(rest, -weight / stiffness, weight / stiffness)
        gap = matrix - low_rank - sparse
        dual += stiffness * gap
        infeasible = np.linalg.norm(gap) / (np.linalg.norm(sparse) + 1e-12)
        unsettled = stiffness * np.linalg.norm(sparse - before) / np.linalg.norm(dual)
        if max(infeasible, unsettled) < tolerance:
            return low_rank, sparse
        if infeasible > 3 * unsettled:
            stiffness *= 2
        elif unsettled > 3 * infeasible:
            stiffness /= 1.5
    raise RuntimeError(f"principal component pursuit did not converge in {most_steps} steps")


def _shrink_singular_values(matrix: Reals, amount: float) -> Reals:
    """Through the Gram matrix of the columns, which is much the cheaper for a tall matrix."""
    squares, directions = np.linalg.eigh(matrix.T @ matrix)
    kept = squares > amount**2
    directions = directions[:, kept]
    return (matrix @ directions * (1 - amount / np.sqrt(squares[kept]))) @ directions.T


def pcp_error(signal: model.Signal, time: int) -> float:
    """PCP's relative error on the last block, given the training and all vectors before `time`."""
    measured = np.vstack([signal.training, (signal.low_rank + signal.sparse)[:time]])
    found = principal_component_pursuit(measured)[1][-model.BLOCK :]
    truth = signal.sparse[time - model.BLOCK : time]
    return float(np.mean(np.linalg.norm(found - truth, axis=1) / np.linalg.norm(truth, axis=1)))
