"""Measures of tracks: identity recall, IDF1, and crossings matched one by one."""

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

Columns = dict[str, np.ndarray]

MATCHING_IOU = 0.5
MIN_VEHICLE = 50  # pixels times frames on the counting row: less is a flaw in the truth
CROSSING_SLACK = 5  # frames, and pixels


def paths_of(frames: int, table: Columns, who: str, x: str, y: str) -> np.ndarray:
    """(subjects, frames): x + iy, or NaN where the subject is not seen."""
    subjects, rows = np.unique(table[who], return_inverse=True)
    paths = np.full((len(subjects), frames), np.nan, complex)
    paths[rows, table["frame"].astype(int)] = table[x] + 1j * table[y]
    return paths


def path_length(path: np.ndarray) -> float:
    return float(np.abs(np.diff(path[np.isfinite(path)])).sum())


def identity_recall(ours: np.ndarray, reference: np.ndarray, radius: float) -> float:
    """The share of the reference's points that lie near the one track matched to each animal."""
    hits = np.array([(np.abs(ours - path) <= radius).sum(1) for path in reference])
    return float(hits[linear_sum_assignment(-hits)].sum() / np.isfinite(reference).sum())


def idf1(boxes: Columns, truth: Columns) -> float:
    """As in MOTChallenge: each person is matched to one track for the whole clip."""
    tracks, people = (np.unique(c, return_inverse=True)[1] for c in (boxes["track"], truth["id"]))
    hits = np.zeros((tracks.max(initial=0) + 1, people.max() + 1))
    found, wanted = _corners(boxes), _corners(truth)
    for frame in np.unique(truth["frame"]):
        ours, theirs = boxes["frame"] == frame, truth["frame"] == frame
        matches = _overlaps(found[ours], wanted[theirs]) >= MATCHING_IOU
        hits[np.ix_(tracks[ours], people[theirs])] += matches
    return float(2 * hits[linear_sum_assignment(-hits)].sum() / (len(found) + len(wanted)))


def crossing_errors(crossings: list[tuple[float, float]], row: np.ndarray) -> tuple[int, int]:
    """The vehicles that were missed, and the crossings that match none.

    A crossing is its frame and its x. `row` is (frames, width): the truth along the line, in which
    each vehicle is one connected patch.
    """
    patches = cv2.connectedComponentsWithStats(row.view(np.uint8), connectivity=4)[2][1:]
    x, frame, width, frames, _ = patches[patches[:, cv2.CC_STAT_AREA] >= MIN_VEHICLE].T
    when, where = np.reshape(crossings, (-1, 2)).T[..., None]
    matches = (np.abs(when - frame - frames / 2) <= frames / 2 + CROSSING_SLACK) & (
        np.abs(where - x - width / 2) <= width / 2 + CROSSING_SLACK
    )
    matched = int(matches[linear_sum_assignment(matches, maximize=True)].sum())
    return len(x) - matched, len(crossings) - matched


def _corners(table: Columns) -> np.ndarray:
    x, y = table["x"], table["y"]
    return np.column_stack([x, y, x + table["width"], y + table["height"]])


def _overlaps(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    low = np.maximum(these[:, None, :2], those[:, :2])
    shared = (np.minimum(these[:, None, 2:], those[:, 2:]) - low).clip(0).prod(2)
    one, other = ((boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (these, those))
    return shared / (one[:, None] + other - shared)
