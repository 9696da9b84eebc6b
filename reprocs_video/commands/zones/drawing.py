"""The zones file while it is drawn. Whatever else LabelMe has put into it is kept."""

import base64
import hashlib
import json
import os
from pathlib import Path, PureWindowsPath
from threading import Lock
from typing import Any

import cv2
import imageio.v3 as iio
import numpy as np

from reprocs_video.analysis.zones import Zones
from reprocs_video.errors import ReprocsError
from reprocs_video.files import check_writable, writing_to
from reprocs_video.frame import Bytes
from reprocs_video.results.zones_file import (
    document_of,
    read_document,
    read_zones,
    write_document,
    zones_from,
)
from reprocs_video.video.info import check_size

_LABELME_FIELDS: dict[str, Any] = {"version": "5.5.0", "flags": {}, "imageData": None}


def check_target(path: Path, size: tuple[int, int]) -> None:
    """Refuse a file that cannot be written, or that holds anything but this picture's zones."""
    check_writable(path.parent)
    if os.path.exists(path):  # noqa: PTH110 (it never raises)
        read_zones(path, size)


def as_jpeg(scene: Bytes) -> bytes:
    return iio.imwrite("<bytes>", scene, extension=".jpg", quality=92)


class Drawing:
    """Shapes are in the pixels of the file's own picture, which may be a scaled copy."""

    def __init__(self, path: Path, scene: Bytes) -> None:
        self.path, self._scene, self._size = path, scene, (scene.shape[1], scene.shape[0])
        self._blank = document_of(Zones(self._size))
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
            write_document(self.path.resolve(), self._for_labelme(document))
            return _revision(self._document())

    def saved(self) -> Zones | None:
        with self._lock:  # so that a save under way is finished
            return read_zones(self.path, self._size) if self.path.exists() else None

    def _for_labelme(self, document: dict[str, Any]) -> dict[str, Any]:
        """LabelMe needs a named picture of the stated size, inside the file or beside it."""
        size = zones_from(document, self.path.name).size
        name = str(document.get("imagePath") or "")
        stated = {"imagePath": name or "scene.jpg", "imageWidth": size[0], "imageHeight": size[1]}
        document = _LABELME_FIELDS | document | stated
        beside = self.path.resolve().parent / PureWindowsPath(name).as_posix()
        if document["imageData"] or os.path.isfile(beside):  # noqa: PTH113 (it never raises)
            return document
        check_size(self.path.name, *size)
        scene = np.asarray(cv2.resize(self._scene, size, interpolation=cv2.INTER_AREA), np.uint8)
        return document | {"imageData": base64.b64encode(as_jpeg(scene)).decode()}

    def _document(self) -> Any:
        document = read_document(self.path) if self.path.exists() else self._blank
        if isinstance(document, dict) and document.get("imageWidth") is None:  # typed by hand
            return document | {key: self._blank[key] for key in ("imageWidth", "imageHeight")}
        return document


def _revision(document: Any) -> str:
    return hashlib.sha256(json.dumps(document).encode()).hexdigest()
