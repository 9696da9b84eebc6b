"""Everything that one run of `separate` is told."""

import hashlib
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from reprocs_video.commands.common.regions import parse_area
from reprocs_video.errors import SettingsError
from reprocs_video.results.outputs import OutputOptions
from reprocs_video.results.summary import Summary
from reprocs_video.settings import Settings, check_range

STANDARD_INPUT = "-"


@dataclass(frozen=True, kw_only=True)
class Job:
    """One input and one result folder. It can be pickled and sent to another process."""

    input: str | Path
    """A file, a folder of stills, or "-"."""
    out: Path
    settings: Settings = field(default_factory=Settings)
    output: OutputOptions = field(default_factory=OutputOptions)
    start: float | None = None
    end: float | None = None
    fps: float | None = None
    regions: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    model: Path | None = None
    save_model: Path | None = None
    overwrite: bool = False
    cores: int | None = None
    """How many cores the encoders should reckon with. None means all."""

    def __post_init__(self) -> None:
        for name in ("start", "end"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 0, 1e9)
        if self.end is not None and self.end <= (self.start or 0):
            raise SettingsError(f"--end ({self.end:g} s) must come after --start")
        if self.fps is not None:
            check_range("fps", self.fps, 1e-6, 1e6)
        for area in (*self.regions, *self.ignores):
            parse_area(area)

    @property
    def files_read(self) -> list[Path]:
        """The input, the model and the pictures of areas."""
        areas = [parse_area(area) for area in (*self.regions, *self.ignores)]
        source = None if self.input == STANDARD_INPUT else Path(self.input)
        return [path for path in (source, self.model, *areas) if isinstance(path, Path)]

    def fingerprint(self) -> str | None:
        """The input's size and time of last change; for a folder, those of its files."""
        if self.input == STANDARD_INPUT:
            return None
        path = Path(self.input)
        try:
            if not path.is_dir():
                return _stamp(path)
            stills = sorted(p for p in path.iterdir() if p.is_file() and p.name[0] != ".")
            return hashlib.sha256(ascii([(p.name, _stamp(p)) for p in stills]).encode()).hexdigest()
        except OSError:
            return None

    def describe(self) -> dict[str, Any]:
        """The summary's `settings`. Files count by their content, wherever they lie."""
        return describe_settings(self.settings, self.output) | {
            "start": self.start,
            "end": self.end,
            "fps": self.fps,
            "region": [_identify(parse_area(area)) for area in self.regions],
            "ignore": [_identify(parse_area(area)) for area in self.ignores],
            "model": self.model and _identify(self.model),
        }

    def changes_since(self, summary: Summary) -> list[str]:
        """Name what differs from the run that wrote `summary`: "input", or settings."""
        fingerprint = self.fingerprint()
        same_input = fingerprint is not None and fingerprint == summary.input.fingerprint
        changed = [k for k, v in self.describe().items() if summary.settings.get(k, v) != v]
        return changed if same_input else ["input", *changed]


def describe_settings(settings: Settings, output: OutputOptions) -> dict[str, Any]:
    """Both as they read back from JSON, which has no infinity and no tuples."""
    values = asdict(settings) | asdict(output) | {"outputs": list(output.outputs)}
    return {name: "inf" if value == math.inf else value for name, value in values.items()}


def _stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def _identify(item: Path | tuple[int, ...]) -> str:
    if not isinstance(item, Path):
        return ",".join(map(str, item))
    try:
        with item.open("rb") as file:
            return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
