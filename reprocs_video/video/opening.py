"""Choose the reader for an input."""

import math
import os
import re
import stat
from pathlib import Path

from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.settings import Settings, check_range
from reprocs_video.video.coded.container import FileBytes, PipeBytes, RedirectedBytes
from reprocs_video.video.coded.source import open_coded
from reprocs_video.video.extensions import PICTURE_EXTENSIONS
from reprocs_video.video.identity import fingerprint
from reprocs_video.video.info import MAX_RATE, MAX_SECONDS, MIN_RATE, Span
from reprocs_video.video.reader import Source, Video
from reprocs_video.video.stills.source import open_stills

STANDARD_INPUT = "-"
_TIFF_HEADS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")  # the last two are BigTIFF
_URL_SIGNS = re.compile(r"(rtsp|http)s?:/|://|\.\w+:\d+/|:[^\\/].*[@=]|\?.*=", re.IGNORECASE)


def open_video(
    source: str | Path,
    *,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    max_rate: float | None = None,
) -> Video:
    """Open a video file, a folder of stills, a TIFF stack, a named pipe, or "-" (standard input).

    Only the frames from `start` up to `end` are given; both are seconds from the source's first
    frame, as the frames' times stay. `fps` is the rate of an input that has no timestamps.
    With `max_rate`, no more than so many frames a second are given, and `info` describes those.
    """
    span = Span(0.0 if start is None else start, math.inf if end is None else end)
    check_range("start", span.start, 0, MAX_SECONDS)
    check_range("end", span.end, 0, math.inf)
    if span.end <= span.start:
        raise SettingsError(f"the end ({span.end:g} s) must be after the start ({span.start:g} s)")
    if fps is not None:
        Settings(frame_rate=fps)  # it checks the range
    if max_rate is not None:
        check_range("max_rate", max_rate, MIN_RATE, MAX_RATE)
    text, name = str(source), name_of(source)
    try:
        if is_pipe(text):
            return Video(open_coded(PipeBytes(name, open_descriptor(text)), fps), span, max_rate)
        file = 0 if text == STANDARD_INPUT else Path(text)
        before_opening = fingerprint(file)
        return Video(_open_seekable(text, fps), span, max_rate, file, before_opening)
    except FileNotFoundError as error:
        if resembles_url(name):
            raise ReprocsError("the input is no file; use the live command for a URL") from None
        raise ReprocsError(f"{name}: no such file or folder; check the path") from error
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
        raise ReprocsError(f"{name}: {cause}; check the path and its permissions") from error


def name_of(source: str | Path) -> str:
    return "standard input" if str(source) == STANDARD_INPUT else str(source)


def resembles_url(text: str) -> bool:
    """Whether it may be a URL, even a mistyped one. Such text may hold a password."""
    return bool(_URL_SIGNS.search(text))


def open_descriptor(source: str) -> int:
    """Open standard input, or a named pipe."""
    if source != STANDARD_INPUT:
        return os.open(source, os.O_RDONLY)
    if os.isatty(0):
        raise ReprocsError(f"{name_of(source)}: it is a terminal; pipe a video in, or name a file")
    return os.dup(0)


def is_pipe(source: str) -> bool:
    """Whether it can be read only once. Standard input may also be a redirected file."""
    if source == STANDARD_INPUT:
        return not stat.S_ISREG(os.fstat(0).st_mode)
    return os.path.exists(source) and Path(source).is_fifo()  # noqa: PTH110 (it never raises)


def _open_seekable(name: str, fps: float | None) -> Source:
    if name == STANDARD_INPUT:
        return open_coded(RedirectedBytes(name_of(name), open_descriptor(name)), fps)
    mode = os.stat(name).st_mode  # noqa: PTH116 (a Path would read "" as the current folder)
    path = Path(name)
    if stat.S_ISDIR(mode):
        return open_stills(path, fps)
    if not stat.S_ISREG(mode):
        raise ReprocsError(f"{name}: not a file, folder or pipe; use the live command for a camera")
    file = FileBytes(name, path)
    if path.suffix.lower() in PICTURE_EXTENSIONS or file.head.startswith(_TIFF_HEADS):
        return open_stills(path, fps)
    return open_coded(file, fps)
