"""What a user can tell the engine. Each default lives here, once."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from reprocs_video.errors import SettingsError

SUPPORTS = ("network", "threshold")
MAX_OBJECTS = 1000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to separate. Times are seconds of footage, and sizes are pixels of the input."""

    support: str = "network"
    """What decides which pixels are objects: "network", or the paper's own faster "threshold"."""
    sensitivity: float = 1.0
    """Lowers the bar: 2 finds fainter objects, 0.5 only bold ones."""
    min_size: int = 0
    """The least area of an object, in pixels. At 0, the noise alone sets the limit."""
    objects: int | None = None
    """The most subjects that the scene holds. There are then no more tracks than that."""
    hold: float = 300.0
    """How long a motionless object stays foreground. May be infinite, and is with `objects`."""
    working_size: int = 480
    """Frames are reduced by a whole factor until their longer side is at most this."""
    training_window: float = 180.0
    """The stretch of a file that is sampled to learn a scene."""
    lookahead: float = 10.0
    """The same stretch for pipes and bare arrays, which are buffered. A camera takes half."""
    frame_rate: float = 25.0
    """Frames a second, for arrays and stills, which have no timestamps."""
    freeze: bool = False
    """Keep the model as it was trained or loaded."""

    # The paper's knobs.
    training_frames: int = 40
    """t_train: how many frames are sampled from the training window."""
    rank: int = 6
    """The most learned directions that the basis P keeps."""
    solver_steps: int = 10
    """The most FISTA steps for one frame."""
    block_seconds: float = 2.0
    """α: the length of one round of projection PCA."""
    rounds: int = 3
    """K: the rounds after which new directions become permanent."""

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE_RANGES.items():
            check_range(name, getattr(self, name), least, most, whole=True)
        for name, (low, high) in _REAL_RANGES.items():
            check_range(name, getattr(self, name), low, high)
        if self.objects is not None:
            check_range("objects", self.objects, 1, MAX_OBJECTS, whole=True)
        if self.support not in SUPPORTS:
            raise SettingsError(f"support must be {' or '.join(SUPPORTS)}, not {self.support!r}")
        if self.rank > self.training_frames:
            raise SettingsError(
                f"rank {self.rank} is more than {self.training_frames} training frames can "
                "teach; lower the rank or raise the training frames"
            )


_WHOLE_RANGES = {
    "min_size": (0, math.inf),
    "working_size": (32, 4096),
    "training_frames": (1, 200),
    "rank": (0, 200),
    "solver_steps": (1, 1000),
    "rounds": (1, 100),
}
_REAL_RANGES = {
    "sensitivity": (0.1, 10),
    "hold": (0, math.inf),
    "training_window": (0, 1e7),
    "lookahead": (0, 60),
    "frame_rate": (1e-6, 1e6),
    "block_seconds": (0.01, 3600),
}


def check_range(name: str, value: object, least: float, most: float, whole: bool = False) -> None:
    """Raise a `SettingsError` unless `value` is a number from `least` to `most`. NaN is not."""
    if isinstance(value, Integral if whole else Real) and least <= float(value) <= most:
        return
    kind = "a whole number" if whole else "a number"
    bounds = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    raise SettingsError(f"{name.replace('_', ' ')} must be {kind} {bounds}, not {value!r}")
