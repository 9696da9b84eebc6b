"""`summary.json`: what a run was given, and how it went.

The records here are its only definition: they write it, read it, and check its types and ranges.
"""

import json
import re
import sys
from bisect import bisect_right
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing, short_names
from reprocs_video.version import VERSION
from reprocs_video.video.identity import begins_with, fingerprint
from reprocs_video.video.info import TIME_TOLERANCE

SUMMARY_NAME = "summary.json"
FORMAT_VERSION = 1

Status = Literal["running", "complete", "partial", "interrupted", "failed"]
FINISHED = ("complete", "partial")
"""The statuses of a run that processed every readable frame."""
Count = Annotated[int, msgspec.Meta(ge=0)]
Side = Annotated[int, msgspec.Meta(gt=0)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]
Rate = Annotated[float, msgspec.Meta(gt=0, le=sys.float_info.max)]


@dataclass(frozen=True, kw_only=True)
class StoredInput:
    """The footage that a result came from."""

    name: str
    width: Side
    height: Side
    frame_rate: Rate
    path: str | None = None
    """Absolute. None for pipes and cameras."""
    duration: Seconds | None = None
    bit_depth: int = 8
    has_audio: bool = False
    origin: float = 0.0
    """The container's timestamp at time 0."""
    start_clock: str | None = None
    """The wall-clock time at time 0, in ISO 8601."""
    fingerprint: str | None = None
    """Changes when the input does."""
    content_id: str | None = None
    """Identifies the video by its content, even after it was moved or has grown."""
    digest: str | None = None
    """The file's SHA-256. Only a batch computes it, to tell a copied file from a changed one."""
    joined: list["StoredInput"] = field(default_factory=list)
    """The files that were joined to make it, if any. It has no `path` of its own then."""
    offset: Seconds = 0.0
    """For one of the joined files, when it starts in the whole recording."""

    @property
    def files(self) -> list["StoredInput"]:
        return self.joined or [self]

    @cached_property
    def short_names(self) -> dict[str, str]:
        return short_names(file.name for file in self.files)

    def was_read_from(self, path: Path) -> bool:
        """Whether `path` holds this video. Release 0.1.0 stored only its size and date."""
        if self.content_id:
            return begins_with(path, self.content_id)
        return self.fingerprint is not None and fingerprint(path) == self.fingerprint

    def file_at(self, time: float) -> "StoredInput":
        begun = bisect_right(self.files, time + TIME_TOLERANCE, key=lambda file: file.offset)
        return self.files[max(begun - 1, 0)]

    def clock_at(self, time: float) -> datetime | None:
        file = self.file_at(time)
        if file.start_clock is None:
            return None
        return datetime.fromisoformat(file.start_clock) + timedelta(seconds=time - file.offset)


@dataclass(frozen=True)
class AreaTotals:
    visits: Count = 0
    seconds: Seconds = 0.0


@dataclass(frozen=True)
class LineTotals:
    left: Count = 0
    right: Count = 0


@dataclass(frozen=True)
class Totals:
    """The visits and crossings of all tracks, by the zones' names."""

    areas: dict[str, AreaTotals]
    lines: dict[str, LineTotals]


@dataclass(frozen=True, kw_only=True)
class Timings:
    started: str = ""
    """In ISO 8601."""
    seconds: float = 0.0
    engine_seconds: float = 0.0
    frames_per_second: float = 0.0


@dataclass(frozen=True, kw_only=True)
class StoredOptions:
    """Those of a summary's `settings` that are needed to read its result."""

    outputs: tuple[str, ...] = ()
    region: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    start: Seconds | None = None
    merge_gap: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    clip_margin: Annotated[float, msgspec.Meta(ge=0)] = 0.0


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The content of `summary.json`. docs/outputs.md explains each field."""

    format_version: int = FORMAT_VERSION
    version: str = VERSION
    status: Status = "running"
    frames: Count = 0
    events: Count = 0
    active_seconds: float | None = None
    """The events' total length. Release 0.1.0 did not store this, or the next two."""
    tracks: Count | None = None
    largest_area: int | None = None
    start: Seconds = 0.0
    """The source's time at the first frame, which is time 0 in the videos."""
    end: Seconds = 0.0
    gaps: list[tuple[Seconds, Seconds]] = field(default_factory=list)
    """The start and end of the longest stretches that have no frames."""
    unit: str = "px"
    pixel_length: float = 1.0
    """One pixel of the input, in `unit`."""
    zones: dict[str, Any] | None = None
    """A zones file's content, in pixels of the input. `zones_file` reads and checks it."""
    totals: Totals | None = None
    watched: str | None = None
    """A small PNG in base64, white where objects count. None if they count everywhere."""
    batch_folder: str | None = None
    """Its path within its batch's folder. Empty outside a batch; None up to release 0.2.0."""
    input: StoredInput
    settings: dict[str, Any] = field(default_factory=dict)
    """Everything but the input that shapes the result, by the name of its option."""
    files: list[str] = field(default_factory=list)
    timings: Timings = field(default_factory=Timings)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    """Why it failed, or where a partial input broke."""

    @property
    def options(self) -> StoredOptions:
        return msgspec.convert(self.settings, StoredOptions, strict=False)  # to read "inf"

    @property
    def zone_totals(self) -> Totals:
        """`totals`, but empty instead of None for a run without zones."""
        return self.totals or Totals({}, {})

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    @property
    def is_outdated(self) -> bool:
        """Whether an older engine made it. Only the first two numbers of a version tell."""
        made, ours = ([*map(int, re.findall(r"\d+", v)[:2])] for v in (self.version, VERSION))
        return made < ours

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps(asdict(self), indent=indent, allow_nan=False)

    def write(self, folder: Path, wait: bool = True) -> None:
        with replacing(folder / SUMMARY_NAME, wait) as file:
            file.write(self.to_json(indent=2).encode() + b"\n")

    @classmethod
    def read(cls, folder: Path) -> "Summary":
        """Raise a `ReprocsError` if `folder` holds no summary that we can read."""
        path = folder / SUMMARY_NAME
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise ReprocsError(f"{path}: written by a newer release; upgrade reprocs-video")
            # msgspec's own decoder would refuse file names that are not UTF-8.
            return msgspec.convert(stored, cls)._checked()
        except msgspec.ValidationError as error:
            raise ReprocsError(
                f"{path}: its values are damaged ({error}); separate the video again"
            ) from error
        except OSError as error:
            raise ReprocsError(f"{path}: {error.strerror}; name a result folder") from error
        except (ValueError, TypeError, KeyError) as error:
            raise ReprocsError(f"{path}: damaged, or not ours; separate the video again") from error

    @classmethod
    def find(cls, folder: Path) -> "Summary | None":
        with suppress(ReprocsError):
            return cls.read(folder)
        return None

    def _checked(self) -> "Summary":
        """Check what the annotations cannot express."""
        try:
            _ = self.options, self.input.clock_at(self.end)
        except (ValueError, OverflowError) as error:
            raise msgspec.ValidationError(str(error)) from error
        if self.finished and self.end <= self.start:
            raise msgspec.ValidationError("its end is not after its start")
        return self
