"""Open a file, standard input or a pipe with FFmpeg, which may then touch nothing else."""

import errno
import os
import select
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import av
from av.container import InputContainer

from reprocs_video.errors import ReprocsError
from reprocs_video.video.info import MAX_PIXELS

# Playlists name other files or hosts, and may wait for ever.
_PLAYLIST_FORMATS = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "lavfi"}
_TEXT_FORMATS = {"adf", "bin", "idf", "tty", "xbin"}  # FFmpeg shows their text as pictures
_LOCAL_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(sorted(av.formats_available - _PLAYLIST_FORMATS - _TEXT_FORMATS)),
    "pattern_type": "none",
    "correct_ts_overflow": "0",  # it would read a clock that is set back as a day's leap
}
_PLAYLIST_HEADS = (b"#EXTM3U", b"ffconcat", b"<MPD", b"v=0\n", b"v=0\r")
_HEAD_BYTES = 256
_POLL_SECONDS = 0.05


def open_container(path: str | Path) -> InputContainer:
    """Open a local file with PyAV, so that nothing in it can lead to another file or host."""
    return _open_local(f"file:{Path(path).absolute()}", str(path))


def _open_local(address_or_file: Any, name: str, **options: str) -> InputContainer:
    try:
        return av.open(
            address_or_file,
            "r",
            container_options=_LOCAL_OPTIONS | options,
            options={"max_pixels": str(MAX_PIXELS)},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        if error.errno in (errno.ENOENT, errno.EACCES):
            raise ReprocsError(f"{name}: {error.strerror}; check the path") from error
        raise ReprocsError(
            f"{name}: not a video, or too damaged to open; check that it plays elsewhere"
        ) from error


class ByteSource:
    """Where a container's bytes come from. `head` is the first few of them."""

    seekable = True
    interrupted = False
    reads_past_errors = True
    path: Path | None = None
    name: str
    head: bytes
    size: int
    """Of a pipe: the bytes read so far."""

    def open(self) -> InputContainer:
        raise NotImplementedError

    def close(self) -> None:
        """Close the descriptor, if there is one."""

    def _open(self, address_or_file: Any, **options: str) -> InputContainer:
        self._check_head()
        try:
            return _open_local(address_or_file, self.name, **options)
        except ReprocsError as error:
            if not _index_comes_last(self.head):
                raise
            raise ReprocsError(
                f"{self.name}: this MP4 has lost its index, as when a recording or a copy is "
                "cut off; copy it again, or repair it with a tool such as untrunc"
            ) from error

    def _check_head(self) -> None:
        """Refuse an input by its first bytes, where they give a clearer reason than FFmpeg's."""
        if not self.head:
            doubt = "that it was copied in full" if self.seekable else "what feeds the pipe"
            raise ReprocsError(f"{self.name}: it is empty; check {doubt}")
        if self.head.startswith(_PLAYLIST_HEADS):
            raise ReprocsError(
                f"{self.name}: a playlist, not a video; name the files that it lists"
            )
        if not self.seekable and _index_comes_last(self.head):
            raise ReprocsError(
                f"{self.name}: this MP4 has its index at the end, which a pipe cannot reach; name "
                "the file instead, or pipe `ffmpeg -i FILE -c copy -f matroska -`"
            )


def _index_comes_last(head: bytes) -> bool:
    """Whether an MP4's pictures (`mdat`) come before its index (`moov`)."""
    while head and (box_type := head[4:8]) != b"moov":
        if box_type == b"mdat":
            return True
        box_size = int.from_bytes(head[:4])
        head = head[max(8, box_size) :]
    return False


class FileBytes(ByteSource):
    def __init__(self, name: str, path: Path) -> None:
        self.name, self.path, self._address = name, path, f"file:{path.absolute()}"
        self.size = path.stat().st_size
        with path.open("rb") as file:
            self.head = file.read(_HEAD_BYTES)

    def open(self) -> InputContainer:
        return self._open(self._address)


class RedirectedBytes(ByteSource):
    """A file that we know only by its descriptor, as after `< clip.mp4`."""

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self.size = name, os.fstat(descriptor).st_size
        self._file, self._lock = os.fdopen(descriptor, "rb", buffering=0), threading.Lock()
        self.head = self.read_at(0, _HEAD_BYTES)

    def open(self) -> InputContainer:
        return self._open(_SharedFile(self))

    def read_at(self, position: int, count: int) -> bytes:
        with self._lock:
            self._file.seek(position)
            return self._file.read(count)

    def close(self) -> None:
        self._file.close()


class _SharedFile:
    """A file object with its own position, so that two containers can share a descriptor."""

    def __init__(self, source: RedirectedBytes) -> None:
        self._source, self._position = source, 0

    def read(self, count: int) -> bytes:
        data = self._source.read_at(self._position, count)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int) -> int:
        self._position = max(0, offset + (0, self._position, self._source.size)[whence])
        return self._position

    def tell(self) -> int:
        return self._position


class PipeBytes(ByteSource):
    """A pipe, which can be opened once. Setting `interrupted` ends a read that is waiting."""

    seekable = False

    def __init__(self, name: str, descriptor: int, **options: str) -> None:
        self.name, self.head, self.size, self._options = name, b"", 0, options
        self._file = os.fdopen(descriptor, "rb", buffering=0)
        self._unread = b""

    def open(self) -> InputContainer:
        while len(self.head) < _HEAD_BYTES and (data := self._take(_HEAD_BYTES - len(self.head))):
            self.head += data
        self._unread = self.head
        nameless = SimpleNamespace(read=self.read)  # or FFmpeg guesses the format from the name
        return self._open(nameless, **self._options)

    def read(self, count: int) -> bytes:
        data, self._unread = self._unread[:count], self._unread[count:]
        return data or self._take(count)

    def close(self) -> None:
        self._file.close()

    def _take(self, count: int) -> bytes:
        while not self.interrupted:
            # Windows cannot wait on a pipe with a timeout.
            if sys.platform == "win32" or select.select([self._file], [], [], _POLL_SECONDS)[0]:
                data = self._file.read(count)
                self.size += len(data)
                return data
        return b""
