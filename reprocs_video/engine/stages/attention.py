"""Where the network's time is spent. It is counted in *tiles* of 8 x 8 cells.

*Clutter* is where the network has lately found the candidates to be nothing, such as leaves.
"""

import cv2
import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Box, Plane, grown

TILE = 8  # cells
CANDIDATE_LEVEL = -1.0  # noise units from ω, above which a cell is worth the network's time
BOLD_LEVEL = 3.0  # the same in clutter, where the fainter ones wait their turn
SUSPECT_LEVEL = -1.0  # the logit above which it is asked about a place in every picture
CLUTTER_PERIOD = 0.64  # seconds between its looks at clutter
CLUTTER_MEMORY = 3.0  # seconds for which a tile stays clutter


def busy_tiles(candidates: Plane, clutter: Plane | None = None, tick: Tick | None = None) -> Plane:
    """True on the tiles to be judged. `clutter` has each tile's seconds left as such."""
    peaks = tile_peaks(candidates)
    if clutter is None or tick is None or tick.is_due(CLUTTER_PERIOD):
        return np.asarray(peaks > CANDIDATE_LEVEL)
    return np.asarray(peaks > np.where(clutter > 0, BOLD_LEVEL, CANDIDATE_LEVEL))


def clutter_after(clutter: Plane | None, busy: Plane, logits: Plane, elapsed: float) -> Plane:
    """Mark the tiles that were just judged as clutter, except near what may be a subject."""
    left = np.zeros(busy.shape, np.float32) if clutter is None else clutter - elapsed
    if busy.any():
        left[grown(busy.view(np.uint8), 2) > 0] = CLUTTER_MEMORY
        left[grown(tile_peaks(logits), 2) > SUSPECT_LEVEL] = 0
    return left


@kernel
def tile_peaks(plane: Plane) -> Plane:
    """The highest value in each tile."""
    height, width = plane.shape
    peaks = np.empty((-(-height // TILE), -(-width // TILE)), plane.dtype)
    highest = np.empty(peaks.shape[1] * TILE, plane.dtype)
    for row in range(len(peaks)):
        for x in range(width):
            peak = plane[row * TILE, x]
            for y in range(1, TILE):  # a fixed count and an unsigned index let this vectorise
                peak = max(peak, plane[np.uint64(min(row * TILE + y, height - 1)), x])
            highest[x] = peak
        for x in range(width, highest.size):
            highest[x] = highest[width - 1]
        for column in range(peaks.shape[1]):
            peak = highest[column * TILE]
            for x in range(1, TILE):
                peak = max(peak, highest[column * TILE + x])
            peaks[row, column] = peak
    return peaks


def boxes_around(busy: Plane) -> list[Box]:
    """Boxes of cells that don't overlap, and hold each busy tile with a tile of context."""
    if not busy.any():
        return []
    tiles = grown(busy.view(np.uint8), 1)
    while True:
        contours = cv2.findContours(tiles, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = [np.s_[y : y + h, x : x + w] for x, y, w, h in map(cv2.boundingRect, contours)]
        for box in boxes:
            tiles[box] = 1
        if len(boxes) == 1 or all(len(corners) <= 4 for corners in contours):
            return [(_in_cells(rows), _in_cells(columns)) for rows, columns in boxes]


def _in_cells(tiles: slice) -> slice:
    return slice(tiles.start * TILE, tiles.stop * TILE)
