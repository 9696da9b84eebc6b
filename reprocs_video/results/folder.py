"""Take a folder for one run's results, without harming anything else in it."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from reprocs_video.errors import ReprocsError
from reprocs_video.files import check_writable, draft_of, is_same_file, writing_to
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.summary import SUMMARY_NAME, Summary

LOCK_NAME = ".reprocs-video.lock"
_REPORT_NAME = "report.html"
_OURS_INSIDE = {
    FILE_NAMES["pngs"]: re.compile(r"\d{6,}\.png"),
    FILE_NAMES["clips"]: re.compile(r"event-\d{4,}\.mp4"),
}


def check_folder(
    folder: Path, names: Iterable[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> list[Path]:
    """Return the old files that writing `names` must remove, or raise if it may not."""
    with writing_to(folder):
        if folder.exists() and not folder.is_dir():
            raise ReprocsError(f"{folder}: is a file; give --out a folder")
        names = [*names, *_earlier_names(folder)]
        old = list(_existing(folder, names))
        targets = [folder, *(folder / name for name in names), *old]
    for source in inputs:
        if any(is_same_file(source, target) for target in targets):
            raise ReprocsError(f"{source}: the results would overwrite it; choose another --out")
    if old and not overwrite:
        raise ReprocsError(
            f"{folder}: already holds results ({old[-1].name}); "
            "add --overwrite to replace them, or choose another --out"
        )
    check_writable(folder)
    return old


def remove_results(folder: Path, old: list[Path]) -> None:
    """Remove what `check_folder` listed, but the summary, which the caller replaces."""
    for path in old:
        if path.name != SUMMARY_NAME:
            with writing_to(path):
                path.unlink(missing_ok=True)
    for name in _OURS_INSIDE:
        if any(path.parent.name == name for path in old):
            with suppress(OSError):  # it holds the user's own files too
                (folder / name).rmdir()


def _earlier_names(folder: Path) -> list[str]:
    """The files of the result that is there now. A summary can only name our own."""
    try:
        listed = Summary.read(folder).files
    except ReprocsError:
        return []  # nothing shows that any file here is ours
    return [name for name in FILE_NAMES.values() if name in listed] + [_REPORT_NAME]


def _existing(folder: Path, names: list[str]) -> Iterator[Path]:
    for name in dict.fromkeys([*names, SUMMARY_NAME]):
        path = folder / name
        if name in _OURS_INSIDE:
            if path.is_dir():
                yield from (p for p in path.iterdir() if _OURS_INSIDE[name].fullmatch(p.name))
        elif name == SUMMARY_NAME:
            yield from filter(os.path.lexists, [path])
        else:
            yield from filter(os.path.lexists, [draft_of(path), path])


@contextmanager
def locked(folder: Path) -> Iterator[BinaryIO]:
    """Keep other runs out of `folder`. The system frees the lock if this process dies."""
    path = folder / LOCK_NAME
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        file = path.open("ab", buffering=0)
    with file:
        if not _lock(file, path):
            raise ReprocsError(f"{folder}: another run is writing here; choose another --out")
        try:
            yield file
        finally:
            if sys.platform == "win32":  # which removes no open file
                file.close()
            with suppress(OSError):
                path.unlink()


def _lock(file: BinaryIO, path: Path) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have removed the file between our opening and locking it.
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (BlockingIOError, PermissionError, FileNotFoundError):
        return False
    except OSError:
        return True  # some network shares have no locks, and must still be usable
