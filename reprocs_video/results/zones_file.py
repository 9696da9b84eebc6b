"""The zones file, in LabelMe's format."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unicodedata import category, normalize

import cv2
import numpy as np

from reprocs_video.analysis.scale import Scale
from reprocs_video.analysis.zones import Shape, Zones, is_scaled_copy
from reprocs_video.errors import ReprocsError
from reprocs_video.files import replacing
from reprocs_video.results.summary import SUMMARY_NAME, Summary
from reprocs_video.results.tables import as_text

MAX_BYTES = 200_000_000  # LabelMe embeds the picture
MAX_SHAPES, MAX_POINTS, MAX_LABEL = 2000, 100_000, 200
_MAX_COORDINATE = 1e6
_POINTS_NEEDED = {
    "polygon": (3, MAX_POINTS),
    "rectangle": (2, 2),
    "circle": (2, 2),
    "line": (2, 2),
    "linestrip": (2, MAX_POINTS),
    "point": (1, 1),
}
_FOUR_CORNERS = ("rectangle", "rotation", "quadrilateral")
_SIDE_NAMED = re.compile(r"\b(left|right)\s*=", re.IGNORECASE)
_RESERVED = ("visits", "seconds", "seen")  # an area's sums; a line may share the area's name


def read_zones(path: Path, size: tuple[int, int] | None = None) -> Zones:
    """The file's shapes in the pixels of a video of `size`. With no size, only check the file."""
    return zones_from(read_document(path), str(path), size)


def read_document(path: Path) -> Any:
    """The file's JSON, not yet checked."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ReprocsError(f"{path}: cannot be read ({error.strerror}); check the path") from error
    if len(content) > MAX_BYTES:
        raise ReprocsError(f"{path}: is past the limit of {MAX_BYTES // 10**6} MB for a zones file")
    try:
        return json.loads(content)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ReprocsError(
            f"{path}: line {line} is not UTF-8 text; give a LabelMe file that is saved as UTF-8"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ReprocsError(f"{path}: is not JSON ({error}); give a LabelMe file") from error


def write_document(path: Path, document: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps(document, indent=2, ensure_ascii=False).encode(errors="replace"))
        file.write(b"\n")


def document_of(zones: Zones) -> dict[str, Any]:
    """The part of a LabelMe file that `zones_from` reads."""
    shapes: list[dict[str, Any]] = [
        {
            "label": shape.label,
            "points": [[round(x, 3), round(y, 3)] for x, y in shape.points],
            "group_id": None,
            "shape_type": shape.kind,
            "flags": {},
        }
        for shape in zones.shapes
    ]
    return {"imageWidth": zones.size[0], "imageHeight": zones.size[1], "shapes": shapes}


def zones_from(document: Any, name: str, size: tuple[int, int] | None = None) -> Zones:
    """Check parsed JSON, and fit it to `size`. A fault is a `ReprocsError` that starts `name`."""
    with _faults_of(name):
        zones = Zones(_picture_size(document, size), _shapes(document["shapes"]))
        _check_meaning(zones.shapes)
        if size is None:
            return zones
        if not is_scaled_copy(zones.size, size):
            raise ValueError(
                "was drawn on a {}x{} picture, but the video is {}x{}; "
                "draw it on a picture of this video".format(*zones.size, *size)
            )
        return _within_picture(zones.resized(size))


def stored_zones(summary: Summary) -> Zones:
    """Read a summary's zones. Those that it counted stay counted, whatever their labels mean."""
    size, totals = (summary.input.width, summary.input.height), summary.zone_totals
    shapes: tuple[Shape, ...] = ()
    if document := summary.zones:
        with _faults_of(SUMMARY_NAME):
            size, shapes = _picture_size(document, None), _shapes(document["shapes"])
    counted = [s.label in (totals.lines if s.is_line else totals.areas) for s in shapes]
    shapes = tuple(s._replace(was_counted=c) for s, c in zip(shapes, counted, strict=True))
    return Zones(size, shapes, Scale(summary.unit, summary.pixel_length))


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    """Put `name` in front of a fault's message. These blocks can be nested."""
    try:
        yield
    except (ValueError, ReprocsError) as error:
        raise ReprocsError(f"{name}: {error}") from error


def _picture_size(document: Any, video_size: tuple[int, int] | None) -> tuple[int, int]:
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        raise ValueError('has no list of "shapes"; give a LabelMe file')
    sides = document.get("imageWidth"), document.get("imageHeight")
    if sides == (None, None):  # typed by hand, in the video's own pixels
        return video_size or (1, 1)
    try:
        width, height = (round(float(str(side))) for side in sides)
    except (ValueError, OverflowError):
        width = height = 0
    if min(width, height) < 1:
        raise ValueError("imageWidth and imageHeight must both be numbers of pixels")
    return width, height


def _shapes(entries: list[Any]) -> tuple[Shape, ...]:
    if len(entries) > MAX_SHAPES:
        raise ValueError(f"is past the limit of {MAX_SHAPES} shapes")
    shapes = []
    for number, entry in enumerate(entries, 1):
        label = _label(entry, number)
        with _faults_of(f"shape {number}, {label!r}"):
            shapes.append(_shape(label, entry))
    if sum(len(shape.points) for shape in shapes) > MAX_POINTS:
        raise ValueError(f"is past the limit of {MAX_POINTS} points")
    return tuple(shapes)


def _label(entry: Any, number: int) -> str:
    label = entry.get("label") if isinstance(entry, dict) else None
    text = " ".join(str(label).split()) if isinstance(label, str | int) else ""
    if not 0 < len(text) <= MAX_LABEL or any(category(c) in ("Cc", "Cs") for c in text):
        raise ValueError(f"shape {number} needs a label of 1 to {MAX_LABEL} printable characters")
    return normalize("NFC", text)


def _shape(label: str, entry: dict[str, Any]) -> Shape:
    kind = str(entry.get("shape_type") or "polygon").strip().lower()  # old files name no type
    try:
        points = np.array(entry.get("points"), float)
    except (ValueError, TypeError, OverflowError):
        points = np.empty(0)
    if kind.endswith(_FOUR_CORNERS) and points.shape == (4, 2):
        kind = "polygon"
    if kind not in _POINTS_NEEDED:
        raise ValueError(f"a {kind[:40]!r} is no area or line; use {', '.join(_POINTS_NEEDED)}")
    if points.shape[1:] != (2,) or not (np.abs(points) <= _MAX_COORDINATE).all():
        raise ValueError("its points must be pairs of numbers, [x, y], in pixels")
    least, most = _POINTS_NEEDED[kind]
    if not least <= len(points) <= most:
        needed = least if least == most else f"{least} to {most}"
        raise ValueError(f"a {kind} needs {needed} points, not {len(points)}")
    shape = Shape(label, kind, tuple((x, y) for x, y in points.tolist()))
    if shape.is_line:
        if not cv2.arcLength(shape.outline, closed=False):
            raise ValueError("it has no length; draw it again")
    elif kind != "point" and not cv2.contourArea(cv2.convexHull(shape.outline)):
        raise ValueError("it encloses nothing; draw it again")
    return shape


def _check_meaning(shapes: tuple[Shape, ...]) -> None:
    """Refuse shapes whose label or points are ambiguous."""
    labels_by_cell: dict[str, str] = {}
    for number, shape in enumerate(shapes, 1):
        with _faults_of(f"shape {number}, {shape.label!r}"):
            _check_role(shape)
            if shape.role != "point" and np.abs(shape.points).max() <= 1:
                raise ValueError("its points must be in pixels, not in fractions of the picture")
            if (other := labels_by_cell.setdefault(as_text(shape.name), shape.name)) != shape.name:
                raise ValueError(f"the CSV files could not tell it from {other!r}; rename it")
    for role, what in (("scale", "scale line"), ("ground", "ground rectangle")):
        if sum(shape.role == role for shape in shapes) > 1:
            raise ValueError(f"has more than one {what}; keep one")
    _check_directions(shapes)


def _check_directions(shapes: tuple[Shape, ...]) -> None:
    directions = Zones((1, 1), shapes).directions
    for shape in (shape for shape in shapes if shape.role == "line"):
        names = directions[shape.name]
        if _SIDE_NAMED.search(shape.name):
            raise ValueError(f"name the directions of {shape.label!r} like (left=out, right=in)")
        if not shape.direction_names.items() <= names.items():
            raise ValueError(f"the lines {shape.name!r} have different names for a direction")
        left, right = map(as_text, names.values())
        if left == right or left in _RESERVED or right in _RESERVED:
            raise ValueError(
                f"the directions of {shape.name!r} need two different names, "
                f"other than {', '.join(_RESERVED)}"
            )


def _check_role(shape: Shape) -> None:
    if shape.role == "area" and "ignore" in shape.named_roles:
        raise ValueError("to ignore it, begin its label with 'ignore'; to count it, drop that word")
    has_number = any(character.isdecimal() for character in shape.label)
    if shape.role == "line" and "scale" in shape.named_roles and has_number:
        raise ValueError("label a scale like 'scale 40cm'; to count at it, drop the word 'scale'")
    if shape.role == "ignore" and (shape.is_line or shape.kind == "point"):
        raise ValueError(f"only an area can be ignored, not a {shape.kind}")
    if shape.role == "ground":
        if shape.is_line:
            raise ValueError("the ground must be a polygon with four corners; redraw or rename it")
        shape.ground()
    if shape.role == "scale":
        if not shape.is_line:
            raise ValueError("a scale must be a line along the known length; redraw or rename it")
        try:
            shape.scale()
        except ValueError as error:
            raise ValueError(f"{error}; label it like 'scale 40cm'") from error


def _within_picture(zones: Zones) -> Zones:
    for shape in zones.shapes:
        is_outside = (shape.outline.min(0) > zones.size).any() or (shape.outline.max(0) < 0).any()
        if is_outside and shape.role != "point":
            raise ValueError("{!r} lies outside the {}x{} picture".format(shape.label, *zones.size))
    return zones
