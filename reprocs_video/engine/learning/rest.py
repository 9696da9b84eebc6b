"""When each cell last changed, and for how long the cells of objects have lain still.

The clocks belong to cells and not to tracks, since a passer-by merges with what lies behind.
"""

import numpy as np

from reprocs_video.compiling import kernel
from reprocs_video.engine.stages.components import Region
from reprocs_video.engine.stages.recovery import Fit
from reprocs_video.frame import Bytes, Floats

CHANGE_FLOOR, CHANGE_GRAINS = 8.0, 5.0  # a cell has changed by so many grey levels and grains,
LIGHT_SHARE = 0.2  # plus this share of its residual, which the light alone may alter
RESTED_SHARE = 0.85  # of an object's cells, that must have rested for it to become scenery
SETBACK = 4.0  # seconds of rest lost for each second that a cell looks different

F = np.float32


def change_floor(fit: Fit) -> F:
    return F(CHANGE_FLOOR * fit.contrast + CHANGE_GRAINS * fit.grain)


@kernel
def has_changed(now: F, before: F, floor: F) -> np.bool_:
    return abs(now - before) > floor + F(LIGHT_SHARE) * min(abs(now), abs(before))


def has_rested(rest: Floats, region: Region, seconds: float) -> bool:
    return bool(np.mean(rest[1][region.box][region.cells > 0] >= seconds) > RESTED_SHARE)


@kernel
def move_anchor(anchor: Floats, luma: Floats, floor: F) -> None:
    """Set `anchor` to `luma` only where that has changed, so that slow motion adds up."""
    for i in range(anchor.size):
        # A conditional store would be slower.
        anchor[i] += F(has_changed(luma[i], anchor[i], floor)) * (luma[i] - anchor[i])


@kernel
def advance_rest(rest: Floats, luma: Floats, support: Bytes, floor: F, span: F) -> None:
    """Run the clock of each cell of `support` forward if it is unchanged, and else back."""
    levels, clocks = rest[0], rest[1]
    for i in range(luma.size):
        clock = clocks[i] + (-F(SETBACK) * span if has_changed(luma[i], levels[i], floor) else span)
        keeps = (support[i] > 0) & (clock > F(0))
        levels[i] = luma[i] + F(keeps) * (levels[i] - luma[i])
        clocks[i] = F(keeps) * clock
