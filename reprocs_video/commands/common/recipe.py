"""The options that shape a result, for files and cameras alike. It imports nothing heavy."""

import math
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from reprocs_video.analysis.scale import parse_number, parse_scale
from reprocs_video.errors import SettingsError
from reprocs_video.files import digest
from reprocs_video.results.outputs import WITH_ZONES, OutputOptions
from reprocs_video.settings import Settings, check_range

_NUMBER = r"\s*([-+]?\d{1,9}(?:\.\d*)?)\s*"
_BOX = re.compile(r"\s*[(\[]?" + "[, ]".join([_NUMBER] * 4) + r"[)\]]?\s*")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A field has its option's name. `regions` and `ignores` are as the user wrote them."""

    settings: Settings = field(default_factory=Settings)
    output: OutputOptions = field(default_factory=OutputOptions)
    regions: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    model: Path | None = None
    zones: Path | None = None
    scale: str | None = None
    """Such as 250px=40cm."""
    max_rate: float | None = None

    def __post_init__(self) -> None:
        for area in (*self.regions, *self.ignores):
            parse_area(area)
        if self.scale is not None:
            parse_scale(self.scale)
        if self.max_rate is not None:
            check_range("max_rate", self.max_rate, 1e-6, 1e6)
        if self.zones:
            output = replace(self.output, outputs=self.output.outputs + WITH_ZONES)
            object.__setattr__(self, "output", output)
        elif {"visits", "crossings"} & set(self.output.outputs):
            raise SettingsError("visits and crossings need areas and lines; add --zones")

    @property
    def files_read(self) -> list[Path]:
        """The files that the run reads, and so must not overwrite."""
        areas = map(parse_area, (*self.regions, *self.ignores))
        return [path for path in (self.model, self.zones, *areas) if isinstance(path, Path)]

    def describe(self) -> dict[str, Any]:
        """Return the summary's `settings`, in JSON's types. A file is given by its digest."""
        values = asdict(self.settings) | asdict(self.output)
        return {name: "inf" if value == math.inf else value for name, value in values.items()} | {
            "outputs": list(self.output.outputs),
            **{name: getattr(self, name, None) for name in ("start", "end", "fps", "max_rate")},
            "region": [_identify(parse_area(area)) for area in self.regions],
            "ignore": [_identify(parse_area(area)) for area in self.ignores],
            "model": self.model and _identify(self.model),
            "zones": self.zones and _identify(self.zones),
            "scale": self.scale and "1px={1:.10g}{0}".format(*parse_scale(self.scale)),
        }


def parse_area(text: str) -> tuple[int, int, int, int] | Path:
    """Read `x,y,w,h`, or else the name of a picture."""
    if match := _BOX.fullmatch(text):
        try:
            return _box(*map(parse_number, match.groups()))
        except ValueError as error:
            raise SettingsError(f"area {text}: {error}") from error
    if re.fullmatch(r"[-+\d\s.,;:x%()\[\]]*", text) and not Path(text).is_file():
        raise SettingsError(f"area {text!r}: give x,y,w,h in pixels, or a picture")
    return Path(text)


def _box(*numbers: float) -> tuple[int, int, int, int]:
    if all(0 <= number <= 1 for number in numbers):
        raise ValueError("give x,y,w,h in pixels, not in fractions of the picture")
    x, y, width, height = map(round, numbers)
    if min(x, y) < 0 or min(width, height) < 1:
        raise ValueError("x and y must be at least 0, and w and h at least 1")
    return x, y, width, height


def _identify(item: Path | tuple[int, ...]) -> str:
    if not isinstance(item, Path):
        return ",".join(map(str, item))
    return digest(item) or "unreadable"
