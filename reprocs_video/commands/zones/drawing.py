"""Serve the zones file to the page that edits it. Fields that the page does not show are kept."""

import base64
import hashlib
import json
import os
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from threading import Lock
from typing import Any

import imageio.v3 as iio

from reprocs_video.analysis.zones import Zones
from reprocs_video.commands.common.server import Reply, Request
from reprocs_video.commands.zones.entries import (
    Entry,
    LoadedShape,
    PageShape,
    entry_for,
    load_shape,
    parse_shapes,
)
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
from reprocs_video.video.convert import fitted
from reprocs_video.video.info import check_size

_LABELME_FIELDS: dict[str, Any] = {"version": "5.5.0", "flags": {}, "imageData": None}
_JPEG_QUALITY = 92
_ID_CHARACTERS = 12  # of the revision, with which a loaded shape's id begins


def check_target(path: Path, size: tuple[int, int]) -> None:
    """Refuse a file that cannot be written, or that exists and is no zones file for this size."""
    check_writable(path.parent)
    if os.path.exists(path):  # noqa: PTH110 (it never raises)
        read_zones(path, size)


def _as_jpeg(scene: Bytes) -> bytes:
    return iio.imwrite("<bytes>", scene, extension=".jpg", quality=_JPEG_QUALITY)


class Drawing:
    """Loads and saves the file for the page, from any thread.

    Points are in pixels of the picture size that the file states, which may be a scaled copy of
    the scene. A revision is a hash of the file's content, and shows whether it was changed.
    """

    folder = files(__package__) / "page"

    def __init__(self, path: Path, scene: Bytes) -> None:
        self.path, self._scene, self._size = path, scene, (scene.shape[1], scene.shape[0])
        self._blank = document_of(Zones(self._size))
        self._originals: dict[str, LoadedShape] = {}  # by shape id, as they were loaded
        self._last_valid: dict[str, Entry] = {}  # by shape id
        self._lock = Lock()
        self.is_done = False

    def answer(self, request: Request) -> Reply | None:
        match request.method, request.route:
            case "GET", "scene":
                return Reply(HTTPStatus.OK, _as_jpeg(self._scene), "image/jpeg")
            case "GET", "zones":
                return Reply.of_json(self.load())
            case "POST", "zones":
                shapes = parse_shapes(request.body)
                return Reply.of_json(self.save(shapes, request.query.get("revision", "")))
            case "POST", "done":
                self.is_done = True
                return Reply()
        return None

    def load(self) -> dict[str, Any]:
        """Return the file's name, its picture size, its shapes, and the revision for `save`."""
        with self._lock:
            document = self._document()
            zones_from(document, self.path.name, self._size)  # refuses another video's zones
            zones, revision = zones_from(document, self.path.name), _revision(document)
            shapes = []
            for index, entry in enumerate(document["shapes"]):
                shape_id = f"{revision[:_ID_CHARACTERS]}-{index}"
                loaded = load_shape(shape_id, entry, zones.shapes[index])
                self._originals[shape_id], self._last_valid[shape_id] = loaded, loaded.entry
                shapes.append(loaded.shape._asdict())
        return {"file": self.path.name, "size": zones.size, "shapes": shapes, "revision": revision}

    def save(self, shapes: list[PageShape], revision: str) -> dict[str, Any]:
        """Replace the shapes of that revision. Return the new revision, and faults by shape id.

        A shape with a fault keeps its last valid form in the file. The others are saved anyway.
        """
        with self._lock:
            document = self._document()
            if _revision(document) != revision:
                raise ReprocsError(
                    f"{self.path.name} was changed in another tab or program; reload this page"
                )
            size = zones_from(document | {"shapes": []}, self.path.name).size
            valid, faults = self._entries(shapes, size)
            latest = self._last_valid | valid
            document = document | {"shapes": [latest[s.id] for s in shapes if s.id in latest]}
            zones_from(document, self.path.name, self._size)
            with writing_to(self.path):
                self.path.parent.mkdir(parents=True, exist_ok=True)
            write_document(self.path.resolve(), self._for_labelme(document, size))
            self._last_valid = latest
            return {"revision": _revision(self._document()), "faults": faults}

    def saved(self) -> Zones | None:
        """Return the zones in the file, or None if there is no file."""
        with self._lock:  # waits for a save that is under way
            return read_zones(self.path, self._size) if self.path.exists() else None

    def _entries(
        self, shapes: list[PageShape], size: tuple[int, int]
    ) -> tuple[dict[str, Entry], dict[str, str]]:
        """Return the entries of the valid shapes and the faults of the others, both by id."""
        valid, faults = {}, {}
        for shape in shapes:
            try:
                valid[shape.id] = entry_for(shape, self._originals.get(shape.id), size)
            except ValueError as error:
                faults[shape.id] = str(error)
        return valid, faults

    def _for_labelme(self, document: dict[str, Any], size: tuple[int, int]) -> dict[str, Any]:
        """Add what LabelMe needs: a named picture of that size, inside the file or beside it."""
        name = str(document.get("imagePath") or "")
        stated = {"imagePath": name or "scene.jpg", "imageWidth": size[0], "imageHeight": size[1]}
        document = _LABELME_FIELDS | document | stated
        beside = self.path.resolve().parent / PureWindowsPath(name).as_posix()
        if document["imageData"] or os.path.isfile(beside):  # noqa: PTH113 (it never raises)
            return document
        check_size(self.path.name, *size)
        jpeg = _as_jpeg(fitted(self._scene, size))
        return document | {"imageData": base64.b64encode(jpeg).decode()}

    def _document(self) -> Any:
        """Return the file's JSON. If it states no picture size, it gets the scene's."""
        document = read_document(self.path) if self.path.exists() else self._blank
        if isinstance(document, dict) and document.get("imageWidth") is None:
            return document | {key: self._blank[key] for key in ("imageWidth", "imageHeight")}
        return document


def _revision(document: Any) -> str:
    return hashlib.sha256(json.dumps(document).encode()).hexdigest()
