"""OpenCV's background subtractors, with their defaults and the usual cleaning."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

PEERS = {
    "MOG2": cv2.createBackgroundSubtractorMOG2,
    "KNN": cv2.createBackgroundSubtractorKNN,
    "GSOC": lambda: cv2.bgsegm.createBackgroundSubtractorGSOC(),  # only in the contrib build
}
_SHADOW = 127
_SQUARE = np.ones((5, 5), np.uint8)


def peer_masks(name: str, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Masks of 0 and 255: shadows count as background, then a 5x5 median and a 5x5 closing."""
    cv2.setRNGSeed(0)
    subtractor = PEERS[name]()
    for frame in frames:
        _, mask = cv2.threshold(subtractor.apply(frame), _SHADOW, 255, cv2.THRESH_BINARY)
        yield cv2.morphologyEx(cv2.medianBlur(mask, 5), cv2.MORPH_CLOSE, _SQUARE)
