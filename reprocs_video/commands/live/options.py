"""What a user can tell a live run. Each default lives here, once."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.errors import SettingsError
from reprocs_video.results.outputs import FROM_INPUT
from reprocs_video.settings import check_range

_MIN_KEEP = 10**6  # bytes
_SIZE = re.compile(r"(\d{1,15}(?:\.\d*)?|\.\d+)\s*([kmgt])(i?)b?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class LiveOptions(Recipe):
    """Times are seconds."""

    duration: float | None = None
    out: Path | None = None
    """Nothing is recorded without it."""
    segment: float = 600.0
    keep: int | None = None
    """The most bytes that the segments may take."""
    name: str | None = None
    """Identifies this camera's segments, where its address does not."""

    def __post_init__(self) -> None:
        if self.duration is not None:
            check_range("duration", self.duration, 0.001, math.inf)
        check_range("segment", self.segment, 1, 86_400)
        if self.keep is not None and self.out is None:
            raise SettingsError("--keep bounds a recording; add --out DIR to make one")
        if set(FROM_INPUT) & set(self.output.outputs):
            raise SettingsError(
                "clips and the reel are cut from a file; record --outputs overlay instead"
            )
        super().__post_init__()


def parse_size(text: str) -> int:
    """Return the bytes in a size such as 500MB, 1.5T or 20GiB."""
    found = _SIZE.fullmatch(text.strip())
    # 30m could as well be minutes, and a wrong guess here deletes footage.
    if not found or text.strip().endswith("m"):
        raise SettingsError(f"--keep needs a size with its unit, such as 20GB, not {text!r}")
    number, prefix, binary = found.groups()
    size = float(number) * (1024 if binary else 1000) ** ("kmgt".index(prefix.lower()) + 1)
    if size < _MIN_KEEP:
        raise SettingsError(f"--keep must be at least 1MB, not {text!r}")
    return int(size)
