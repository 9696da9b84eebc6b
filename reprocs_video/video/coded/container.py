"""Open a container without touching the network, and read its header."""

import errno
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from reprocs_video.errors import ReprocsError
from reprocs_video.video.info import MAX_PIXELS

# Playlists name other files or hosts and may wait for ever; the rest draw text files as pictures.
_REFUSED_FORMATS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "lavfi"} | {
    "adf", "bin", "idf", "tty", "xbin",
}  # fmt: skip
_CLOCK_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
_FIRST_REAL_YEAR = 1990  # a recorder whose clock was never set writes 1904 or 1970


def open_container(path: str | Path) -> InputContainer:
    """Open a local file with PyAV, so that nothing in it can lead to another file or host."""
    return open_local(f"file:{Path(path).absolute()}", str(path))


def open_local(target: Any, name: str, **more_options: str) -> InputContainer:
    """Open a `file:` address or a file object."""
    options = {
        "protocol_whitelist": "file",
        "format_whitelist": _allowed_formats(),
        "pattern_type": "none",
        "correct_ts_overflow": "0",  # it would read a clock that is set back as a day's leap
    }
    try:
        return av.open(
            target,
            "r",
            container_options=options | more_options,
            options={"max_pixels": str(MAX_PIXELS)},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        if error.errno in (errno.ENOENT, errno.EACCES):
            raise ReprocsError(f"{name}: {error.strerror}; check the path") from error
        raise ReprocsError(
            f"{name}: not a video, or too damaged to open; check that it plays elsewhere"
        ) from error


@cache
def _allowed_formats() -> str:
    return ",".join(sorted(av.formats_available - _REFUSED_FORMATS))


def video_stream(container: InputContainer, name: str) -> VideoStream:
    """Return the first video track that is not cover art or thumbnails."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        raise ReprocsError(f"{name}: has no video track; check that it is the right file")
    for stream in streams:
        if stream.codec_context is not None:
            return stream
    raise ReprocsError(f"{name}: no decoder for its video; export it as H.264 from the recorder")


def declared_duration(container: InputContainer, stream: VideoStream) -> float | None:
    """Return the video's length by its header, without any sound that outlasts it."""
    if stream.duration and stream.time_base and stream.duration > 0:
        return float(stream.duration * stream.time_base)
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        if 0 < (tagged := hours * 3600 + minutes * 60 + seconds - start) < 1e9:
            return tagged
    return max(0, container.duration or 0) / av.time_base or None


def start_clock(container: InputContainer, stream: VideoStream) -> datetime | None:
    tags = {key.lower(): value for key, value in (stream.metadata | container.metadata).items()}
    for tag in _CLOCK_TAGS:
        with suppress(KeyError, ValueError):
            clock = datetime.fromisoformat(tags[tag])
            if _FIRST_REAL_YEAR <= clock.year < datetime.max.year:
                return clock
    return None
