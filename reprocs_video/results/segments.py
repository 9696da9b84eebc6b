"""Bounds the disk that a recording uses, by deleting its oldest segments and nothing else."""

import json
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reprocs_video.errors import ReprocsError
from reprocs_video.results.outputs import FILE_NAMES

RECEIPT = ".live-segment.json"
"""Says that we wrote a folder, under which name, from which source, and with which files."""
_MASK_PICTURE = re.compile(r"\d{6,}\.png")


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
    names: frozenset[str]
    size: int


def find_stored(folder: Path, source: str) -> Stored | None:
    """Return None for a link, a renamed segment, another source's, or any other folder."""
    try:
        receipt = json.loads((folder / RECEIPT).read_text(encoding="utf-8"))
        if folder.is_symlink() or (receipt["folder"], receipt["source"]) != (folder.name, source):
            return None
        names = frozenset([*receipt["files"], RECEIPT])
        size = sum(size for _, size in _our_files(folder, names))
        return Stored(float(receipt["made"]), folder, names, size)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _our_files(folder: Path, names: frozenset[str]) -> Iterator[tuple[Path, int]]:
    """Yield the plain files that we wrote, with their sizes. Links are never followed."""
    paths = [path for path in folder.iterdir() if path.name in names]
    masks = folder / FILE_NAMES["pngs"]
    if masks in paths and not masks.is_symlink():
        paths += [path for path in masks.iterdir() if _MASK_PICTURE.fullmatch(path.name)]
    # The receipt comes last, so that the next run can finish a deletion that a crash cut short.
    for path in sorted(paths, key=lambda path: path.name == RECEIPT):
        if stat.S_ISREG((facts := path.lstat()).st_mode):
            yield path, facts.st_size


class Retention:
    """Keeps one source's segments in `out`, those of earlier runs too, within `limit` bytes."""

    def __init__(self, out: Path, source: str, limit: int) -> None:
        self.limit, self._source = limit, source
        found = (find_stored(folder, source) for folder in out.iterdir())
        self._sizes = {stored.folder: stored.size for stored in sorted(filter(None, found))}

    def add(self, folder: Path) -> None:
        """Count a segment that has been closed."""
        if stored := find_stored(folder, self._source):
            self._sizes[folder] = stored.size

    def make_room(self, needed: float) -> None:
        """Delete the oldest segments until `needed` more bytes fit."""
        if sum(self._sizes.values()) + needed <= self.limit:
            return
        # The user may have moved some away, and then the others can stay.
        self._sizes = {path: size for path, size in self._sizes.items() if path.exists()}
        excess = sum(self._sizes.values()) + needed - self.limit
        for folder in list(self._sizes):
            if excess <= 0:
                break
            excess -= self._sizes.pop(folder)
            if stored := find_stored(folder, self._source):
                _delete(stored)


def _delete(segment: Stored) -> None:
    try:
        for path, _ in _our_files(segment.folder, segment.names):
            path.unlink()
    except OSError as error:
        raise ReprocsError(
            f"{segment.folder}: --keep cannot delete it ({error.strerror}); move it elsewhere"
        ) from error
    if FILE_NAMES["pngs"] in segment.names:
        with suppress(OSError):
            (segment.folder / FILE_NAMES["pngs"]).rmdir()
    with suppress(OSError):  # it stays if the user has put something in it
        segment.folder.rmdir()
