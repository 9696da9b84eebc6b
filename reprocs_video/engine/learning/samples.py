"""Brings the training samples to one view and one light, and drops those of another scene."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine.grid import Plane
from reprocs_video.engine.likeness import GREY, colourfulness, same_view
from reprocs_video.engine.stages import alignment
from reprocs_video.engine.stages.recovery import relit
from reprocs_video.frame import BLACK, NEUTRAL, Bytes, Floats

MATCH = 4  # grey levels within which two cells match
SAME_EDGE = 0.4  # share of its strength by which an edge may differ, and still be kept
EDGE_LEVEL = 2  # grey levels that are taken off that allowance, so that noise is no edge
SAME_TEXTURE = 0.7  # correlation
BETTER_MATCH = 1.3  # times as many cells must match for a change of light to be believed
SATURATED = 225  # level of the brightest of red, green and blue, in limited range
OTHER_LIGHT = 1.8  # ratio of brightness at which day has become night
COMPARED = 6  # recent samples, besides the first, with any of which one may share its view


class Sample(NamedTuple):
    number: int
    """Which of the given pictures it is."""
    picture: Bytes
    """In the view and the light of the first."""
    seen: Plane
    """False where it has no data."""
    pose: Plane


def matched(pictures: list[Bytes]) -> list[Sample]:
    """Those of `pictures` that show the scene of the first, aligned and relit to match it."""
    first, pose = pictures[0], alignment.HOME
    corners = alignment.find_corners(first[0])
    samples = [Sample(0, first, np.ones(first.shape[1:], bool), pose)]
    for index, picture in enumerate(pictures[1:], 1):
        picture, pose = _aligned(picture, first, corners, pose)
        # In a crowd, two samples may hide all that they have in common, so any of a few will do.
        others = [samples[0], *samples[:0:-1][:COMPARED]]
        known = any(same_view(other.picture[0], picture[0]) for other in others)
        if not known or abs(alignment.zoom_of(pose, first.shape[1:]) - 1) > alignment.MAX_ZOOM:
            continue
        alike = _in_the_light_of(picture, first)
        if not (_lost_or_gained_colour(picture, first) or _much_relit(picture, alike)):
            seen = alignment.in_view(first.shape[1:], pose) & ~_burnt_out(picture, alike)
            samples.append(Sample(index, alike, seen, pose))
    return samples


def _aligned(picture: Bytes, first: Bytes, corners: Floats, last: Plane) -> tuple[Bytes, Plane]:
    """`picture` in the view of `first`, and its pose.

    On a plain floor the corners are those of the subjects, so the pose must also suit the edges.
    """
    if not alignment.is_still(first[0], picture[0], corners):
        pose = alignment.find_pose(first[0], picture[0], corners, last)
        if alignment.has_turned(pose, first.shape[1:]) or not same_view(first[0], picture[0]):
            pose = alignment.match_features(first[0], picture[0], pose)
        if not alignment.is_home(pose):
            moved = alignment.warped(picture, pose, to_model=True)
            if _edges_kept(moved[0], first[0]) > _edges_kept(picture[0], first[0]):
                return moved, pose
    return picture, alignment.HOME


def _edges_kept(luma: Bytes, other: Bytes) -> int:
    one, two = (cv2.Laplacian(cv2.blur(plane, (3, 3)), cv2.CV_32F) for plane in (luma, other))
    return int(np.count_nonzero(np.abs(one - two) + EDGE_LEVEL < SAME_EDGE * np.abs(two)))


def _in_the_light_of(picture: Bytes, target: Bytes) -> Bytes:
    """Relight `picture`, unless that makes it match no better: the fit then followed objects."""
    matching = _matching(picture, target)
    if matching * BETTER_MATCH > 1:
        return picture
    alike = relit(picture, target, _unlike(picture[0], target[0]), max_steps=30)
    return alike if _matching(alike, target) > BETTER_MATCH * matching else picture


def _unlike(luma: Bytes, other: Bytes) -> Plane:
    """Where the fine texture of two pictures differs, so that their light can't be compared."""
    one, two = (p - cv2.blur(p.astype(np.float32), (5, 5)) for p in (luma, other))
    both, first, second = (cv2.blur(p, (15, 15)) for p in (one * two, one**2, two**2))
    return both + 1 < SAME_TEXTURE * np.sqrt(np.abs((first + 1) * (second + 1)))


def _matching(picture: Bytes, other: Bytes) -> float:
    apart = cv2.absdiff(cv2.blur(picture[0], (5, 5)), cv2.blur(other[0], (5, 5)))
    return np.count_nonzero(apart < MATCH) / apart.size


def _burnt_out(picture: Bytes, alike: Bytes) -> Plane:
    """The cells that a brighter light saturated, whose scenery no dimming can bring back."""
    if alike is picture:
        return np.zeros(picture.shape[1:], bool)
    brightest = picture[0] + np.maximum(1.4 * (picture[1:].max(0) - np.float32(NEUTRAL)), 0)
    return (brightest > SATURATED) & (cv2.subtract(picture[0], alike[0]) > MATCH)


def _much_relit(picture: Bytes, alike: Bytes) -> bool:
    darker, brighter = sorted(map(brightness, (picture, alike)))
    return brighter > OTHER_LIGHT * darker


def _lost_or_gained_colour(picture: Bytes, other: Bytes) -> bool:
    least, most = sorted(map(colourfulness, (picture, other)))
    return least < GREY and most > 2 * GREY


def brightness(picture: Bytes) -> float:
    """Above 0 even for black, so that ratios of it make sense."""
    return max(cv2.mean(picture[0])[0] - BLACK, 0) + MATCH
