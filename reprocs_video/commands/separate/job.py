"""Everything that one run of `separate` is told."""

import math
from dataclasses import dataclass
from pathlib import Path

from reprocs_video.commands.common.recipe import Recipe
from reprocs_video.errors import SettingsError
from reprocs_video.results.outputs import VIDEOS, WITH_ZONES
from reprocs_video.settings import check_range
from reprocs_video.video.info import Span


@dataclass(frozen=True, kw_only=True)
class Job(Recipe):
    """One input and one result folder. It can be pickled and sent to another process."""

    input: str | Path
    """A file, a folder of stills, or "-"."""
    join: tuple[Path, ...] = ()
    """Consecutive files, of which `input` is the first, to be read as one recording."""
    out: Path
    to_stdout: bool = False
    """Write the one video among the outputs to standard output, and nothing to `out`."""
    batch_folder: str = ""
    """In a batch: the path to `out` from the batch's own folder."""
    start: float | None = None
    end: float | None = None
    fps: float | None = None
    save_model: Path | None = None
    overwrite: bool = False
    cores: int | None = None
    """How many cores the encoders may use. None means all."""

    def __post_init__(self) -> None:
        for name in ("start", "end"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 0, 1e9)
        if self.end is not None and self.end <= (self.start or 0):
            raise SettingsError(f"--end ({self.end:g} s) must come after --start")
        if self.fps is not None:
            check_range("fps", self.fps, 1e-6, 1e6)
        super().__post_init__()
        if self.to_stdout:
            self._check_streaming()

    @property
    def span(self) -> Span:
        return Span(self.start or 0.0, self.end or math.inf)

    @property
    def files_read(self) -> list[Path]:
        first = [] if self.input == "-" else [Path(self.input)]
        return [*first, *self.join, *super().files_read]

    def _check_streaming(self) -> None:
        names = set(self.output.outputs) - set(WITH_ZONES if self.zones else ())
        if len(names) != 1 or not names <= set(VIDEOS):
            raise SettingsError(f"--out - needs --outputs with one of {', '.join(VIDEOS)}")
        if self.save_model or self.output.bin:
            option = "--save-model" if self.save_model else "--bin"
            raise SettingsError(f"--out - writes nothing to disk; leave out {option}")
