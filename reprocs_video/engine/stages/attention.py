"""Where the network's time is spent. It is counted in *tiles* of 8 x 8 cells.

*Clutter* is where the network has lately found the candidates to be nothing, such as leaves.
"""

import cv2
import numpy as np

from reprocs_video.engine.clock import Tick
from reprocs_video.engine.grid import Box, Plane, above, grown, shrunk

TILE = 8  # cells
CANDIDATE_LEVEL = -1.0  # noise units from ω, above which a cell is worth the network's time
BOLD_LEVEL = 3.0  # the same in clutter, where the fainter ones wait their turn
SUSPECT_LEVEL = -1.0  # the logit above which it is asked about a place in every picture
CLUTTER_PERIOD = 0.16  # seconds between its looks at clutter
CLUTTER_MEMORY = 3.0  # seconds for which a tile stays clutter


def busy_tiles(candidates: Plane, clutter: Plane | None = None, tick: Tick | None = None) -> Plane:
    """Nonzero on the tiles to be judged. `clutter` has each tile's seconds left as such."""
    filled = tiles_of(above(candidates, CANDIDATE_LEVEL))
    if clutter is None or tick is None or tick.is_due(CLUTTER_PERIOD):
        return filled
    return np.where(clutter > 0, tiles_of(above(candidates, BOLD_LEVEL)), filled)


def clutter_after(clutter: Plane | None, busy: Plane, logits: Plane, elapsed: float) -> Plane:
    """Mark the tiles that were just judged as clutter, except near what may be a subject."""
    left = np.zeros(busy.shape, np.float32) if clutter is None else clutter - elapsed
    if cv2.hasNonZero(busy):
        left[grown(busy, 2) > 0] = CLUTTER_MEMORY
        left[grown(tiles_of(above(logits, SUSPECT_LEVEL)), 2) > 0] = 0
    return left


def tiles_of(mask: Plane) -> Plane:
    """From 0 to 255, for how much of each tile the mask covers. One cell gives more than 0."""
    return shrunk(mask, TILE)


def boxes_around(busy: Plane) -> list[Box]:
    """Boxes of cells that don't overlap, and hold each busy tile with a tile of context."""
    tiles = grown(busy, 1)
    while True:
        contours = cv2.findContours(tiles, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        boxes = [np.s_[y : y + h, x : x + w] for x, y, w, h in map(cv2.boundingRect, contours)]
        if all(tiles[box].all() for box in boxes):
            return [(_in_cells(rows), _in_cells(columns)) for rows, columns in boxes]
        for box in boxes:
            tiles[box] = 255


def _in_cells(tiles: slice) -> slice:
    return slice(tiles.start * TILE, tiles.stop * TILE)
