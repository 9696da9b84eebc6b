"""The three features on which a residual is judged, and what is usual for them in each cell.

They are the squares of the smoothed luma, of the chroma and of the luma's gradient. Kernels run
over flat planes, which vectorises best, so what they give for the outermost cells is not used.
"""

import math

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.clock import rate
from reprocs_video.engine.grid import Plane, flat, square
from reprocs_video.engine.learning.low_rank import masked_sum
from reprocs_video.frame import Bytes, Floats

NOISE_MEMORY = 4.0  # seconds
MEAN_MEMORY = 2.0  # seconds
OUTLIER = 4.0  # noise units at which a residual is capped, before it updates the noise
FULL_CONTRAST = 100.0  # grey levels across the sharpest edges of an ordinary scene
MIN_CONTRAST = 0.25
SHARPEST = 0.005  # the share of the cells that count as the sharpest edges
GAP = 11  # cells between noisy spots, within which they are one area
LINGERING = 21  # cells: a noisy spot narrower than this is a subject, and not leaves or water
_TRACE = 1e-6  # keeps a perfectly still cell clear of denormal numbers, which are slow

# The geometric means of the three features, as shares of their means.
_GEOMETRIC_MEANS = np.array([0.4, 0.6, 0.6], np.float32)[:, None, None]

F = np.float32
Cross = tuple[Plane, Plane, Plane, Plane, Plane]


def contrast_of(luma: Plane, variance: Floats) -> float:
    """1 for an ordinary scene, and less in fog or dusk. Floors in grey levels are scaled by it.

    It comes from the edges in the mean `luma`. Waves leave none, so their `variance` counts too.
    """
    edges = cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, square(3))[::3, ::3]
    edges = np.maximum(edges, OUTLIER * np.sqrt(variance[::3, ::3]))
    return float(np.clip(np.quantile(edges, 1 - SHARPEST) / FULL_CONTRAST, MIN_CONTRAST, 1))


def typical_noise(pictures: Bytes, mean: Floats, showing: Plane) -> Floats:
    """The noise by its geometric mean, which unmasked subjects in the samples barely raise."""
    logs = (cv2.log(flat(noise_features(p - mean) + 1)).reshape(p.shape) for p in pictures)
    total = masked_sum(logs, showing)
    typical = np.expm1(_pooled(total, showing).clip(max=math.log(255**2))) / _GEOMETRIC_MEANS
    return np.array([_without_lingerers(plane) for plane in typical])


def _without_lingerers(noise: Floats) -> Plane:
    """Remove lone noisy spots, which lingering subjects make. Leaves and water make wide areas."""
    joined = cv2.morphologyEx(noise, cv2.MORPH_CLOSE, square(GAP))
    return np.minimum(cv2.morphologyEx(joined, cv2.MORPH_OPEN, square(LINGERING)), noise)


def mean_noise(pictures: Bytes, mean: Floats, showing: Plane) -> Floats:
    return _pooled(masked_sum((noise_features(p - mean) for p in pictures), showing), showing)


def _pooled(total: Floats, showing: Plane) -> Floats:
    """Average over samples and neighbours, and over the whole picture where samples are few."""
    freedom = cv2.blur(np.maximum(showing.sum(0, dtype=np.float32) - 1, 0), (5, 5))
    pooled = np.array([cv2.blur(plane, (5, 5)) for plane in total])
    usual = pooled.sum((1, 2), keepdims=True) / max(float(freedom.sum()), 1)
    return np.maximum((pooled + 0.5 * usual) / (freedom + 0.5), 0).astype(np.float32)


def learn_mean_and_noise(
    mean: Floats, noise: Floats, residual: Floats, cover: Plane, span: float
) -> None:
    """Update both running averages outside `cover`, by a picture that stands for `span` seconds."""
    rates = F(rate(span, MEAN_MEMORY)), F(rate(span, NOISE_MEMORY))
    _learn(flat(residual), cover.shape[1], flat(cover), *rates, flat(mean), flat(noise))


def noise_features(residual: Floats) -> Floats:
    """The three features of each cell of a residual, (3, h, w)."""
    features = np.zeros(residual.shape, F)
    _features(flat(np.ascontiguousarray(residual)), residual.shape[2], flat(features))
    for plane in features[::2]:
        copy_border(plane)
    return features


def copy_border(plane: Plane) -> None:
    """Give the outermost cells the values of their neighbours."""
    plane[0], plane[-1] = plane[1], plane[-2]
    plane[:, 0], plane[:, -1] = plane[:, 1], plane[:, -2]


@kernel
def cross(plane: Plane, width: int) -> Cross:
    """Views that line up the cells of a flat plane, from its second row, with their neighbours."""
    return plane, plane[width - 1 :], plane[width:], plane[width + 1 :], plane[2 * width :]


@kernel
def luma_features(up: F, left: F, middle: F, right: F, down: F) -> tuple[F, F]:
    """The smoothed level and the gradient, both squared."""
    level = F(0.4) * middle + F(0.15) * (up + down + left + right)
    return level * level, F(0.25) * ((right - left) ** 2 + (down - up) ** 2)


@kernel
def _features(residual: Floats, width: int, out: Floats) -> None:
    up, left, middle, right, down = cross(residual[0], width)
    u, v = residual[1], residual[2]
    levels, chromas, gradients = out[0, width:], out[1], out[2, width:]
    for i in range(down.size):
        level, gradient = luma_features(up[i], left[i], middle[i], right[i], down[i])
        levels[i] = level
        gradients[i] = gradient
    for i in range(u.size):
        chromas[i] = u[i] ** 2 + v[i] ** 2


@kernel
def _learn(
    residual: Floats,
    width: int,
    cover: Bytes,
    mean_rate: F,
    noise_rate: F,
    mean: Floats,
    variance: Floats,
) -> None:
    for c in range(3):
        level, change = mean[c], residual[c]
        for i in range(cover.size):
            level[i] += (mean_rate if cover[i] == 0 else F(0)) * change[i]
    up, left, middle, right, down = cross(residual[0], width)
    u, v, hidden = residual[1, width:], residual[2, width:], cover[width:]
    levels, chromas, gradients = variance[0, width:], variance[1, width:], variance[2, width:]
    for i in range(down.size):
        share = noise_rate if hidden[i] == 0 else F(0)
        smooth, gradient = luma_features(up[i], left[i], middle[i], right[i], down[i])
        levels[i] = _toward(levels[i], smooth, share)
        gradients[i] = _toward(gradients[i], gradient, share)
    for i in range(down.size):
        share = noise_rate if hidden[i] == 0 else F(0)
        chromas[i] = _toward(chromas[i], u[i] ** 2 + v[i] ** 2, share)


@kernel
def _toward(variance: F, feature: F, share: F) -> F:
    capped = min(feature, F(OUTLIER**2) * (variance + F(3)))  # so that none is stuck at 0
    return variance + share * (capped + F(_TRACE) - variance)
