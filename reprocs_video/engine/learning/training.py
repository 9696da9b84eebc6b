"""Learns a scene's mean, directions and noise from samples of it."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.algorithms.subspace import projection_pca
from reprocs_video.engine.grid import Plane, as_bytes, flat, grown, square
from reprocs_video.engine.learning.directions import without_peaks
from reprocs_video.engine.learning.first_background import average, first_background, median
from reprocs_video.engine.learning.noise import OUTLIER, noise_features
from reprocs_video.engine.learning.samples import MATCH, Sample
from reprocs_video.engine.learning.work import Work, each
from reprocs_video.engine.stages.attention import busy_tiles
from reprocs_video.engine.stages.components import MARGIN, Evidence, mask_of
from reprocs_video.engine.stages.network import refine
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import threshold
from reprocs_video.engine.tracking.confirming import MIN_PEAK
from reprocs_video.frame import Bytes, Floats
from reprocs_video.settings import Settings

SAMPLES_PER_DIRECTION = 4  # fewer would teach the basis their noise
FLICKER_CAP = 30  # grey levels at which differences are cut off, so that objects weigh little
FLICKER_GAP = 8.0  # times the energy of the first direction left out, that flicker must have
FLICKER_DENSITY = 0.75  # mean over root mean square: flicker is everywhere, and objects are not
SWAY = 6  # cells by which leaves swing
MIN_SWAYED = 0.15  # share of the samples in which they must have swung, to count as noise
LINGERING = 11  # cells: a noisy spot narrower than this is a subject, and not leaves or water

# The geometric means of the noise features, as shares of their means.
_GEOMETRIC_MEANS = np.array([0.4, 0.6, 0.6], np.float32)[:, None, None]


class Training(NamedTuple):
    mean: Floats
    directions: Floats
    """(rank, h, w)."""
    noise: Floats
    showing: Plane
    """(count, h, w): where each sample shows the empty scene."""


def train(samples: list[Sample], settings: Settings) -> Work[Training]:
    """Guess the empty scene, mask the samples against it, and learn from what is left."""
    pictures, seen = np.array([s.picture for s in samples]), np.array([s.seen for s in samples])
    rank = min(settings.rank, len(pictures) // SAMPLES_PER_DIRECTION)
    calm = yield from _without_flicker(pictures, rank)
    mean, showing = yield from first_background(calm, seen)
    typical = yield from _typical_noise(calm, mean, showing)
    # What the masks miss still stands out from all the noise around it.
    most = np.array([grown(plane, 4) + 3 for plane in typical], np.float32) * OUTLIER**2
    background = as_bytes(mean)
    for picture, shown in zip(calm, showing, strict=True):
        shown &= _objects(picture, background, typical, settings) == 0
        shown &= (picture[0] - mean[0]) ** 2 < 2 * most[0]
        yield
    swayed = seen & ~showing & np.array((yield from _swayed(calm, mean)))
    sways = swayed.mean(0) > MIN_SWAYED
    showing |= swayed & sways
    most[:, sways] = np.inf
    mean = yield from average(calm, showing, mean)
    centred = flat((pictures[:, 0] - mean[0]) * showing)
    yield
    basis, variances, trust = _principal(centred, rank)
    yield
    explained = ((centred @ basis.T * trust) @ without_peaks(basis)).reshape(showing.shape)
    noise = yield from _noise(pictures, mean, showing, explained, most)
    directions = basis * np.sqrt(variances, dtype=np.float32)[:, None]
    return Training(mean, directions.reshape(-1, *seen.shape[1:]), noise, showing)


def _principal(centred: Floats, rank: int) -> tuple[Floats, Plane, Floats]:
    """The main directions, their variances, and the share of each that is more than chance."""
    basis, variances = projection_pca(centred, centred[:0], rank + 1)
    chance = variances[rank] if len(variances) > rank else 0.0
    trust = (1 - chance / variances[:rank]) ** 2
    return np.asarray(basis[:rank], np.float32), variances[:rank], trust.astype(np.float32)


def _without_flicker(pictures: Bytes, rank: int) -> Work[Bytes]:
    """Take out strong dense directions, such as rolling bands, or no look would ever repeat."""
    lumas = pictures[:, 0]
    middle = (yield from median(lumas)).astype(np.float32)
    changes = flat(lumas - middle)
    changes.clip(-FLICKER_CAP, FLICKER_CAP, out=changes)
    changes -= changes.mean(0)
    yield
    basis, _, trust = _principal(changes, rank)
    dense = np.abs(basis).sum(1) > FLICKER_DENSITY * np.sqrt(basis.shape[1])
    flicker = basis[dense & (trust > (1 - 1 / FLICKER_GAP) ** 2)]
    if not len(flicker):
        return pictures
    calm = pictures.copy()
    calm[:, 0] = as_bytes(lumas - (changes @ flicker.T @ flicker).reshape(lumas.shape))
    return calm


def _swayed(pictures: Bytes, mean: Floats) -> Work[list[Plane]]:
    """For each picture, the areas that hold only what the mean has close by, as leaves do."""
    low = np.array([-grown(-plane, SWAY) for plane in mean]) - MATCH
    high = np.array([grown(plane, SWAY) for plane in mean]) + MATCH
    return each(
        lambda p: grown(((p < low) | (p > high)).any(0).view(np.uint8), SWAY) == 0, pictures
    )


def _objects(picture: Bytes, background: Bytes, noise: Floats, settings: Settings) -> Plane:
    fit = Fit.against(picture, background, noise)
    support = threshold(fit, settings.sensitivity)
    if settings.support == "network":
        support = refine(support, busy_tiles(support.logits), fit, None, settings.sensitivity)
    found = Evidence(support.logits, fit).components()
    return mask_of((c.region for c in found if c.peak >= MIN_PEAK), picture.shape[1:], MARGIN)


def _typical_noise(pictures: Bytes, mean: Floats, showing: Plane) -> Work[Floats]:
    """From the geometric mean, which the objects that are still in the samples barely raise."""
    total = np.zeros_like(mean)
    for picture, shown in zip(pictures, showing, strict=True):
        total += np.log1p(noise_features((picture - mean) * shown))
        yield
    typical = np.expm1(_pooled(total, showing).clip(max=math.log(255**2))) / _GEOMETRIC_MEANS
    return np.array([cv2.morphologyEx(p, cv2.MORPH_OPEN, square(LINGERING)) for p in typical])


def _noise(
    pictures: Bytes, mean: Floats, showing: Plane, explained: Plane, most: Floats
) -> Work[Floats]:
    total = np.zeros_like(mean)
    for picture, shown, luma in zip(pictures, showing, explained, strict=True):
        residual = picture - mean
        residual[0] -= luma
        total += np.minimum(noise_features(residual * shown), most)
        yield
    return _pooled(total, showing)


def _pooled(total: Floats, showing: Plane) -> Floats:
    """The mean over samples and neighbours. A cell that few show leans on the whole picture."""
    freedom = cv2.blur(np.maximum(showing.sum(0, dtype=np.float32) - 1, 0), (5, 5))
    pooled = np.array([cv2.blur(plane, (5, 5)) for plane in total])
    usual = pooled.sum((1, 2), keepdims=True) / max(float(freedom.sum()), 1)
    return np.maximum((pooled + 0.5 * usual) / (freedom + 0.5), 0).astype(np.float32)
