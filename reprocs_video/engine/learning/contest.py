"""Decides, region by region, which of two pictures of a scene shows it empty.

One is the model's background, and the other its *rival*. Where they differ, one of them holds a
subject. Three kinds of evidence are added up: the network's verdict, which of the two has an
outline around the region, and which the samples show. A sample that shows the rival is a *witness*.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane, above, grown, square
from reprocs_video.engine.stages.attention import tile_peaks
from reprocs_video.engine.stages.components import MARGIN, Region, mask_of, regions
from reprocs_video.engine.stages.judging import judge
from reprocs_video.engine.stages.network import NOTHING
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.engine.stages.support import threshold
from reprocs_video.frame import Bytes, Floats

MIN_WITNESSES = 2  # samples that must show the rival's appearance
NEARER = 0.5  # a sample shows an appearance if it is this much nearer to it than to the other
REACH = 2.0  # times the distance of the closest samples, within which one is a close match
MAX_COMPARED = 1000  # cells of a region, on which the samples are compared
ABSENT = -4.0  # lower logits count as this one, or a sure absence would outweigh all else
SURE_LOGITS = 10.0  # that count as one unit of evidence
COUNT_WEIGHT = 0.35  # of the log ratio of the samples that show each appearance
MAX_ODDS = 2.0  # at which that log ratio is capped, since a subject may rest nearly throughout
RETURN_WEIGHT = 1.0  # of the evidence that an appearance both precedes and follows the other
OUTLINE_WEIGHT = 1.0  # of the log ratio of a region's outline in the two pictures
MIN_OUTLINE = 0.25  # that log ratio, which a single picture needs to replace the background


class _Claim(NamedTuple):
    region: Region
    witnesses: Plane
    """Which samples show the rival there."""
    score: float
    """The evidence for it, before the network is asked."""


def contest(rival: Fit, pictures: Bytes, seen: Plane, min_outline: float) -> tuple[Plane, Plane]:
    """Find where `rival.picture` is emptier than `rival.background`, which is the model.

    Returns those cells, (h, w), and for each of the samples `pictures` where it shows the rival in
    them, (count, h, w). A region needs `min_outline` from `outline_evidence` to be considered.
    """
    won, showing = np.zeros(seen.shape[1:], bool), np.zeros_like(seen)
    claims = list(_claims(rival, pictures, seen, min_outline))
    evidence = network_evidence(rival, [claim.region for claim in claims])
    for (region, witnesses, score), more in zip(claims, evidence, strict=True):
        if score + more > 0:
            box, inside = (..., *region.box), grown(region.cells, MARGIN) > 0
            won[box] |= inside
            np.copyto(showing[box], witnesses[:, None, None] & seen[box], where=inside)
    return won, showing


def _claims(rival: Fit, pictures: Bytes, seen: Plane, min_outline: float) -> Iterator[_Claim]:
    differs = cv2.medianBlur(above(threshold(rival, 1).sizes, 0), 3)
    for region in regions(cv2.morphologyEx(differs, cv2.MORPH_CLOSE, square(5))):
        if (outline := outline_evidence(rival, region)) > min_outline:
            to_rival, to_model = _distances(region, rival, pictures, seen)
            witnesses = to_rival < NEARER * to_model
            if witnesses.sum() >= MIN_WITNESSES:
                yield _Claim(region, witnesses, outline + _sample_evidence(to_rival, to_model))


def outline_evidence(fit: Fit, region: Region) -> float:
    """Above 0 if `region` has a stronger outline in the background than in the picture."""
    rim = cv2.morphologyEx(region.cells, cv2.MORPH_GRADIENT, square(5))
    colours = (cv2.merge(list(side[:, *region.box])) for side in (fit.picture, fit.background))
    seen, expected = (
        sum(cv2.mean(cv2.morphologyEx(side, cv2.MORPH_GRADIENT, square(3)), rim)) + 1
        for side in colours
    )
    return OUTLINE_WEIGHT * math.log(expected / seen)


def network_evidence(fit: Fit, parts: list[Region]) -> list[float]:
    """For each region, above 0 if the picture is emptier than the background. 2 is sure.

    The network is asked both ways round, so that its leaning toward subjects cancels.
    """
    if not parts:
        return []
    where = mask_of(parts, fit.picture.shape[1:])
    swapped = replace(fit, picture=fit.background, background=fit.picture)
    evidence = _fullness(swapped, where) - _fullness(fit, where)
    return [cv2.mean(evidence[box], cells)[0] for box, cells in parts]


def _fullness(fit: Fit, where: Plane) -> Floats:
    """High where the picture holds a subject or a shadow, and low where the background does."""
    verdict = judge(fit, threshold(fit, 1).sizes, tile_peaks(where) > 0)
    present = np.maximum(verdict.subject + verdict.ghost.clip(0), verdict.shade).clip(ABSENT)
    return (present - verdict.ghost.clip(NOTHING)) / SURE_LOGITS


def _distances(region: Region, rival: Fit, pictures: Bytes, seen: Plane) -> Floats:
    """(2, count): each sample's mean distance in `region` from the rival, and from the model."""
    down, across = np.nonzero(region.cells)
    chosen = np.s_[:: math.ceil(len(down) / MAX_COMPARED)]
    cells = ..., down[chosen] + region.box[0].start, across[chosen] + region.box[1].start
    samples = pictures[cells].astype(np.int16)
    appearances = rival.picture, rival.background
    distances = [np.abs(samples - appearance[cells]).mean((1, 2)) for appearance in appearances]
    return np.where(seen[cells].mean(1) > 0.5, distances, np.inf)


def _sample_evidence(to_rival: Floats, to_model: Floats) -> float:
    """Above 0 if the samples that closely match one of the two appearances favour the rival.

    The commoner is likelier to be the background. So is one that the first and the last of them
    both show, since a subject that leaves does not come back to just the same pose.
    """
    nearest = np.minimum(to_rival, to_model)
    is_close = nearest < REACH * np.sort(nearest)[:MIN_WITNESSES][-1] + 1
    votes = np.sign(to_model[is_close] - to_rival[is_close])
    log_odds = math.log((np.sum(votes > 0) + 0.5) / (np.sum(votes < 0) + 0.5))
    returns = (votes[0] + votes[-1]) / 2 if np.ptp(votes) else 0
    return float(COUNT_WEIGHT * np.clip(log_odds, -MAX_ODDS, MAX_ODDS) + RETURN_WEIGHT * returns)
