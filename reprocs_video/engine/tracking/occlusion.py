"""Mends detections by what the tracks expect: one subject in pieces, or several in one piece."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from reprocs_video.engine.stages.detection import Detection, box_of, enclosing, shared_areas
from reprocs_video.engine.stages.votes import overlap
from reprocs_video.engine.tracking.track import Track

MAX_GROWTH = 1.15  # times a subject's extent and area, that its pieces may add up to
MIN_COVER = 0.6  # share of a subject's predicted box that a detection must cover, to hold it
PASSING = 2.0  # times its side in a second, at which a subject passes another
BETTER_FIT = 0.05  # IoU by which several subjects must explain a detection better than one
MAX_HIDDEN_SHARE = 0.5  # of a subject's area that a group may lack, and still show it


class Share(NamedTuple):
    column: int
    """The index of the detection."""
    part: Detection
    is_hidden: bool
    """The detection would be about as large without this subject."""


def with_pieces(
    subjects: list[Track], bodies: list[Detection], loose: list[Detection]
) -> tuple[list[Detection], list[Detection]]:
    """Add to each subject's body the `loose` detections that make it no larger than it was.

    Returns the bodies, and the detections that are still loose.
    """
    if not (bodies and loose):
        return bodies, loose
    places, sizes = np.array([(body.place, body.size) for body in bodies]).T
    most = MAX_GROWTH * np.array([track.extent for track in subjects])
    bodies, rest = list(bodies), []
    for piece in loose:
        apart, room = piece.place - places, most - (piece.size + sizes) / 2
        for row in np.flatnonzero((abs(apart.real) <= room.real) & (abs(apart.imag) <= room.imag)):
            is_parted = piece.component != bodies[row].component
            if is_parted and piece.area + bodies[row].area < MAX_GROWTH * subjects[row].area:
                bodies[row] = bodies[row].joined(piece)
                break
        else:
            rest.append(piece)
    return bodies, rest


def shared_out(
    subjects: list[Track],
    detections: list[Detection],
    pairs: dict[int, int],
    time: float,
    is_closed: bool,
) -> dict[int, Share]:
    """Seek the subjects that are not in `pairs` within the detections that cover their places.

    Returns a share for the index of each subject that shares a detection.
    """
    missing = [row for row in range(len(subjects)) if row not in pairs]
    if not (missing and detections):
        return {}
    spans = np.array([detection.region.bounds for detection in detections], np.float32)
    boxes = np.array([box_of(track.predicted(time), track.size) for track in subjects])
    sharers = defaultdict(list)
    for row, box in zip(missing, boxes[missing], strict=True):
        shared = shared_areas(box, spans)
        if shared.max() > MIN_COVER * subjects[row].side ** 2:
            sharers[int(shared.argmax())].append(row)
    owners, parts = {column: row for row, column in pairs.items()}, {}
    for column, rows in sharers.items():
        first, *others = [owners[column], *rows] if column in owners else rows
        others = [
            row for row in others if is_closed or _is_distinct(subjects[row], subjects[first])
        ]
        rows, span = [first, *others], spans[column]
        alone = overlap(boxes[rows[0]], span) if column in owners else 0
        if len(rows) > 1 and overlap(enclosing(boxes[rows]), span) > alone + BETTER_FIT:
            hidden_area = sum(subjects[row].area for row in rows) - detections[column].area
            for index, part in detections[column].divided(boxes[rows]):
                is_hidden = hidden_area > MAX_HIDDEN_SHARE * subjects[rows[index]].area
                parts[rows[index]] = Share(column, part, is_hidden)
    return parts


def _is_distinct(track: Track, other: Track) -> bool:
    """A hidden subject may have become a part of the other, as a driver does of a car."""
    return track.apart_for > 0 or abs(track.velocity - other.velocity) > PASSING * track.side
