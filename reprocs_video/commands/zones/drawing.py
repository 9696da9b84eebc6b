"""The zones file while it is drawn. Whatever else LabelMe has put into it is kept."""

import hashlib
import json
import os
from pathlib import Path
from threading import Lock
from typing import Any

from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.files import check_writable, writing_to
from reprocs_video.results.zones_file import (
    blank_document,
    document_of,
    read_document,
    read_zones,
    write_document,
    zones_from,
)


def check_target(path: Path, size: tuple[int, int]) -> None:
    """Refuse a file that cannot be written, or that holds anything but this picture's zones."""
    check_writable(path.parent)
    if os.path.exists(path):  # noqa: PTH110 (it never raises)
        read_zones(path, size)


class Drawing:
    """Shapes are in the pixels of the file's own picture, which may be a scaled copy."""

    def __init__(self, path: Path, size: tuple[int, int], jpeg: bytes) -> None:
        self.path, self._size = path, size
        self._blank = blank_document(size, jpeg)
        self._lock = Lock()

    def load(self) -> dict[str, Any]:
        """The picture's size, the shapes, and the revision that `save` needs."""
        with self._lock:
            document = self._document()
        zones_from(document, self.path.name, self._size)
        tidy = document_of(zones_from(document, self.path.name))
        for shape, stored in zip(tidy["shapes"], document["shapes"], strict=True):
            drawn = {key: shape[key] for key in ("label", "points", "shape_type")}
            shape |= stored | drawn
        return tidy | {"file": self.path.name, "revision": _revision(document)}

    def save(self, shapes: Any, revision: str) -> str:
        """Replace the shapes of that revision, and return the new one."""
        with self._lock:
            document = self._document()
            if _revision(document) != revision:
                raise ReprocsError(
                    f"{self.path.name} was changed in another tab or program; reload this page"
                )
            document = document | {"shapes": shapes}
            zones_from(document, self.path.name, self._size)
            with writing_to(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
            write_document(self.path.resolve(), document)
            return _revision(self._document())

    def saved(self) -> Zones | None:
        with self._lock:  # so that a save under way is finished
            return read_zones(self.path, self._size) if self.path.exists() else None

    def _document(self) -> Any:
        document = read_document(self.path) if self.path.exists() else self._blank
        if isinstance(document, dict) and document.get("imageWidth") is None:  # typed by hand
            return document | {key: self._blank[key] for key in ("imageWidth", "imageHeight")}
        return document


def _revision(document: Any) -> str:
    return hashlib.sha256(json.dumps(document).encode()).hexdigest()
