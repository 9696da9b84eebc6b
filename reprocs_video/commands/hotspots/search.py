"""Find hotspots in three steps: find seeds, grow them into patches, and keep the fixtures."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from reprocs_video.algorithms.vectors import Reals
from reprocs_video.commands.hotspots.caption import caption_around
from reprocs_video.commands.hotspots.changes import Changes, Mask, Window, measure_changes
from reprocs_video.commands.hotspots.fixtures import Kind, classify
from reprocs_video.commands.hotspots.patches import (
    Patch,
    busy_patches,
    convex_hull,
    dilate,
    find_seeds,
    patch_in_step,
    widen,
)
from reprocs_video.commands.hotspots.samples import Samples

_MARGIN = 2  # pixels of the samples, for blur and coding noise
_COURSE_PIXELS = 2000  # at most
_MAX_OVERLAP = 0.5  # of a patch, with better ones
_MIN_PAIRS = 16
MIN_SAMPLES = 30

Fixture = tuple[Kind, Patch]


@dataclass(frozen=True, eq=False)
class Hotspot:
    kind: Kind
    box: tuple[int, int, int, int]
    """x, y, width and height, in pixels of the input."""
    mask: Mask
    """Its pixels within the box."""
    course: Reals
    """Its value in each sample: grey levels along the pattern that changes most."""


def find_hotspots(samples: Samples) -> list[Hotspot]:
    """Return the hotspots from top to bottom. Fixtures that touch make one."""
    changes = measure_changes(samples)
    if len(changes.pairs) < _MIN_PAIRS:
        return []
    fixtures = [
        (kind, *_cover(kind, patch, changes)) for kind, patch in _best(_fixtures(changes), changes)
    ]
    fixtures.sort(key=lambda fixture: fixture[2].sum(), reverse=True)
    marked = np.zeros(changes.shape, np.uint8)
    for _, window, mask in fixtures:
        marked[window] |= mask
    _, labels = cv2.connectedComponents(marked)
    kinds: dict[int, Kind] = {}
    for kind, window, mask in fixtures:  # the largest part names the whole
        kinds.setdefault(int(labels[window][mask][0]), kind)
    hotspots = [_describe(kind, labels == label, samples) for label, kind in kinds.items()]
    return sorted(hotspots, key=lambda hotspot: hotspot.box[1::-1])


def _fixtures(changes: Changes) -> Iterator[Fixture]:
    judged = set()
    for seed in find_seeds(changes):
        for patch in filter(None, [patch_in_step(seed, changes), *busy_patches(seed, changes)]):
            key = patch.in_step, *((span.start, span.stop) for span in patch.window)
            if key not in judged and (kind := classify(patch, changes)):
                yield kind, patch
            judged.add(key)


def _best(fixtures: Iterator[Fixture], changes: Changes) -> Iterator[Fixture]:
    """Of patches that overlap, keep the largest and most compact."""

    def score(fixture: Fixture) -> float:
        return float(fixture[1].mask.sum() * fixture[1].mask.mean() ** 2)

    taken = np.zeros(changes.shape, bool)
    for kind, patch in sorted(fixtures, key=score, reverse=True):
        if taken[patch.window][patch.mask].mean() < _MAX_OVERLAP:
            taken[patch.window] |= convex_hull(patch.mask)
            yield kind, patch


def _cover(kind: Kind, patch: Patch, changes: Changes) -> tuple[Window, Mask]:
    """Return the pixels to ignore: the fixture, whole, and a margin."""
    cover = np.zeros(changes.shape, bool)
    if kind == "digits":
        window = caption_around(patch.window, changes)
        cover[window] = True
    else:
        window = patch.window
        cover[window] = convex_hull(patch.mask)
    window = widen(window, _MARGIN, changes.shape)
    return window, dilate(cover[window], _MARGIN)


def _describe(kind: Kind, pixels: Mask, samples: Samples) -> Hotspot:
    full = cv2.resize(
        pixels.astype(np.uint8), samples.example.size, interpolation=cv2.INTER_NEAREST_EXACT
    )
    x, y, width, height = cv2.boundingRect(full)
    mask = full[y : y + height, x : x + width] > 0
    return Hotspot(kind, (x, y, width, height), mask, _course(pixels, samples))


def _course(pixels: Mask, samples: Samples) -> Reals:
    """Project the pixels on the first principal component of their steps between samples."""
    rows, columns = np.nonzero(pixels)
    step = len(rows) // _COURSE_PIXELS + 1
    values = samples.pictures[:, rows[::step], columns[::step]].reshape(len(samples.times), -1)
    centred = values - values.mean(axis=0)
    steps = np.diff(centred, axis=0)  # so that a clock's seconds outweigh its minutes
    pattern = steps.T @ np.linalg.eigh(steps @ steps.T).eigenvectors[:, -1]
    brighter = 1 if pattern[::3].sum() >= 0 else -1  # every third value is a Y
    return centred @ pattern * (brighter * np.abs(pattern).max() / (pattern @ pattern))
