"""Brings the training samples to one view and one light, and drops those of another scene."""

from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.engine import camera
from reprocs_video.engine.background import Background
from reprocs_video.engine.grid import Plane
from reprocs_video.engine.views import GREY, colourfulness, same_view
from reprocs_video.frame import BLACK, NEUTRAL, Bytes

RELIGHT_STEPS = 30  # of FISTA, which starts cold here
MATCH = 4  # grey levels within which two cells match
TEXTURE_PATCH = 15  # cells to a side of the patches whose texture is compared
SAME_TEXTURE = 0.7  # correlation
LEAST_ALIKE = 0.05  # share of the cells that must share their texture for the light to be fitted
BETTER_MATCH = 1.3  # times as many cells must match for a change of light to be believed
SATURATED = 225  # level of the brightest of red, green and blue, in limited range
OTHER_LIGHT = 1.8  # ratio of brightness or colourfulness at which day has become night
LARGEST_ZOOM = 0.05  # share by which a sample's scale may differ
WITNESSES = 6  # kept samples, besides the first, that a sample may share its view with
SHAKY_SHARE = 0.5  # of the samples that must have moved for the camera to count as shaky


class Samples(NamedTuple):
    pictures: Bytes
    """(count, 3, h, w), in the view and light of the first."""
    seen: Plane
    """(count, h, w): false where a moved sample has no data."""
    kept: list[int]
    """Which of the given pictures these are."""
    poses: list[Plane]

    @property
    def shaky(self) -> bool:
        return sum(pose is not camera.HOME for pose in self.poses) > SHAKY_SHARE * len(self.poses)


def matched(pictures: list[Bytes]) -> Samples:
    first = pictures[0]
    corners = camera.find_corners(first[0])
    found = [(first, np.ones(first.shape[1:], bool), 0, camera.HOME)]
    for index, picture in enumerate(pictures[1:], 1):
        pose = camera.HOME
        if not camera.sits_still(first[0], picture[0], corners):
            pose = camera.find_pose(first[0], picture[0], corners, pose)
        if pose is not camera.HOME:
            picture = camera.warped(picture, pose, to_model=True)
        # In a crowd, two samples may hide all that they have in common, so any of a few will do.
        witnesses = [first, *(sample[0] for sample in found[:0:-1][:WITNESSES])]
        known = any(same_view(witness[0], picture[0]) for witness in witnesses)
        if not known or abs(camera.zoom_of(pose) - 1) > LARGEST_ZOOM:
            continue
        relit = _relit(picture, first)
        if not (_lost_or_gained_colour(picture, first) or _much_relit(picture, relit)):
            seen = camera.in_view(first.shape[1:], pose)
            found.append((relit, seen & ~_burnt_out(picture, relit), index, pose))
    steady, showing, kept, poses = zip(*found, strict=True)
    return Samples(np.stack(steady), np.stack(showing), list(kept), list(poses))


def _relit(picture: Bytes, target: Bytes) -> Bytes:
    """`picture` in the light of `target`, unless the fit only chased the objects."""
    matching = _matching(picture, target)
    if matching * BETTER_MATCH > 1:
        return picture
    unlike = _unlike(picture[0], target[0])
    if unlike.mean() > 1 - LEAST_ALIKE:
        return picture
    background = Background(np.where(unlike, target, picture).astype(np.float32))
    background.explain(target, unlike, RELIGHT_STEPS)
    background.mean = picture.astype(np.float32)
    background.predict(target)
    better = _matching(background.prediction, target) > BETTER_MATCH * matching
    return background.prediction if better else picture


def _unlike(luma: Bytes, other: Bytes) -> Plane:
    """Where the fine texture of two pictures differs, so that their light can't be compared."""
    one, two = (p - cv2.blur(p.astype(np.float32), (5, 5)) for p in (luma, other))
    both, first, second = (cv2.blur(p, (TEXTURE_PATCH,) * 2) for p in (one * two, one**2, two**2))
    return both + 1 < SAME_TEXTURE * np.sqrt(np.abs((first + 1) * (second + 1)))


def _matching(picture: Bytes, other: Bytes) -> float:
    apart = cv2.absdiff(cv2.blur(picture[0], (5, 5)), cv2.blur(other[0], (5, 5)))
    return np.count_nonzero(apart < MATCH) / apart.size


def _burnt_out(picture: Bytes, relit: Bytes) -> Plane:
    """Where a brighter light saturated the sensor, dimming does not bring the scene back."""
    if relit is picture:
        return np.zeros(picture.shape[1:], bool)
    brightest = picture[0] + np.maximum(1.4 * (picture[1:].max(0) - np.float32(NEUTRAL)), 0)
    return (brightest > SATURATED) & (cv2.subtract(picture[0], relit[0]) > MATCH)


def _much_relit(picture: Bytes, relit: Bytes) -> bool:
    return _far_apart(*(max(cv2.mean(p[0])[0] - BLACK, 0) + MATCH for p in (picture, relit)))


def _lost_or_gained_colour(picture: Bytes, other: Bytes) -> bool:
    least, most = sorted(map(colourfulness, (picture, other)))
    return least < GREY and most > 2 * GREY


def _far_apart(one: float, other: float) -> bool:
    return max(one, other) > OTHER_LIGHT * min(one, other)
