"""Find a few pixels that change together, and grow them into a patch with a sharp edge.

Traffic has no such edge: a car that changes one stretch of a lane changes the next as well.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.algorithms.sparse_pca import deflated_sparse_pca, pair_directions
from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.changes import (
    LEVELS,
    Changes,
    Mask,
    Shorts,
    Window,
    has_one_pattern,
    keeps_changing,
    largest_channel,
    sample_of_large,
)
from reprocs_video.frame import Floats

# Seeds
_TILE = 24  # pixels; in the whole picture, a clock's digits would be lost beside the traffic
_COMPONENTS, _SPARSITY, _BLOCKS = 2, 12, 5  # of sparse ECA, in each tile
_MIN_TILE_RATE = 0.05  # the share of pairs in which a tile's busiest pixel must change
# Patches
_MAX_SIDE, _MAX_AREA = 0.6, 0.15  # of the picture's
_FIRST_REACH, _REACH_GROWTH = 8, 3  # the pixels around a seed that are searched, and their factor
_GAP, _RING = 2, 3  # pixels: what blur and coding smear, and the quiet band beyond that
SURROUND = _GAP + _RING
_FRINGE = 0.15  # of the seed's change; a lamp's glow counts down to this
_MIN_RATE = 0.08  # the share of pairs in which a busy pixel must change
_MIN_PIXELS, _MIN_FILL = 4, 0.35  # of a solid patch; the fill is its share of its box
_RATE_SHARES = (0.25, 0.5, 0.8)  # of the seed's rate of change; each is tried as a threshold
_MAX_SURROUND_RATE = 0.7  # relative to the rate of change inside the patch


@dataclass(frozen=True, eq=False)
class Seed:
    """The pixels of one sparse component."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    course: Reals
    """Each pair's difference along the component."""


@dataclass(frozen=True, eq=False)
class Patch:
    window: Window
    """The box around it."""
    mask: Mask
    """Its pixels within the window."""
    in_step: bool
    """Whether they all follow one time course, as a lamp's do."""

    @property
    def is_solid(self) -> bool:
        """False for a speck, and for pixels that are scattered like leaves."""
        return bool(self.mask.sum() >= _MIN_PIXELS and self.mask.mean() >= _MIN_FILL)


def find_seeds(changes: Changes) -> Iterator[Seed]:
    """Run sparse ECA on each tile in which anything changes often."""
    height, width = changes.shape
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            tile = slice(top, top + _TILE), slice(left, left + _TILE)
            if changes.rates[1][tile].max() >= _MIN_TILE_RATE:
                yield from _seeds_in(tile, changes)


def _seeds_in(tile: Window, changes: Changes) -> Iterator[Seed]:
    """ECA gives all pairs one weight, so a frequent small change outranks a passing lorry."""
    pictures = changes.samples.pictures[:, *tile]
    vectors = pictures.reshape(len(pictures), -1)
    # Shuffled, so that every block represents the whole video. Each component sees all pairs.
    pairs = np.random.default_rng(0).permutation(changes.pairs)
    directions = list(pair_directions(vectors[pairs.ravel()]))
    basis = deflated_sparse_pca(
        directions * _COMPONENTS,
        _COMPONENTS,
        sparsity=_SPARSITY,
        block_size=len(pairs) // _BLOCKS,
        blocks_each=_BLOCKS,
    )
    for component in basis.T:
        support = np.flatnonzero(component)
        rows, columns, _ = np.unravel_index(support, pictures.shape[1:])
        values = vectors[:, support] @ component[support]
        course = values[changes.pairs[:, 1]] - values[changes.pairs[:, 0]]
        if course.any() and keeps_changing(np.abs(course)):
            yield Seed(rows + tile[0].start, columns + tile[1].start, course)


def patch_in_step(seed: Seed, changes: Changes) -> Patch | None:
    """Return the pixels that rise and fall with the seed."""
    pairs = sample_of_large(np.abs(seed.course))
    signs = np.sign(seed.course[pairs]).astype(np.int16)[:, None, None, None]
    reach = _FIRST_REACH
    while True:
        window = widen(bounding_box(seed.rows, seed.columns), reach, changes.shape)
        before, after = changes.windows(window, pairs)
        following = np.zeros(changes.shape, np.int16)
        following[window] = _steady_part((after - before) * signs)
        peak = float(np.median(following[seed.rows, seed.columns]))
        patch = _grow(seed, following > max(_FRINGE * peak, LEVELS[0]), in_step=True)
        if patch is None or _contains(window, widen(patch.window, 1, changes.shape)):
            return patch
        if not has_one_pattern((after - before)[:, following[window] > peak / 2]):
            return None  # it is no lamp, so a wider search would not help
        reach *= _REACH_GROWTH


def _steady_part(differences: Shorts) -> Shorts:
    """Return the change that each pixel reaches, with one sign, in three quarters of the pairs.

    It is near 0 for leaves and passing traffic, which go either way.
    """
    ranked, quarter = _sorted_by_pixel(differences), len(differences) // 4
    rise, fall = ranked[..., quarter], -ranked[..., -1 - quarter]
    return largest_channel(np.maximum(rise, fall).clip(0))


def median_of(values: Shorts) -> Shorts:
    """The median along the first axis."""
    return _sorted_by_pixel(values)[..., len(values) // 2]


def _sorted_by_pixel(values: Shorts) -> Shorts:
    return np.sort(np.moveaxis(values, 0, -1).copy())


def busy_patches(seed: Seed, changes: Changes) -> Iterator[Patch]:
    """Yield the pixels that change about as often as the seed, if those around them are calm.

    Each size of change is tried, since leaves or traffic can hide the edge among small changes.
    """
    for level in range(1, len(LEVELS)):
        rates = changes.rates[level]
        peak = float(np.median(rates[seed.rows, seed.columns]))
        for least in (share * peak for share in _RATE_SHARES):
            patch = _grow(seed, rates > least, in_step=False) if least >= _MIN_RATE else None
            if patch is None or not patch.is_solid:
                continue
            inside = rates[patch.window][patch.mask].mean()
            if busiest_side(patch, changes.rates[level - 1]) < _MAX_SURROUND_RATE * inside:
                yield patch


def widen(window: Window, margin: int, shape: tuple[int, ...]) -> Window:
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, size))
        for span, size in zip(window, shape, strict=True)
    )
    return rows, columns


def bounding_box(rows: np.ndarray, columns: np.ndarray) -> Window:
    return (
        slice(int(rows.min()), int(rows.max()) + 1),
        slice(int(columns.min()), int(columns.max()) + 1),
    )


def _contains(outer: Window, inner: Window) -> bool:
    return all(a.start <= b.start and b.stop <= a.stop for a, b in zip(outer, inner, strict=True))


def _grow(seed: Seed, alike: Mask, in_step: bool) -> Patch | None:
    """Return the patch of `alike` that holds most of the seed, unless it is too large."""
    inside = alike[seed.rows, seed.columns]
    if inside.sum() < 2:
        return None
    _, labels = cv2.connectedComponents(dilate(alike, _GAP).view(np.uint8))  # joins strokes
    label = np.bincount(labels[seed.rows, seed.columns][inside]).argmax()
    pixels = alike & (labels == label)
    window = bounding_box(*np.nonzero(pixels))
    mask = pixels[window]
    too_long = (np.divide(mask.shape, alike.shape) > _MAX_SIDE).any()
    return None if too_long or mask.size > _MAX_AREA * alike.size else Patch(window, mask, in_step)


def busiest_side(patch: Patch, activity: Floats) -> float:
    """The mean activity in the band around the patch, on the side where that is highest."""
    window = widen(patch.window, SURROUND, activity.shape)
    inside = np.zeros(activity.shape, bool)
    inside[patch.window] = convex_hull(patch.mask)
    ring = dilate(inside[window], SURROUND) & ~dilate(inside[window], _GAP)
    rows, columns = np.nonzero(ring)
    down, across = (
        (offsets + outer.start - (inner.start + inner.stop - 1) / 2) / (inner.stop - inner.start)
        for offsets, outer, inner in zip((rows, columns), window, patch.window, strict=True)
    )
    sides = 2 * (down > across) + (down > -across)  # 0 to 3, parted by the box's diagonals
    totals = np.bincount(sides, activity[window][ring], minlength=4)
    return float((totals / np.maximum(np.bincount(sides, minlength=4), 1)).max())


def convex_hull(mask: Mask) -> Mask:
    """Return the mask's convex hull, filled."""
    hull = cv2.convexHull(np.argwhere(mask)[:, ::-1].astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, 1) > 0


def dilate(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def opened(mask: Mask, side: int) -> Mask:
    """The parts of `mask` that a square of `side` fits in."""
    square = np.ones((side, side), np.uint8)
    corners = cv2.erode(mask.view(np.uint8), square, anchor=(0, 0), borderValue=0)
    return cv2.dilate(corners, square, anchor=(side - 1, side - 1)) > 0
