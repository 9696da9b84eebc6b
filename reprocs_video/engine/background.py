"""The low-rank part of a frame: the mean scene, its light and its learned directions."""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.legendre import legvander

from reprocs_video.algorithms.recovery import Projector, Reals
from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Bytes, Floats

FIT_CELLS = 1280  # cells that the fit looks at
LIGHT_DEGREE = (
    3  # of the polynomial in x and y by which the light varies; `_subtract` spells it out
)
NOISE_LEVELS = (5.0, 2.0, 2.0)  # grey levels that the fit expects to miss Y, U and V by
PENALTY = 1.5  # λ, in noise levels
PENALTY_ON_SUPPORT = 0.1  # λ on the last frame's support, where objects probably still are
SUPPORT_LEVEL = 1.5  # ω for the recovered x, in noise levels
POOR_FIT = 1.5  # times the median misfit, below which ω never falls
WEIGHT_ON_SUPPORT = 0.02  # of the last frame's support in the least squares
LEAST_CLEAR = 0.05  # share of the cells that must be in view, or the last light is kept
TOLERANCE = 0.05  # grey levels: FISTA stops once a step moves the fit less
GAIN_RIDGE, OFFSET_RIDGE, SHADING_RIDGE = 3e3, 0.3, 3e4  # squared grey levels for a unit of each
STIFFENING = 1.5  # times the ridge for each degree of the polynomial
LEARNED_RIDGE = 60.0  # squared grey levels for a direction at its usual spread

_TERMS = np.array([(i, j) for i in range(LIGHT_DEGREE + 1) for j in range(LIGHT_DEGREE + 1 - i)]).T
_FIXED = 2 + _TERMS.shape[1]
_STRIP = 8  # rows
F = np.float32


class Background:
    """Explains pictures as `mean` plus a combination of directions, whatever objects they hold.

    Each channel has fixed directions for light: gain, offset, and the scene's brightness times a
    polynomial. Luma also has the learned `directions`.
    """

    def __init__(self, mean: Floats, directions: Floats | None = None) -> None:
        self.mean = mean
        self.prediction = np.zeros(mean.shape, np.uint8)
        """l̂ for the last picture. It is a new array each time, so callers may keep it."""
        self.residual = np.zeros_like(mean)
        """The last picture less its prediction."""
        self.cells, self._down, self._across, self._shading = _layout(*mean.shape[1:])
        self.clear_cells = self.cells
        """The sampled cells that were outside the support before the last picture."""
        self._coefficients: list[Reals] = [np.zeros(_FIXED) for _ in mean]
        self.use_directions(np.zeros((0, mean[0].size), F) if directions is None else directions)

    def use_directions(self, directions: Floats) -> None:
        """`directions` is (rank, h * w), each row scaled by its spread."""
        self.directions = directions
        # Every frame reads all of them, so they are held in bytes, which stay in the cache.
        self._steps = np.abs(directions).max(1, initial=1e-6) / 127
        self._coarse_directions = np.rint(directions / self._steps[:, None]).astype(np.int8)
        self._sampled_directions = directions.take(self.cells, 1)
        self._coefficients[0] = np.append(self._coefficients[0][:_FIXED], np.zeros(len(directions)))
        self.refresh()

    def refresh(self) -> None:
        """Rebuild the fixed directions from the mean, which drifts slowly."""
        sampled = self._sampled(self.mean)
        shading = self._shading * (sampled[0] - BLACK)
        ridge = [GAIN_RIDGE, OFFSET_RIDGE, *(SHADING_RIDGE * STIFFENING ** _TERMS.sum(0))]
        self._projectors = []
        for channel, base in enumerate(sampled):
            learned = self._sampled_directions[: None if channel == 0 else 0]
            basis = np.vstack([base - NEUTRAL, np.ones_like(base), shading, learned])
            ridges = np.array(ridge + [LEARNED_RIDGE] * len(learned))
            self._projectors.append(Projector(basis, ridges))

    def restart_from(self, mean: Floats) -> None:
        """Take a mean that already has today's light."""
        self.mean = mean
        self._coefficients = [np.zeros_like(c) for c in self._coefficients]
        self.refresh()

    def explain(self, picture: Bytes, last_support: Plane, max_steps: int) -> int:
        """Set `prediction` and `residual` for `picture`, and return the most FISTA steps taken."""
        expected = last_support.take(self.cells) > 0
        self.clear_cells = self.cells[~expected]
        penalty = np.where(expected, F(PENALTY_ON_SUPPORT), F(PENALTY))
        trust = np.where(expected, F(WEIGHT_ON_SUPPORT), F(1))
        targets = self._sampled(picture) - self._sampled(self.mean)
        channels = range(3 if len(self.clear_cells) > LEAST_CLEAR * len(expected) else 0)
        steps = [self._fit(c, targets[c], penalty, trust, max_steps) for c in channels]
        self.predict(picture)
        return max(steps, default=0)

    def missed(self, cover: Plane) -> float:
        """The root mean square of the last luma residual outside `cover`: what Φl keeps."""
        left = self.residual[0].take(self.cells[cover.take(self.cells) == 0])
        return math.sqrt(float(left @ left) / max(len(left), 1))

    def learned_part(self) -> Floats:
        """What the learned directions added to the last prediction's luma, flat."""
        return self._coefficients[0][_FIXED:].astype(F) @ self.directions

    def _fit(self, channel: int, target: Floats, penalty: Floats, trust: Floats, steps: int) -> int:
        """Steps 1 to 3 of ReProCS, on the sampled cells of one channel."""
        projector, level = self._projectors[channel], NOISE_LEVELS[channel]
        penalty = penalty * level
        found = projector.recover_sparse(
            target, penalty, steps, TOLERANCE, self._coefficients[channel]
        )
        weights = _outside_support(found.sparse, penalty, trust, (PENALTY + SUPPORT_LEVEL) * level)
        self._coefficients[channel] = projector.fit(target, weights)
        return found.steps

    def predict(self, picture: Bytes) -> None:
        light = np.array([c[:_FIXED] for c in self._coefficients], F)
        polynomial = np.zeros((3, LIGHT_DEGREE + 1, LIGHT_DEGREE + 1), F)
        polynomial[:, *_TERMS] = light[:, 2:]
        weights = self._coefficients[0][_FIXED:].astype(F) * self._steps
        self.prediction = np.empty_like(picture)
        _subtract(
            flat(picture), flat(self.mean), light, self._down @ polynomial, self._across,
            self._coarse_directions, weights, flat(self.prediction), flat(self.residual),
        )  # fmt: skip

    def _sampled(self, picture: Plane) -> Plane:
        return picture.reshape(3, -1).take(self.cells, 1)


@lru_cache(maxsize=4)
def _layout(height: int, width: int) -> tuple[Plane, Floats, Floats, Floats]:
    """The sampled cells, the polynomials down and across, and their products on those cells."""
    size = height * width
    cells = np.sort(np.random.default_rng(0).choice(size, min(FIT_CELLS, size), replace=False))
    down, across = (
        legvander(np.linspace(-1, 1, side), LIGHT_DEGREE).astype(F) for side in (height, width)
    )
    shading = down[cells // width].T[_TERMS[0]] * across[cells % width].T[_TERMS[1]]
    return cells, np.ascontiguousarray(down), np.ascontiguousarray(across.T), shading


@kernel
def _outside_support(sparse: Floats, penalty: Floats, trust: Floats, threshold: float) -> Floats:
    """Return `trust` outside the support, and 0 on it. Where the fit is poor, ω is raised."""
    sizes = np.empty_like(sparse)
    for i in range(sparse.size):
        sizes[i] = abs(sparse[i]) + penalty[i]  # undo the shrinkage, which differs between cells
    while True:
        votes = 0
        for i in range(sparse.size):
            votes += (trust[i] == 1) * (1 if sizes[i] > threshold / POOR_FIT else -1)
        if votes <= 0:
            break
        threshold *= 1.2
    for i in range(sparse.size):
        sizes[i] = trust[i] if sizes[i] <= threshold else 0
    return sizes


@kernel
def _subtract(
    picture: Bytes,
    mean: Floats,
    light: Floats,
    row_shading: Floats,
    across: Floats,
    directions: Plane,
    weights: Floats,
    prediction: Bytes,
    residual: Floats,
) -> None:
    """Works on flat planes, a strip of rows at a time, so that the strip stays in the cache."""
    height, width = row_shading.shape[1], across.shape[1]
    lit = np.empty((3, _STRIP * width), np.float32)
    for top in range(0, height, _STRIP):
        rows = min(_STRIP, height - top)
        start, size = top * width, rows * width
        luma = mean[0, start:]
        for c in range(3):
            for y in range(rows):
                out, terms = lit[c, y * width :], row_shading[c, top + y]
                t0, t1, t2, t3 = terms[0], terms[1], terms[2], terms[3]
                for x in range(width):
                    out[x] = t0 + t1 * across[1, x] + t2 * across[2, x] + t3 * across[3, x]
            base, out, gain, offset = mean[c, start:], lit[c], light[c, 0], light[c, 1]
            for i in range(size):
                shading = out[i] * (luma[i] - F(BLACK))
                out[i] = base[i] + gain * (base[i] - F(NEUTRAL)) + offset + shading
        out = lit[0]
        for k in range(weights.size):
            direction, weight = directions[k, start:], weights[k]
            for i in range(size):
                out[i] += weight * F(direction[i])
        _saturate(
            lit[0, :size],
            lit[1],
            lit[2],
            picture[0, start:],
            picture[1, start:],
            picture[2, start:],
        )
        for c in range(3):
            out, seen, left, rounded = (
                lit[c],
                picture[c, start:],
                residual[c, start:],
                prediction[c, start:],
            )
            for i in range(size):
                level = out[i]
                left[i] = F(seen[i]) - level
                rounded[i] = np.int32(min(max(level + F(0.5), F(0)), F(255)))


@kernel
def _saturate(y: Floats, u: Floats, v: Floats, seen_y: Bytes, seen_u: Bytes, seen_v: Bytes) -> None:
    """Clip a predicted strip as a sensor clips red, green and blue, where that fits better."""
    for x in range(y.size):
        over, blue, red = y[x] - F(WHITE), u[x] - F(NEUTRAL), v[x] - F(NEUTRAL)
        lost_red = max(over + F(1.371) * red, F(0))  # BT.601, which is near enough for BT.709
        lost_green = max(over - F(0.336) * blue - F(0.698) * red, F(0))
        lost_blue = max(over + F(1.732) * blue, F(0))
        dy = F(0.299) * lost_red + F(0.587) * lost_green + F(0.114) * lost_blue
        du, dv = (lost_blue - dy) * F(1 / 1.732), (lost_red - dy) * F(1 / 1.371)
        toward = (
            dy * (y[x] - F(seen_y[x])) + du * (u[x] - F(seen_u[x])) + dv * (v[x] - F(seen_v[x]))
        )
        share = F(1) if F(2) * toward > dy * dy + du * du + dv * dv else F(0)
        y[x] -= share * dy
        u[x] -= share * du
        v[x] -= share * dv
