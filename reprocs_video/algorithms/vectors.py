"""What the algorithms on plain vectors share: the check on their input, and their error."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reprocs_video.errors import ReprocsError

Reals = NDArray[np.float64]


def as_vector(values: ArrayLike, dimension: int | None = None) -> Reals:
    """Return `values` as finite floats of shape (dimension,), or of any length if that is None."""
    vector = np.asarray(values, np.float64)
    if vector.ndim != 1 or dimension not in (None, len(vector)):
        raise ReprocsError(f"need vectors of shape ({dimension or 'n'},), got {vector.shape}")
    if not np.isfinite(vector).all():
        raise ReprocsError("a vector holds NaN or infinity; fill in or drop such samples")
    return vector


def subspace_error(estimate: Reals, truth: Reals) -> float:
    """Return ‖(I − QQᵀ)U‖₂: 0 if `estimate` spans all of `truth`, 1 if it misses a direction.

    Q and U are orthonormal bases of the columns of `estimate` (n, r) and `truth` (n, k). This is
    the ReProCS paper's SE and, where r = k, the sparse PCA paper's ‖U⊥ᵀQ‖₂.
    """
    found, wanted = np.linalg.qr(estimate).Q, np.linalg.qr(truth).Q
    return float(np.linalg.norm(wanted - found @ (found.T @ wanted), 2))
