"""Where a container's bytes come from: a file, a file on standard input, or a pipe."""

import os
import select
import sys
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from av.container import InputContainer

from reprocs_video.errors import ReprocsError
from reprocs_video.video.coded.container import check_head, index_comes_last, open_local

_HEAD_BYTES = 256
_POLL_SECONDS = 0.05


class ByteSource:
    """Bytes with a name. `head` is the first few, and `size` is final once all were read."""

    seekable = True
    interrupted = False
    reads_past_errors = True
    path: Path | None = None
    name: str
    head: bytes
    size: int

    def open(self) -> InputContainer:
        raise NotImplementedError

    def close(self) -> None:
        """Close the descriptor, if there is one."""

    def _open(self, target: Any, **options: str) -> InputContainer:
        check_head(self.name, self.head, self.seekable)
        try:
            return open_local(target, self.name, **options)
        except ReprocsError as error:
            if not index_comes_last(self.head):
                raise
            raise ReprocsError(
                f"{self.name}: this MP4 has lost its index, as when a recording or a copy is "
                "cut off; copy it again, or repair it with a tool such as untrunc"
            ) from error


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
        return self._open(
            SimpleNamespace(read=self.read), **self._options
        )  # a pipe has no extension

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
