"""Make a camera's segment folders, and delete the oldest for `--keep`. Only our own files go."""

import json
import re
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from reprocs_video.errors import ReprocsError
from reprocs_video.files import writing_to
from reprocs_video.results.folder import own_files, remove_files
from reprocs_video.results.lock import LOCK_NAME
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.summary import SUMMARY_NAME
from reprocs_video.video.cameras.redaction import public_names

RECEIPT = ".live-segment.json"
CAMERA_LOST = "the camera was lost at the end of this segment"
"""The warning in a segment that ended with an outage. No event continues past it."""
_IDENTIFYING_NAME = re.compile(r"camera \d+|\w+://[^*]*")  # one in which no part is hidden
_URL = re.compile(r"(\w+://[^/?#]*)(.*)")


class _Receipt(msgspec.Struct, kw_only=True):
    """Proof that we wrote a folder, so that `--keep` may delete the files that it lists."""

    format_version: int = 1
    folder: str
    source: str
    """The camera's name as it is shown, with its secrets hidden."""
    camera: str | msgspec.UnsetType | None = msgspec.UNSET
    """The camera's identity, or None if it has none. Release 0.1.0 did not write it."""
    made: float
    files: list[str]


def make_segment(
    out: Path, clock: datetime, source: str, camera: str | None, names: Iterable[str]
) -> Path:
    """Make a new folder, and mark it as ours. `camera` is None where its identity is unknown."""
    name = clock.strftime("%Y-%m-%dT%H-%M-%S%z")  # the offset keeps a repeated hour apart
    with writing_to(out):
        for attempt in count(1):
            folder = out / (name if attempt == 1 else f"{name}_{attempt}")
            with suppress(FileExistsError):
                folder.mkdir(parents=True)
                break
        files = sorted([*names, SUMMARY_NAME, LOCK_NAME])
        receipt = _Receipt(
            folder=folder.name, source=source, camera=camera, made=time.time(), files=files
        )
        (folder / RECEIPT).write_text(json.dumps(msgspec.structs.asdict(receipt)), encoding="utf-8")
    return folder


class Segment(NamedTuple):
    made: float
    folder: Path
    camera: str | None
    files: list[Path]
    """The plain files that we wrote. The receipt is last, so an interrupted deletion resumes."""
    size: int


def read_segment(folder: Path) -> Segment | None:
    """Read a segment's receipt. Return None for a link, a renamed segment or any other folder."""
    try:
        receipt = msgspec.convert(json.loads((folder / RECEIPT).read_bytes()), _Receipt)
        if folder.is_symlink() or receipt.folder != folder.name:
            return None
        camera = receipt.camera
        if camera is msgspec.UNSET:
            camera = receipt.source if _IDENTIFYING_NAME.fullmatch(receipt.source) else None
        if url := _URL.fullmatch(camera or ""):  # earlier receipts have a secret path in the clear
            _, camera = public_names(*url.groups())
        names = [
            name
            for name in (*FILE_NAMES.values(), SUMMARY_NAME, LOCK_NAME)
            if name in receipt.files and not (folder / name).is_symlink()
        ]
        facts = {path: path.lstat() for path in own_files(folder, [*names, RECEIPT])}
        sizes = {path: each.st_size for path, each in facts.items() if stat.S_ISREG(each.st_mode)}
        return Segment(receipt.made, folder, camera, [*sizes], sum(sizes.values()))
    except (OSError, ValueError, msgspec.ValidationError):
        return None


class Retention:
    """Keeps this run's segments, and earlier ones of its `camera`, within `limit` bytes."""

    def __init__(self, out: Path, camera: str | None, limit: int) -> None:
        self.limit = limit
        with writing_to(out):
            earlier = sorted(filter(None, map(read_segment, out.iterdir())))
        self._kept = {s.folder: (s.made, s.size) for s in earlier if camera and s.camera == camera}
        self.doubtful = sum(camera is None or segment.camera is None for segment in earlier)
        """How many earlier segments may be this camera's or another's, and so are left alone."""

    def add(self, folder: Path) -> None:
        """Count a segment that this run has closed."""
        if segment := read_segment(folder):
            self._kept[folder] = segment.made, segment.size

    def make_room(self, needed: float) -> None:
        """Delete the oldest segments until `needed` more bytes fit."""
        if self._excess(needed) <= 0:
            return
        # The user may have moved some away, and then the others can stay.
        self._kept = {path: facts for path, facts in self._kept.items() if path.exists()}
        excess = self._excess(needed)
        for folder in list(self._kept):
            if excess <= 0:
                break
            made, size = self._kept.pop(folder)
            excess -= size
            if (segment := read_segment(folder)) and segment.made == made:
                _delete(segment)

    def _excess(self, needed: float) -> float:
        return sum(size for _, size in self._kept.values()) + needed - self.limit


def _delete(segment: Segment) -> None:
    try:
        remove_files(segment.folder, segment.files)
    except ReprocsError as error:
        raise ReprocsError(
            f"{segment.folder}: --keep cannot delete it; close its files, or move it elsewhere"
        ) from error
    with suppress(OSError):  # it stays if the user has put something in it
        segment.folder.rmdir()
