"""Learns a scene's mean, directions and noise from samples of it."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.algorithms.subspace import projection_pca
from reprocs_video.engine.directions import without_peaks
from reprocs_video.engine.evidence import Evidence
from reprocs_video.engine.first_background import average, first_background, median
from reprocs_video.engine.grid import Plane, as_bytes, flat
from reprocs_video.engine.noise import add_features
from reprocs_video.engine.samples import Samples
from reprocs_video.engine.support import Piece, find_support, with_margins
from reprocs_video.engine.sway import borrowed_share
from reprocs_video.frame import Bytes, Floats

SAMPLES_PER_DIRECTION = 4  # fewer would teach the basis their noise
FLICKER_CAP = 30  # grey levels at which differences are cut off, so that objects weigh little
FLICKER_GAP = 8.0  # times the energy of the first direction left out, that flicker must have
FLICKER_DENSITY = 0.75  # mean over root mean square: flicker is everywhere, and objects are not
NOISE_PATCH = 5  # cells to a side over which the first noise is pooled
WIDE_PATCH = 0.3  # share of the picture's width over which a first, cautious noise is pooled
CAUTIOUS_NOISE = 1.5  # times the surroundings' variance, at which that noise is capped
SURELY_BORROWED = 0.8  # share of a piece with the scene's nearby colours, for it to be sway
OFTEN = 0.2  # share of the samples in which a place must sway
SUSPICION = 1.2  # the sensitivity with which objects are kept out of the model


class Training(NamedTuple):
    mean: Floats
    directions: Floats
    noise: Floats
    showing: Plane
    """(count, h, w): where each sample shows the empty scene."""


def train(samples: Samples, rank: int) -> Training:
    pictures = samples.pictures
    rank = min(rank, len(pictures) // SAMPLES_PER_DIRECTION)
    calm = _without_flicker(pictures, rank)
    mean, showing = first_background(calm, samples.seen)
    objects, sway = _objects_and_sway(calm, mean, _noise(calm, mean, showing))
    showing = (showing | (sway & samples.seen)) & ~objects
    mean = average(calm, showing, mean)
    centred = flat((pictures[:, 0] - mean[0]) * showing)
    basis, variances, trust = _principal(centred, rank)
    explained = ((centred @ basis.T * trust) @ without_peaks(basis)).reshape(showing.shape)
    directions = basis * np.sqrt(variances, dtype=np.float32)[:, None]
    return Training(mean, directions, _noise(pictures, mean, showing, explained), showing)


def _principal(centred: Floats, rank: int) -> tuple[Floats, Plane, Floats]:
    """The main directions, their variances, and the share of each that is more than chance."""
    basis, variances = projection_pca(centred, centred[:0], rank + 1)
    chance = variances[rank] if len(variances) > rank else 0.0
    trust = (1 - chance / variances[:rank]) ** 2
    return np.asarray(basis[:rank], np.float32), variances[:rank], trust.astype(np.float32)


def _without_flicker(pictures: Bytes, rank: int) -> Bytes:
    """Take out strong dense directions, such as rolling bands, or no look would ever repeat."""
    lumas = pictures[:, 0]
    changes = flat(np.clip(lumas - median(lumas).astype(np.float32), -FLICKER_CAP, FLICKER_CAP))
    changes -= changes.mean(0)
    basis, _, trust = _principal(changes, rank)
    dense = np.abs(basis).sum(1) > FLICKER_DENSITY * np.sqrt(basis.shape[1])
    flicker = basis[dense & (trust > (1 - 1 / FLICKER_GAP) ** 2)]
    if not len(flicker):
        return pictures
    calm = pictures.copy()
    calm[:, 0] = as_bytes(lumas - (changes @ flicker.T @ flicker).reshape(lumas.shape))
    return calm


def _objects_and_sway(pictures: Bytes, mean: Floats, noise: Floats) -> tuple[Plane, Plane]:
    """Objects that entered the first noise still stand out from that of their surroundings.

    So do leaves that swing, which must enter the noise, or they would be objects for ever.
    """
    surroundings = np.array([_wide_median(plane) for plane in noise])
    evidence = Evidence(np.minimum(noise, CAUTIOUS_NOISE * surroundings))
    prediction, cells = as_bytes(mean), np.arange(0, mean[0].size, 37)
    found = np.zeros((2, len(pictures), *mean.shape[1:]), bool)
    for index, picture in enumerate(pictures):
        evidence.weigh(prediction, picture - mean, cells, moving=False)
        objects: list[Piece] = []
        sway: list[Piece] = []
        for piece in find_support(evidence.score, SUSPICION).pieces:
            borrowed = borrowed_share(piece, picture, prediction) > SURELY_BORROWED
            (sway if borrowed else objects).append(piece)
        found[:, index] = [with_margins(pieces, mean.shape[1:]) for pieces in (objects, sway)]
    return found[0], found[1] & (found[1].mean(0) > OFTEN)


def _wide_median(variance: Floats) -> Floats:
    spread = cv2.resize(as_bytes(8 * np.sqrt(variance)), None, fx=0.25, fy=0.25)
    side = int(WIDE_PATCH * spread.shape[1]) | 1
    wide = cv2.resize(cv2.medianBlur(spread, side), variance.shape[::-1])
    return np.square((wide + np.float32(1)) / 8)


def _noise(pictures: Bytes, mean: Floats, showing: Plane, explained: Plane | None = None) -> Floats:
    total = np.zeros_like(mean)
    for index, picture in enumerate(pictures):
        residual = picture - mean
        if explained is not None:
            residual[0] -= explained[index]
        residual *= showing[index]
        add_features(flat(residual), mean.shape[2], flat(total))
    patch = NOISE_PATCH, NOISE_PATCH
    freedom = cv2.blur(np.maximum(showing.sum(0, dtype=np.float32) - 1, 0), patch)
    pooled = np.array([cv2.blur(plane, patch) for plane in total])
    usual = pooled.sum((1, 2), keepdims=True) / max(float(freedom.sum()), 1)
    # A cell that few samples show leans on the noise of the whole picture.
    return np.maximum((pooled + 0.5 * usual) / (freedom + 0.5), 0).astype(np.float32)
