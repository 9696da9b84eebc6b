"""`summary.json`: what a run was given, and how it went."""

import json
import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing
from reprocs_video.version import VERSION

SUMMARY_NAME = "summary.json"
FORMAT_VERSION = 1
_ROUNDING = 1e-6  # seconds; frame times are sums of floats
Status = Literal["running", "complete", "partial", "interrupted", "failed"]


@dataclass(frozen=True, kw_only=True)
class Source:
    """The footage that a result came from."""

    name: str
    width: int
    height: int
    frame_rate: float
    path: str | None = None
    """Absolute. None for pipes and cameras."""
    duration: float | None = None
    bit_depth: int = 8
    has_audio: bool = False
    origin: float = 0.0
    """The container's timestamp at time 0."""
    start_clock: str | None = None
    """The wall-clock time at time 0, in ISO 8601."""
    fingerprint: str | None = None
    """Changes when the input does."""
    content_id: str | None = None
    """Tells this video from others, wherever it lies and however it has grown."""
    digest: str | None = None
    """Of all its bytes. Only a batch takes it, to tell a copy from a change."""
    joined: list["Source"] = field(default_factory=list)
    """The files, if it is made of several. It has no path of its own then."""
    offset: float = 0.0
    """Of a joined file: the whole recording's time at its own time 0."""

    @property
    def files(self) -> list["Source"]:
        return self.joined or [self]

    def file_at(self, time: float) -> "Source":
        begun = bisect_right(self.files, time + _ROUNDING, key=lambda file: file.offset)
        return self.files[max(begun - 1, 0)]

    def clock_at(self, time: float) -> datetime | None:
        file = self.file_at(time)
        if file.start_clock is None:
            return None
        return datetime.fromisoformat(file.start_clock) + timedelta(seconds=time - file.offset)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The content of `summary.json`. docs/outputs.md explains each field."""

    format_version: int = FORMAT_VERSION
    version: str = VERSION
    status: Status = "running"
    frames: int = 0
    events: int = 0
    active_seconds: float | None = None
    """The events' length. Like the next two, it is None in a result of 0.1.0."""
    tracks: int | None = None
    largest_area: int | None = None
    start: float = 0.0
    """The source's time at the first frame, which is time 0 in the videos."""
    end: float = 0.0
    unit: str = "px"
    pixel_length: float = 1.0
    """One pixel of the input, in `unit`."""
    zones: dict[str, Any] | None = None
    """As in a zones file, in pixels of the input."""
    totals: dict[str, Any] | None = None
    watched: str | None = None
    """A small PNG in base64, white where objects count. None if they count everywhere."""
    batch_folder: str | None = None
    """Where a batch put it, from that batch's folder. Empty if none did; None up to 0.2.0."""
    input: Source
    settings: dict[str, Any] = field(default_factory=dict)
    """Everything but the input that shapes the result, by the name of its option."""
    files: list[str] = field(default_factory=list)
    timings: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    """Why it failed, or where a partial input broke."""

    @property
    def finished(self) -> bool:
        """Whether every readable frame was processed."""
        return self.status in ("complete", "partial")

    @property
    def is_outdated(self) -> bool:
        """Whether an older engine made it. Only the first two numbers of a version tell."""
        made, ours = ([*map(int, re.findall(r"\d+", str(v))[:2])] for v in (self.version, VERSION))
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
            stored["input"] = _source(stored["input"])
            return cls(**_known(cls, stored))
        except OSError as error:
            raise ReprocsError(f"{path}: {error.strerror}; name a result folder") from error
        except (ValueError, TypeError, KeyError) as error:
            raise ReprocsError(f"{path}: damaged, or not ours; separate the video again") from error

    @classmethod
    def find(cls, folder: Path) -> "Summary | None":
        with suppress(ReprocsError):
            return cls.read(folder)
        return None


def _source(stored: dict[str, Any]) -> Source:
    facts = _known(Source, stored)
    facts["joined"] = list(map(_source, facts.get("joined", ())))
    return Source(**facts)


def _known(record: type, stored: dict[str, Any]) -> dict[str, Any]:
    return {f.name: stored[f.name] for f in fields(record) if f.name in stored}
