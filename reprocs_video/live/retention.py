"""Bounds the disk that a recording uses, by deleting its oldest segments and nothing else."""

import json
import re
import stat
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError, SettingsError

RECEIPT = ".live-segment.json"
"""Says that we wrote a folder, under which name, from which source, and with which files."""
LEAST_LIMIT = 10**6
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*([kmgt])(i?)b?", re.IGNORECASE)


def parse_size(text: str) -> int:
    """Return the bytes in a size such as 500MB, 1.5T or 20GiB."""
    found = _SIZE.fullmatch(text.strip())
    # 30m could as well be minutes, and a wrong guess here deletes footage.
    if not found or text.strip().endswith("m"):
        raise SettingsError(f"--keep needs a size with its unit, such as 20GB, not {text!r}")
    number, prefix, binary = found.groups()
    size = float(number) * (1024 if binary else 1000) ** ("kmgt".index(prefix.lower()) + 1)
    if not LEAST_LIMIT <= size < 1e21:
        raise SettingsError(f"--keep must be at least 1MB and fit on a disk, not {text!r}")
    return int(size)


def write_receipt(folder: Path, source: str, files: Iterable[str]) -> None:
    """Mark a folder that we have just made as ours."""
    receipt = {
        "format_version": 1,
        "folder": folder.name,
        "source": source,
        "made": time.time(),
        "files": sorted(files),
    }
    (folder / RECEIPT).write_text(json.dumps(receipt), encoding="utf-8")


class Stored(NamedTuple):
    """A segment on disk that we may delete."""

    made: float
    folder: Path
    files: tuple[Path, ...]
    size: int


def find_stored(folder: Path, source: str) -> Stored | None:
    """Return None for a link, a renamed segment, another source's, or any other folder."""
    try:
        receipt = json.loads((folder / RECEIPT).read_text(encoding="utf-8"))
        if folder.is_symlink() or (receipt["folder"], receipt["source"]) != (folder.name, source):
            return None
        ours = {*receipt["files"], RECEIPT}
        found = {path: path.lstat() for path in folder.iterdir() if path.name in ours}
        sizes = {
            path: facts.st_size for path, facts in found.items() if stat.S_ISREG(facts.st_mode)
        }
        return Stored(float(receipt["made"]), folder, tuple(sizes), sum(sizes.values()))
    except (OSError, ValueError, KeyError, TypeError):
        return None


class Retention:
    """Keeps one source's segments in `out`, those of earlier runs too, within `limit` bytes."""

    def __init__(self, out: Path, source: str, limit: int) -> None:
        self._source, self._limit = source, limit
        found = (find_stored(folder, source) for folder in out.iterdir())
        self._stored = deque(sorted(filter(None, found)))

    def add(self, folder: Path) -> None:
        """Count a segment that has been closed."""
        if stored := find_stored(folder, self._source):
            self._stored.append(stored)

    def make_room(self, needed: int) -> None:
        """Delete the oldest segments until `needed` more bytes fit."""
        if self._used() + needed <= self._limit:
            return
        # The user may have moved some away, and then the others can stay.
        self._stored = deque(each for each in self._stored if (each.folder / RECEIPT).exists())
        while self._stored and self._used() + needed > self._limit:
            if oldest := find_stored(self._stored.popleft().folder, self._source):
                _delete(oldest)

    def _used(self) -> int:
        return sum(stored.size for stored in self._stored)


def _delete(segment: Stored) -> None:
    # The receipt goes last, so that the next run can finish what a crash interrupted.
    for path in sorted(segment.files, key=lambda path: path.name == RECEIPT):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise ReprocsError(f"{path}: --keep cannot delete it: {error.strerror}") from error
    with suppress(OSError):  # it stays if the user has put something in it
        segment.folder.rmdir()
