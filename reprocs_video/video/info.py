"""What is known about an input, and what reading finds out."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Matrix

MAX_SIDE = 16384
MAX_PIXELS = 8192 * 8192
MAX_SECONDS = 1e9  # containers count time in 64 bits
MIN_RATE, MAX_RATE = 1e-6, 1e6  # frames a second
TIME_TOLERANCE = 1e-6  # times that are sums of floats still count as on a boundary
TIME_DIGITS = 9  # times are rounded to nanoseconds, so that equal ones compare equal


@dataclass(frozen=True, kw_only=True)
class VideoInfo:
    """An input's facts. Those that come from a header are estimates: headers can lie."""

    name: str
    """What to call the input in messages."""
    path: Path | None
    """None for a pipe or standard input, which cannot be opened again."""
    width: int
    height: int
    frame_rate: float
    duration: float | None
    """Seconds between `start` and `end`, which is all of the input by default."""
    expected_frames: int | None
    bit_depth: int = 8
    matrix: Matrix = "bt601"
    has_audio: bool = False
    origin: float = 0.0
    """The container's time of the source's first frame, which we call time 0."""
    start_clock: datetime | None = None
    """The wall-clock time of time 0."""
    joined: tuple["VideoInfo", ...] = ()
    """The files, if it is made of several. It has no path of its own then."""
    offset: float = 0.0
    """Of one of the `joined` files: when it begins in the whole recording."""


@dataclass(frozen=True)
class Span:
    """The times from `start`, inclusive, to `end`, exclusive."""

    start: float = 0.0
    end: float = math.inf

    def is_ahead(self, time: float) -> bool:
        """Whether the span has not yet begun at `time`."""
        return time < self.start - TIME_TOLERANCE

    def is_over(self, time: float) -> bool:
        return time >= self.end - TIME_TOLERANCE

    def __contains__(self, time: float) -> bool:
        return not self.is_ahead(time) and not self.is_over(time)

    def within(self, other: "Span") -> "Span":
        return Span(max(self.start, other.start), min(self.end, other.end))

    @property
    def length(self) -> float:
        return max(0.0, self.end - self.start)


@dataclass
class Diagnostics:
    """The warnings and the damage met so far, in memory that does not grow with the input."""

    warnings: list[str] = field(default_factory=list)
    changes_size: bool = False
    _faults: list[tuple[float, str]] = field(default_factory=list)
    _cut: str | None = None

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def note_size_change(self) -> None:
        self.changes_size = True
        self.warn("the frames differ in size; each is scaled to the size of the first")

    def note_assumed_rate(self, rate: float) -> None:
        self.warn(
            f"there are no timestamps, so {rate:g} frames a second is assumed; --fps sets the rate"
        )

    def fault(self, time: float, cause: str) -> None:
        """Note damage. Only the earliest and the latest are kept."""
        faults = [*self._faults, (time, cause)]
        self._faults = [min(faults), max(faults)]

    def cut(self, description: str) -> None:
        self._cut = f"cut short {description}"

    @property
    def damage(self) -> str | None:
        if not self._faults:
            return self._cut
        (first, cause), (last, _) = self._faults
        place = f"at {first:.2f} s" if first == last else f"between {first:.2f} and {last:.2f} s"
        return f"damaged {place} ({cause})" + (f", and {self._cut}" if self._cut else "")


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise too_large(name, f"{width}x{height}")


def too_large(name: str, size: str = "the picture") -> ReprocsError:
    return ReprocsError(
        f"{name}: {size} is past the limit of {MAX_PIXELS // 10**6} megapixels and "
        f"{MAX_SIDE} pixels a side; scale it down first"
    )
