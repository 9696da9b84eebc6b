"""Which detection continues which track, by motion, size and appearance."""

import numpy as np
from lap import lapjv

from reprocs_video.engine.grid import Plane
from reprocs_video.engine.stages.detection import Detection, box_of, containment
from reprocs_video.engine.tracking.track import Track

# How far from its predicted place a subject may plausibly be.
PLACE_ERROR = 0.3  # times its own size
MIN_PLACE_ERROR = 2.0  # cells
SPEED_ERROR = 0.3  # share of the way that it was predicted to go
WANDERING = 1.0  # times its own side, for each second since it was seen
FIRST_STEP = 6.0  # cells, and half its side, while its velocity is unknown

APPEARANCE_ERROR = 13.0  # grey levels
SIZE_WEIGHT, AREA_WEIGHT = 0.4, 0.75  # of the logarithms of their ratios
WEAK_COST, FAIR_FILL = 1.3, 0.3  # the cost of a box that nothing fills, which falls to 0 there
MAX_COST = 3.6

MAX_UNSEEN = 0.3  # seconds for which a subject's predicted box is trusted on its own
MIN_CONTAINED = 0.5  # share of the smaller of two boxes that must lie in the other
MIN_SHRINKAGE, MAX_SWELLING = 0.03, 3.0  # times its size: less is noise, and more is another thing


def match(tracks: list[Track], detections: list[Detection], time: float) -> dict[int, int]:
    """For the index of each track that is continued, the index of its detection."""
    if not (tracks and detections):
        return {}
    costs = _costs(tracks, detections, time).clip(max=MAX_COST)
    pairs = enumerate(lapjv(costs, extend_cost=True, return_cost=False)[0].tolist())
    return {row: column for row, column in pairs if column >= 0 and costs[row, column] < MAX_COST}


def match_by_overlap(
    tracks: list[Track], detections: list[Detection], time: float
) -> dict[int, int]:
    """Like `match`, for what that leaves: each track gets the largest detection at its place.

    Size and colour mislead where a subject is partly hidden, or has run into another.
    """
    if not (tracks and detections):
        return {}
    boxes, areas = np.array([d.box for d in detections]), np.array([d.area for d in detections])
    pairs, sides = {}, np.sqrt([d.size.real * d.size.imag for d in detections])
    for row, track in enumerate(tracks):
        is_there = containment(box_of(track.predicted(time), track.size), boxes) > MIN_CONTAINED
        is_larger = (areas >= MAX_SWELLING * track.area) | (sides >= MAX_SWELLING * track.side)
        fits = is_there & (areas > MIN_SHRINKAGE * track.area) & (track.is_young | ~is_larger)
        if time - track.last_seen <= MAX_UNSEEN and fits.any():
            pairs[row] = column = int((fits * areas).argmax())
            areas[column] = 0
    return pairs


def _costs(tracks: list[Track], detections: list[Detection], time: float) -> Plane:
    """(tracks, detections). Each term is about 1 for a difference that is just plausible."""
    guesses = [(track.predicted(time), track.size, _place_error(track, time)) for track in tracks]
    predicted, sizes, errors = np.array(guesses).T[..., None]
    misses = np.array([detection.place for detection in detections]) - predicted
    costs = np.hypot(misses.real / errors.real, misses.imag / errors.imag)
    rows, columns = np.nonzero(costs < MAX_COST)  # the traits matter only here
    costs[rows, columns] += np.abs(_traits(tracks)[rows] - _traits(detections)[columns]).sum(1)
    # A vague prediction must not win by being easy to meet.
    vagueness = np.abs(errors) / (PLACE_ERROR * np.abs(sizes) + MIN_PLACE_ERROR)
    costs += np.log(vagueness).clip(max=2) / 2
    return costs + [WEAK_COST * max(1 - found.fill / FAIR_FILL, 0) for found in detections]


def _traits(things: list[Track] | list[Detection]) -> Plane:
    """A row for each, scaled so that the sum of two rows' differences is a cost."""
    shapes = np.log([(t.size.real + 2, t.size.imag + 2, t.area + 4) for t in things])
    colours = np.array([thing.appearance for thing in things])
    weights = SIZE_WEIGHT, SIZE_WEIGHT, AREA_WEIGHT
    return np.hstack([shapes * weights, colours / (APPEARANCE_ERROR * colours.shape[1])])


def _place_error(track: Track, time: float) -> complex:
    growth = SPEED_ERROR * abs(track.velocity) + WANDERING * track.side
    error = MIN_PLACE_ERROR + (time - track.last_seen) * growth
    if track.sightings == 1:
        error += FIRST_STEP + track.side / 2
    return PLACE_ERROR * track.size + complex(error, error)
