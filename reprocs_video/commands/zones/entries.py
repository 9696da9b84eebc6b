"""Convert between the shapes on the page and their entries in the zones file.

The file has one label for a shape, whose first word may set its role. The page has the role and
the name apart, so that typing a name cannot change the role.
"""

import json
import re
from typing import Any, NamedTuple

import numpy as np

from reprocs_video.analysis.zones import Shape
from reprocs_video.errors import ReprocsError
from reprocs_video.results.zones_file import zones_from

Entry = dict[str, Any]
"""One item of the file's "shapes", with any fields that other programs gave it."""

_ROLES_IN_LABEL = ("ignore", "scale", "ground")
_FIRST_WORD = re.compile(r"^[\W\d_]*[^\W\d_]+[\s:=_)\]-]*")
_ROUNDING_PIXELS = 0.02  # the page rounds a moved point to 0.01


class PageShape(NamedTuple):
    """A shape as the page edits it. Its `id` stays the same through every edit."""

    id: str
    role: str
    name: str
    kind: str
    points: list[list[float]]
    left: str = ""
    right: str = ""
    """A line's names for its two directions, if it has any."""


class LoadedShape(NamedTuple):
    """An entry of the file, and the shape that the page shows for it."""

    entry: Entry
    shape: PageShape


def parse_shapes(body: bytes) -> list[PageShape]:
    """Read the JSON that the page has sent. `entry_for` checks the points."""
    try:
        shapes = [PageShape(**item) for item in json.loads(body)]
    except TypeError as error:
        raise ValueError(f"each shape needs {', '.join(PageShape._fields)}") from error
    texts = (text for s in shapes for text in (s.id, s.role, s.name, s.kind, s.left, s.right))
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("all of a shape but its points must be text")
    return shapes


def load_shape(shape_id: str, entry: Entry, shape: Shape) -> LoadedShape:
    """Prepare an entry for the page. `shape` is what the zones reader made of that entry."""
    name = _FIRST_WORD.sub("", shape.label) if shape.role in _ROLES_IN_LABEL else shape.name
    is_upright = all(len(set(places)) == 2 for places in zip(*shape.points, strict=True))
    # The reader takes any four corners for a polygon, but a rectangle is resized as a rectangle.
    kind = "rectangle" if entry.get("shape_type") == "rectangle" and is_upright else shape.kind
    points = [list(point) for point in shape.points]
    # LabelMe needs these two, and a file that was typed by hand may lack them.
    needed = {"label": str(entry["label"]), "shape_type": entry.get("shape_type") or kind}
    shown = PageShape(shape_id, shape.role, name, kind, points, **shape.direction_names)
    return LoadedShape(entry | needed, shown)


def entry_for(shape: PageShape, original: LoadedShape | None, size: tuple[int, int]) -> Entry:
    """Return the shape's entry, which differs from the original only in what was edited.

    Raise a `ValueError` if it cannot be saved. The page shows the message beside the shape.
    """
    if original and shape == original.shape:
        return original.entry
    entry = {"label": _label(shape), "points": shape.points, "shape_type": shape.kind}
    _check(entry, shape, size)
    if original is None:
        return entry | {"group_id": None, "flags": {}}
    if entry["label"] == _label(original.shape):
        del entry["label"]
    if _has_same_outline(shape, original.shape):
        del entry["shape_type"]  # so that a moved "rotation" is still one
    return original.entry | entry


def _label(shape: PageShape) -> str:
    name = shape.name.strip()
    if shape.role in _ROLES_IN_LABEL and Shape(name, shape.kind, ()).role != shape.role:
        return f"{shape.role} {name}".strip()
    sides = {"left": shape.left.strip(), "right": shape.right.strip()}
    if any(mark in text for text in sides.values() for mark in "=,()"):
        raise ValueError("a direction's name can't have a comma, a bracket or =")
    named = ", ".join(f"{side}={text}" for side, text in sides.items() if text)
    return f"{name} ({named})" if name and named else name


def _check(entry: Entry, shape: PageShape, size: tuple[int, int]) -> None:
    """Raise a `ValueError` unless the zones reader takes the entry, in the shape's own role."""
    if not entry["label"]:
        raise ValueError("type a name")
    if shape.role == "scale" and not any(map(str.isdecimal, shape.name)):
        raise ValueError("type its length, such as 40 cm")
    if shape.role == "ground" and Shape(entry["label"], shape.kind, ()).role != "ground":
        raise ValueError("type the lengths of its first and second sides, such as 7 m x 30 m")
    # Read it with a plain name first, to tell a fault of the outline from one of the name.
    _read(entry | {"label": "shape"}, size)
    words = [role for role in Shape(shape.name, shape.kind, ()).named_roles if role]
    try:
        if _read(entry, size).role != shape.role:
            raise ValueError(f"it would not be read as a shape of the role {shape.role!r}")
    except ValueError as error:
        if words and shape.role not in _ROLES_IN_LABEL:
            tool = words[0].capitalize()
            raise ValueError(f"drop the word {words[0]!r}, or use the {tool} tool") from error
        raise


def _read(entry: Entry, size: tuple[int, int]) -> Shape:
    """Read one entry. A fault is a `ValueError` that names neither a file nor a shape's number."""
    try:
        return zones_from({"shapes": [entry]}, "", size).shapes[0]
    except ReprocsError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise ValueError(str(cause)) from error


def _has_same_outline(shape: PageShape, other: PageShape) -> bool:
    """Whether one shape is the other, perhaps moved as a whole."""
    if shape.kind != other.kind or len(shape.points) != len(other.points):
        return False
    shifts = np.array(shape.points, float) - other.points
    return bool(np.ptp(shifts, axis=0).max() <= _ROUNDING_PIXELS)
