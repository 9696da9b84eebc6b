"""Open a container without touching the network, and read its header."""

import errno
from collections.abc import Iterator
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

# Playlists name other files or hosts and may wait for ever. The last five show text as pictures.
_REFUSED_FORMATS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "lavfi"} | {
    "adf", "bin", "idf", "tty", "xbin",
}  # fmt: skip
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"<MPD", b"v=0\n", b"v=0\r")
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


def check_head(name: str, head: bytes, seekable: bool) -> None:
    """Refuse an input by its first bytes, where they give a clearer reason than FFmpeg would."""
    if not head:
        advice = "check that it was copied in full" if seekable else "check what feeds the pipe"
        raise ReprocsError(f"{name}: it is empty; {advice}")
    if head.startswith(_PLAYLISTS):
        raise ReprocsError(f"{name}: a playlist, not a video; name the files that it lists")
    if not seekable and index_comes_last(head):
        raise ReprocsError(
            f"{name}: this MP4 has its index at the end, which a pipe cannot reach; name the "
            "file instead, or pipe `ffmpeg -i FILE -c copy -f matroska -`"
        )


def index_comes_last(head: bytes) -> bool:
    """Say whether an MP4's pictures (`mdat`) come before its index (`moov`)."""
    return next((box for box in _boxes(head) if box in (b"moov", b"mdat")), None) == b"mdat"


def _boxes(head: bytes) -> Iterator[bytes]:
    at = 0
    while at + 8 <= len(head):
        yield head[at + 4 : at + 8]
        at += max(8, int.from_bytes(head[at : at + 4]))


def declared_size(head: bytes) -> int | None:
    """Return the bytes that a finished Matroska, AVI or ASF file says it has, at least."""
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return size + 8 if 0 < size < 0xFFFFFFFF else None
    if len(fields := head.partition(_ASF_PROPERTIES)[2]) > 72:
        is_broadcast = fields[72] & 1
        return None if is_broadcast else int.from_bytes(fields[24:32], "little")
    if head.startswith(_MATROSKA) and (field := head.partition(_SEGMENT)[2]):
        width = 9 - field[0].bit_length()  # the leading zeros count the bytes of the number
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(field[:width]) & unknown
        return len(head) - len(field) + width + size if 0 < size < unknown else None
    return None
