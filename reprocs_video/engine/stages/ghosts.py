"""Tells an object from a *ghost*: the place that one has left, while the scene still holds it."""

import cv2

from reprocs_video.engine.grid import Plane, grown, square
from reprocs_video.engine.stages.components import Region

GHOST_RATIO = 0.6  # a ghost's outline is this much weaker in the picture than in the background


def is_ghost(region: Region, picture: Plane, background: Plane) -> bool:
    """Its outline is in the background and not in the picture, and around it the two agree.

    A scrap of a shadow or of a plain object has no outline either, but all around it differs.
    """
    seen, expected = (cv2.merge(list(side[:, *region.box])) for side in (picture, background))
    rim = cv2.morphologyEx(region.cells, cv2.MORPH_GRADIENT, square(5))
    if _outline_strength(seen, rim) >= GHOST_RATIO * _outline_strength(expected, rim):
        return False
    apart = cv2.absdiff(seen, expected)
    around = cv2.subtract(grown(region.cells, 3), grown(region.cells, 1))
    return sum(cv2.mean(apart, around)) < GHOST_RATIO * sum(cv2.mean(apart, region.cells))


def _outline_strength(colours: Plane, rim: Plane) -> float:
    return sum(cv2.mean(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, square(3)), rim))
