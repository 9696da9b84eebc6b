"""What every live source gives."""

from collections.abc import Iterator
from threading import Event
from typing import NamedTuple, Protocol

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame

STALE_SECONDS = 0.15
"""A frame that has waited this long gives way to a newer one."""
LEAP_SECONDS = 30.0
"""A longer step between timestamps is a clock that was reset."""


class Capture(NamedTuple):
    """One picture from a source."""

    frame: Frame
    stamp: float | None
    """Its time on the source's own clock, or None where that cannot be trusted."""
    arrived: float
    """When it reached us, by `time.monotonic`."""
    skipped: int = 0
    """The frames that the source dropped just before it, to keep up."""


class SourceLost(ReprocsError):
    """The source does not answer, but may come back."""


class Camera(Protocol):
    """A camera, or something that stands in for one."""

    name: str
    """Safe to show and to store: it holds no password."""
    identity: str | None
    """Unique to this camera, and safe to store. None if only a secret tells it apart."""
    frame_rate: float | None
    """What it declares, or less under `--max-rate`. Known once it has given a frame."""
    damage: str | None
    """After the last frame: where and how a recording broke."""

    def captures(self, stop: Event) -> Iterator[Capture]:
        """Connect, and yield frames of one size as they happen, until the end or `stop`.

        After `SourceLost` it can be called again.
        """
