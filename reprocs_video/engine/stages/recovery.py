"""Steps 1 to 3 of ReProCS on a picture: its background l and its sparse part s.

The background is the scene's mean plus a combination of directions. Each channel has fixed ones
for light: gain, offset, and the scene's brightness times a cubic in x and y. Luma also has
learned ones.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander

from reprocs_video.algorithms.recovery import Projector
from reprocs_video.compiling import kernel
from reprocs_video.engine.grid import Plane, flat
from reprocs_video.frame import BLACK, NEUTRAL, WHITE, Bytes, Floats

FIT_CELLS = 1280  # cells that the fit looks at
PENALTIES = (7.5, 3.0, 3.0)  # λ for Y, U and V, in grey levels. ω is twice as much
TOLERANCE = 0.05  # grey levels: FISTA stops once a step moves the fit less
RIDGES = (3e3, 0.3, 3e4, 60.0)  # on a unit of gain, offset, shading and a learned direction
MIN_CLEAR = 0.02  # share of the cells that must be in view, or the last light is kept
MIN_UNCHANGED = 0.05  # share of the cells that vouches for the last light
MAX_SPOILED = 0.01  # share of those that a new fit may fail to explain
USUAL_SPREADS = 2.0  # of its own noise, within which a restless cell is still explained
LAMP_CHANGE = 20.0  # grey levels: a learned change that is less may be no light, but a ripple
MAX_WORSENING = 0.3  # grey levels a cell, over all channels, by which a reused fit may miss more
MAX_NOISE_GAIN = 16.0  # times its usual variance, by which noise may rise all at once

F = np.float32
_DEGREE = 3  # of the polynomial; `_predict` spells it out
_TERMS = np.array([(i, j) for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i)]).T
_FIXED = 2 + _TERMS.shape[1]
_STRIP = 8  # rows
_ERROR_CAP = 8  # grey levels
_LOWER_QUARTILE = 0.1  # of a squared standard normal


class Basis(NamedTuple):
    """P, ready for fitting."""

    projectors: list[Projector]
    """Φ for each channel, on the sampled cells."""
    directions: Plane
    """(rank, cells): the learned ones. Every frame reads them, so they are bytes, for the cache."""
    scales: Floats

    @classmethod
    def of(cls, mean: Floats, directions: Floats) -> "Basis":
        """`directions` is (rank, cells), each row scaled by its spread."""
        scales = np.abs(directions).max(1, initial=1e-6) / 127
        return cls([], np.rint(directions / scales[:, None]).astype(np.int8), scales).on(mean)

    def on(self, mean: Floats) -> "Basis":
        """The same, with the fixed directions made from a mean that has drifted."""
        cells, _, _, polynomials = _layout(*mean.shape[1:])
        sampled = flat(mean).take(cells, 1)
        shading = polynomials * (sampled[0] - BLACK)
        learned = self.directions.take(cells, 1) * self.scales[:, None]
        ridge = np.array(
            [*RIDGES[:2], *RIDGES[2] * 1.5 ** _TERMS.sum(0), *[RIDGES[3]] * len(learned)]
        )
        rows = [np.vstack([base - NEUTRAL, np.ones_like(base), shading]) for base in sampled]
        rows[0] = np.vstack([rows[0], learned])
        return self._replace(projectors=[Projector(basis, ridge[: len(basis)]) for basis in rows])


@dataclass(frozen=True)
class Fit:
    picture: Bytes
    """m, (3, h, w)."""
    background: Bytes
    """l̂."""
    noise: Floats
    """The scene's noise, raised if this whole picture is noisier."""
    contrast: float
    """The scene's, which scales the floors that are given in grey levels."""

    # The rest is known only of a background that was recovered, and not given.
    grain: float = 0.0
    """The spread of the luma residual where the picture is calm."""
    missed: float = 0.0
    """Its root mean square outside the expected support: what Φl keeps."""
    coefficients: list[Plane] = field(default_factory=list)
    steps: int = 0
    is_reused: bool = False

    def residual(self) -> Floats:
        """m − l̂, which is ŝ on the support."""
        return _difference(flat(self.picture), flat(self.background)).reshape(self.picture.shape)

    @cached_property
    def luma_residual(self) -> Floats:
        return _difference(self.picture[0], self.background[0])

    def reused_for(self, picture: Bytes, expected: Plane) -> "Fit | None":
        """The same background for a later picture, unless the light has changed."""
        cells = _layout(*picture.shape[1:])[0]
        seen, worsening = _worsening(
            flat(picture), flat(self.picture), flat(self.background), cells, flat(expected)
        )
        if seen <= MIN_CLEAR * len(cells) or worsening > MAX_WORSENING * seen:
            return None
        return replace(self, picture=picture, steps=0, is_reused=True)


def recover(
    picture: Bytes,
    mean: Floats,
    basis: Basis,
    noise: Floats,
    contrast: float,
    expected: Plane,
    start: list[Plane] | None,
    max_steps: int,
) -> Fit:
    """Explain `picture`, whose objects are `expected` where they were. `start` is the last fit."""
    cells = _layout(*mean.shape[1:])[0]
    clear = expected.take(cells) == 0
    target = flat(picture).take(cells, 1) - flat(mean).take(cells, 1)
    coefficients, steps = fit_coefficients(target, basis, clear, start, max_steps)
    if start is not None:
        # Light changes all that it falls on. A fit that spoils cells which have not changed has
        # followed a large object or its shadow instead.
        spreads = np.sqrt(flat(noise).take(cells, 1)[[0, 1, 1]])
        tolerance = np.maximum(np.array(PENALTIES, F)[:, None], USUAL_SPREADS * spreads)
        unchanged = clear & _explained(target, basis, start, tolerance)
        spoiled = unchanged & ~_explained(target, basis, coefficients, tolerance)
        if _share(unchanged) > MIN_UNCHANGED and _share(spoiled) > MAX_SPOILED * _share(unchanged):
            clear = unchanged
            coefficients, steps = fit_coefficients(target, basis, clear, start, max_steps)
    background = predict(picture, mean, basis, coefficients)
    clear &= _share(clear) > MIN_CLEAR
    seen = cells[clear]
    # The background is too coarsely rounded to measure faint noise by, but only it is clipped.
    rounded = picture[0].take(seen) - background[0].take(seen).astype(F)
    exact = (target[0] - coefficients[0].astype(F) @ basis.projectors[0].basis)[clear]
    squares = exact.clip(rounded - 0.5, rounded + 0.5) ** 2
    gain = min(_variance(squares / (noise[0].take(seen) + noise[2].take(seen) + 2)), MAX_NOISE_GAIN)
    noise = noise * F(gain) if gain > 1.5 else noise
    grain, missed = _variance(squares) ** 0.5, float(squares.sum() / max(len(seen), 1)) ** 0.5
    return Fit(picture, background, noise, contrast, grain, missed, coefficients, steps)


def relit(picture: Bytes, target: Bytes, unlike: Plane, max_steps: int) -> Bytes:
    """`picture` in the light of `target`, as judged where they are not `unlike`."""
    mean, cells = picture.astype(F), _layout(*picture.shape[1:])[0]
    basis = Basis.of(mean, np.zeros((0, unlike.size), F))
    apart = flat(target).take(cells, 1) - flat(mean).take(cells, 1)
    coefficients, _ = fit_coefficients(apart, basis, unlike.take(cells) == 0, None, max_steps)
    return predict(target, mean, basis, coefficients)


def fit_coefficients(
    target: Floats, basis: Basis, clear: Plane, start: list[Plane] | None, max_steps: int
) -> tuple[list[Plane], int]:
    """Fit each channel of the sampled cells. As in Modified-CS, s is free outside `clear`."""
    start = start or [np.zeros(len(projector.basis)) for projector in basis.projectors]
    if _share(clear) <= MIN_CLEAR:
        return start, 0
    fitted, steps = [], 0
    for projector, values, penalty, first in zip(
        basis.projectors, target, PENALTIES, start, strict=True
    ):
        found = projector.recover_sparse(values, clear * F(penalty), max_steps, TOLERANCE, first)
        sizes = np.abs(found.sparse)
        # Where the fit is poor, ω is raised, so that the least squares keep half of the cells.
        omega = max(penalty, 1.5 * _quantile(sizes[clear], 0.5))
        fitted.append(projector.fit(values, (clear & (sizes <= omega)).astype(F)))
        steps = max(steps, found.steps)
    return fitted, steps


def predict(picture: Bytes, mean: Floats, basis: Basis, coefficients: list[Plane]) -> Bytes:
    """The background of the whole picture."""
    _, down, across, _ = _layout(*mean.shape[1:])
    light = np.array([c[:_FIXED] for c in coefficients], F)
    polynomial = np.zeros((3, _DEGREE + 1, _DEGREE + 1), F)
    polynomial[:, *_TERMS] = light[:, 2:]
    background = np.empty_like(picture)
    _predict(
        flat(picture), flat(mean), light, down @ polynomial, across, basis.directions,
        learned_weights(coefficients) * basis.scales, flat(background),
    )  # fmt: skip
    return background


def learned_weights(coefficients: list[Plane]) -> Floats:
    return coefficients[0][_FIXED:].astype(F)


def with_rank(coefficients: list[Plane], rank: int) -> list[Plane]:
    """The same light, for a basis with other learned directions."""
    return [np.append(coefficients[0][:_FIXED], np.zeros(rank)), *coefficients[1:]]


def _explained(target: Floats, basis: Basis, coefficients: list[Plane], tolerance: Floats) -> Plane:
    fitted = [c.astype(F) @ p.basis for c, p in zip(coefficients, basis.projectors, strict=True)]
    return np.asarray((np.abs(target - fitted) < tolerance).all(0))


def _difference(picture: Bytes, background: Bytes) -> Floats:
    return np.asarray(cv2.subtract(picture, background, dtype=cv2.CV_32F), F)


@kernel
def _worsening(
    now: Bytes, before: Bytes, background: Bytes, cells: Plane, hidden: Plane
) -> tuple[int, float]:
    """How many of `cells` are in view, and how much more `background` misses them by `now`.

    Each error is capped, so that the sum tells of the light, and not of a subject's few cells.
    """
    seen, worsening = 0, F(0)
    for cell in cells:
        if not hidden[cell]:
            seen += 1
            for channel in range(3):
                level = F(background[channel, cell])
                worsening += min(abs(F(now[channel, cell]) - level), F(_ERROR_CAP))
                worsening -= min(abs(F(before[channel, cell]) - level), F(_ERROR_CAP))
    return seen, float(worsening)


def _share(chosen: Plane) -> float:
    return np.count_nonzero(chosen) / chosen.size


def _variance(squares: Floats) -> float:
    """From the lower quartile, which objects and waves do not reach."""
    return _quantile(squares, 0.25) / _LOWER_QUARTILE


def _quantile(values: Floats, share: float) -> float:
    place = int(share * len(values))
    return float(np.partition(values, place)[place]) if len(values) else 0.0


@lru_cache(maxsize=4)
def _layout(height: int, width: int) -> tuple[Plane, Floats, Floats, Floats]:
    """The sampled cells, the polynomials down and across, and their products on those cells."""
    size = height * width
    cells = np.sort(np.random.default_rng(0).choice(size, min(FIT_CELLS, size), replace=False))
    down, across = (
        legvander(np.linspace(-1, 1, side), _DEGREE).astype(F) for side in (height, width)
    )
    shading = down[cells // width].T[_TERMS[0]] * across[cells % width].T[_TERMS[1]]
    return cells, np.ascontiguousarray(down), np.ascontiguousarray(across.T), shading


@kernel
def _predict(
    picture: Bytes,
    mean: Floats,
    light: Floats,
    row_shading: Floats,
    across: Floats,
    directions: Plane,
    weights: Floats,
    prediction: Bytes,
) -> None:
    """Works on flat planes, a strip of rows at a time, so that the strip stays in the cache."""
    height, width = row_shading.shape[1], across.shape[1]
    lit, change = np.empty((3, _STRIP * width), F), np.empty(_STRIP * width, F)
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
        change[:] = 0
        for k in range(weights.size):
            direction, weight = directions[k, start:], weights[k]
            for i in range(size):
                change[i] += weight * F(direction[i])
        seen_y, seen_u, seen_v = picture[0, start:], picture[1, start:], picture[2, start:]
        brighten(lit[0], lit[1], lit[2], change[:size], seen_u, seen_v)
        _saturate(lit[0, :size], lit[1], lit[2], seen_y, seen_u, seen_v)
        for c in range(3):
            out, rounded = lit[c], prediction[c, start:]
            for i in range(size):
                rounded[i] = np.int32(min(max(out[i] + F(0.5), F(0)), F(255)))


@kernel
def brighten(y: Floats, u: Floats, v: Floats, change: Floats, seen_u: Bytes, seen_v: Bytes) -> None:
    """Add `change` to flat luma. A lamp scales chroma too, so do that as far as it fits better."""
    for i in range(change.size):
        gain = max(F(1) + change[i] / max(y[i] - F(BLACK), F(1)), F(0))
        gain = gain if abs(change[i]) > F(LAMP_CHANGE) else F(1)
        y[i] += change[i]
        u[i], v[i] = _scaled_toward(u[i], gain, seen_u[i]), _scaled_toward(v[i], gain, seen_v[i])


@kernel
def _scaled_toward(chroma: F, gain: F, seen: np.uint8) -> F:
    scaled = F(NEUTRAL) + (chroma - F(NEUTRAL)) * gain
    return min(max(F(seen), min(chroma, scaled)), max(chroma, scaled))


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
