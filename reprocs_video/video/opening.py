"""Choose the reader for an input."""

import math
import os
import stat
from pathlib import Path

from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.settings import Settings, check_range
from reprocs_video.video.coded.byte_sources import FileBytes, PipeBytes, RedirectedBytes
from reprocs_video.video.coded.source import CodedSource
from reprocs_video.video.extensions import PICTURE_EXTENSIONS
from reprocs_video.video.info import Span
from reprocs_video.video.reader import Video
from reprocs_video.video.source import Source
from reprocs_video.video.stills.source import open_stills

_STANDARD_INPUT = "standard input"
_LATEST_START = 1e9  # seconds; containers count time in 64 bits


def open_video(
    source: str | Path,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
) -> Video:
    """Open a video file, a folder of stills, a TIFF stack, a named pipe, or "-" (standard input).

    Only the frames from `start` up to `end` are given; both are seconds from the source's first
    frame, as the frames' times stay. `fps` is the rate of an input that has no timestamps.
    """
    span = Span(0.0 if start is None else start, math.inf if end is None else end)
    check_range("start", span.start, 0, _LATEST_START)
    check_range("end", span.end, 0, math.inf)
    if span.end <= span.start:
        raise SettingsError(f"the end ({span.end:g} s) must be after the start ({span.start:g} s)")
    if fps is not None:
        Settings(frame_rate=fps)
    name = _STANDARD_INPUT if str(source) == "-" else str(source)
    try:
        return Video(_open_stdin(fps) if str(source) == "-" else _open_path(name, fps), span)
    except FileNotFoundError as error:
        advice = "use the live command for a URL" if ":/" in name else "check the path"
        raise ReprocsError(f"{name}: no such file or folder; {advice}") from error
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
        raise ReprocsError(f"{name}: {cause}; check the path and its permissions") from error


def _open_stdin(fps: float | None) -> Source:
    if os.isatty(0):
        raise ReprocsError(f"{_STANDARD_INPUT}: it is a terminal; pipe a video in, or name a file")
    source = RedirectedBytes if stat.S_ISREG(os.fstat(0).st_mode) else PipeBytes
    return CodedSource(source(_STANDARD_INPUT, os.dup(0)), fps)


def _open_path(name: str, fps: float | None) -> Source:
    mode = os.stat(name).st_mode  # noqa: PTH116 (a Path would read "" as the current folder)
    path = Path(name)
    if stat.S_ISFIFO(mode):
        return CodedSource(PipeBytes(name, os.open(path, os.O_RDONLY)), fps)
    if stat.S_ISDIR(mode):
        return open_stills(path, fps)
    if not stat.S_ISREG(mode):
        raise ReprocsError(f"{name}: not a file, folder or pipe; use the live command for a camera")
    source = FileBytes(name, path)
    if path.suffix.lower() in PICTURE_EXTENSIONS or source.head.startswith((b"II*\0", b"MM\0*")):
        return open_stills(path, fps)
    return CodedSource(source, fps)
