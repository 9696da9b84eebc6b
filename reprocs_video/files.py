"""Write files so that a failure is one clear line and loses nothing."""

import errno
import hashlib
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from reprocs_video.errors import ReprocsError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
PATIENCE_SECONDS = 10.0
"""How long to wait for a virus scanner, or another reader, to let go of a file."""


class FileInUse(ReprocsError):
    """Windows replaces no file that another program has open."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a `ReprocsError`."""
    try:
        yield
    except OSError as error:
        advice = "free some space or write" if error.errno in _NO_ROOM else "write"
        cause = error.strerror or error
        raise ReprocsError(f"{path}: cannot write ({cause}); {advice} somewhere else") from error


def check_writable(folder: Path) -> None:
    """Raise unless `folder` takes files or can be made. Leave no trace."""
    with writing_to(folder):
        folder = folder.absolute()
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()


def draft_of(path: Path) -> Path:
    """Where `replacing` keeps the new content of `path` until it is whole."""
    return path.with_name(f".{path.name}.part")


@contextmanager
def replacing(path: Path, wait: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is wholly written."""
    draft = draft_of(path)
    with writing_to(path):
        try:
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _rename(draft, path, PATIENCE_SECONDS if wait else 0)
        finally:
            with suppress(OSError):
                draft.unlink()


def _rename(draft: Path, path: Path, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            draft.replace(path)
            return
        except PermissionError as error:
            if time.monotonic() >= deadline:
                raise FileInUse(
                    f"{path}: cannot be replaced ({error.strerror}); "
                    "close it in any other program, and run again"
                ) from error
        time.sleep(0.05)


def is_same_file(one: Path, other: Path) -> bool:
    """Whether both exist and are one file, through any links."""
    try:
        return one.samefile(other)
    except OSError:
        return False


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Shorten each path to its file's name, with only as many folders as tell them all apart.

    A camera's URL stays whole.
    """
    # A Windows path knows both kinds of slash.
    parts = {path: (path,) if "://" in path else PureWindowsPath(path).parts for path in paths}
    depth, distinct = 1, len(set(parts.values()))
    while len({own[-depth:] for own in parts.values()}) < distinct:
        depth += 1
    return {path: "/".join(own[-depth:]) for path, own in parts.items()}


def digest(path: Path) -> str | None:
    """The SHA-256 of the whole file. None if it cannot be read."""
    try:
        with path.open("rb") as file:
            return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
