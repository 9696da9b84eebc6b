"""Named areas and counting lines. A place is the complex x + iy, in pixels from the top left."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.ground import Ground
from reprocs_video.analysis.scale import Scale, parse_length

Side = Literal["left", "right"]
Role = Literal["area", "line", "ignore", "scale", "ground", "point"]

_WORD = re.compile(r"[^\W\d_]+")
_ROLE_WORDS: dict[str, Role] = {
    "ignore": "ignore",
    "ignored": "ignore",
    "scale": "scale",
    "scalebar": "scale",
    "ground": "ground",
}
# "ground" names a role only if a length follows. "ground floor" and "ground 2" are ordinary names.
_GROUND_LENGTH = re.compile(r"\d\s*([mck]?m|ft|yd|met[er]{2}s?)\b|\d.*([x×*]|by)\s*\.?\d", re.I)
_DIRECTION = r"(left|right)\s*=([^=,()]*)"
_DIRECTIONS = re.compile(rf"(.*?[^\s(])[\s(]+{_DIRECTION}(?:,\s*{_DIRECTION})?\)?", re.I)
# A label from its first number on. "ca.4m" is refused, since it could mean 4 m or 0.4 m.
_LENGTH_IN_LABEL = re.compile(r"\D*?((?:(?<![^\W_])[.,]|(?<![.,]))\d.*?)[\s.)\]]*")
_CIRCLE_CORNERS = 128  # this polygon is within 0.03% of the radius
_SUBPIXEL_BITS = 4
_SHAPE_TOLERANCE = 0.02  # of a scaled copy's proportions, for rounding


class Shape(NamedTuple):
    """One shape, as LabelMe stores it."""

    label: str
    kind: str
    """A polygon, rectangle (two corners), circle (centre, rim), line, linestrip or point."""
    points: tuple[tuple[float, float], ...]
    was_counted: bool = False
    """Whether a stored result counted it. It then stays an area or a line, whatever its label."""

    @property
    def is_line(self) -> bool:
        return self.kind in ("line", "linestrip")

    @property
    def named_roles(self) -> list[Role | None]:
        """For each word of the label, the role that it names."""
        roles = [_ROLE_WORDS.get(word) for word in _WORD.findall(self.label.casefold())]
        has_length = _GROUND_LENGTH.search(self.label)
        return [None if role == "ground" and not has_length else role for role in roles]

    @property
    def name(self) -> str:
        """The label, without a line's names for its directions."""
        match = self._match_directions()
        return match[1] if match else self.label

    @property
    def direction_names(self) -> dict[str, str]:
        """The names in a line's label like `door (left=out, right=in)`, by side."""
        parts = match.groups()[1:] if (match := self._match_directions()) else ()
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return {side.lower(): name.strip() for side, name in pairs if side and name.strip()}

    @property
    def role(self) -> Role:
        """The role that the label's first word names, or else the usual one for its kind."""
        if not self.was_counted and (named := next(iter(self.named_roles), None)):
            return named
        return "line" if self.is_line else "point" if self.kind == "point" else "area"

    @property
    def outline(self) -> NDArray[np.float32]:
        """(corners, 2): the shape as a polygon, or as an open row of points if it is a line."""
        points = np.array(self.points, np.float32)
        if self.kind == "rectangle":
            (left, top), (right, bottom) = points
            return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        if self.kind == "circle":
            angles = np.linspace(0, 2 * np.pi, _CIRCLE_CORNERS, endpoint=False)
            rim = np.linalg.norm(points[1] - points[0]) * np.c_[np.cos(angles), np.sin(angles)]
            return (points[0] + rim).astype(np.float32)
        return points

    def scale(self) -> Scale:
        """Read a scale line's label. Raise a `ValueError` if it has no clear length."""
        if not (match := _LENGTH_IN_LABEL.fullmatch(self.label)):
            raise ValueError("it names no clear length")
        length, unit = parse_length(match[1])
        return Scale(unit, length / cv2.arcLength(self.outline, closed=False))

    def ground(self) -> Ground:
        """Read a ground rectangle. Raise a `ValueError` if its label or corners are unclear."""
        return Ground(self.outline, self.label)

    def _match_directions(self) -> re.Match[str] | None:
        has_directions = self.role == "line" and not self.was_counted
        return _DIRECTIONS.fullmatch(self.label) if has_directions else None


class Area:
    """The union of the areas that share a name."""

    def __init__(self, name: str, shapes: list[Shape]) -> None:
        outlines = [shape.outline for shape in shapes]
        self.name, self._outlines = name, outlines
        self.size = sum(map(cv2.contourArea, outlines))
        corners = np.vstack(outlines)
        self._bounds = *corners.min(0).tolist(), *corners.max(0).tolist()
        self.thickness = min(cv2.contourArea(o) / cv2.arcLength(o, closed=True) for o in outlines)
        """Area over perimeter. Some point of the area lies at least this far inside."""

    def __contains__(self, place: complex) -> bool:
        left, top, right, bottom = self._bounds
        point = x, y = place.real, place.imag
        return (
            left <= x <= right
            and top <= y <= bottom
            and any(cv2.pointPolygonTest(o, point, False) >= 0 for o in self._outlines)
        )

    def depth(self, place: complex) -> float:
        """The distance to the edge, which is negative outside."""
        return max(cv2.pointPolygonTest(o, (place.real, place.imag), True) for o in self._outlines)


class Line:
    """The lines that share a name, counted together."""

    def __init__(self, name: str, shapes: list[Shape]) -> None:
        self.name, self.directions = name, {"left": "left", "right": "right"}
        """What a crossing to each side is called."""
        for shape in shapes:
            self.directions |= shape.direction_names
        self._segments = [
            (start, end)
            for shape in shapes
            for start, end in pairwise(complex(x, y) for x, y in shape.outline.tolist())
            if start != end
        ]

    def crossed(self, before: complex, after: complex) -> Iterator[tuple[float, Side]]:
        """Yield each crossing in a step: how far along it is, from 0 to 1, and to which side."""
        step = after - before
        for start, end in self._segments:
            was, now = _cross(end - start, before - start), _cross(end - start, after - start)
            # A point on a line counts as on its left, so that a joint is not crossed twice.
            if (was > 0) != (now > 0) and (
                (_cross(step, start - before) > 0) != (_cross(step, end - before) > 0)
            ):
                yield was / (was - now), "right" if now > 0 else "left"

    def distance(self, place: complex) -> float:
        return min(_distance_to_segment(place, *segment) for segment in self._segments)


@dataclass(frozen=True)
class Zones:
    """The shapes that were drawn on a picture of `size`, which is its width and height."""

    size: tuple[int, int]
    shapes: tuple[Shape, ...] = ()
    given_scale: Scale | None = None
    """Overrules a scale or a ground among the shapes."""

    @cached_property
    def areas(self) -> list[Area]:
        return [Area(*named) for named in self._by_name("area").items()]

    @cached_property
    def lines(self) -> list[Line]:
        return [Line(*named) for named in self._by_name("line").items()]

    @property
    def warnings(self) -> list[str]:
        if labels := [shape.label for shape in self.shapes if shape.role == "point"]:
            return [f"points among the zones were left out: {len(labels)}, as {labels[0]!r}"]
        return []

    @cached_property
    def scale(self) -> Scale | Ground:
        grounds = (shape.ground() for shape in self.shapes if shape.role == "ground")
        scales = (shape.scale() for shape in self.shapes if shape.role == "scale")
        return self.given_scale or next(grounds, None) or next(scales, Scale())

    @cached_property
    def directions(self) -> dict[str, dict[str, str]]:
        """Each line's `directions`, by its name."""
        return {line.name: line.directions for line in self.lines}

    def ignored(self) -> NDArray[np.bool_] | None:
        """(height, width), true where objects don't count. None if they count everywhere."""
        outlines = [shape.outline for shape in self.shapes if shape.role == "ignore"]
        if not outlines:
            return None
        mask = np.zeros(self.size[::-1], np.uint8)
        for outline in outlines:  # one at a time, or their overlaps would be left empty
            corners = np.round(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.fillPoly(mask, [corners], (1,), shift=_SUBPIXEL_BITS)
        return mask.view(bool)

    def resized(self, size: tuple[int, int]) -> "Zones":
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        shapes = (
            shape._replace(points=tuple((x * across, y * down) for x, y in shape.points))
            for shape in self.shapes
        )
        return Zones(size, tuple(shapes))

    def _by_name(self, role: Role) -> dict[str, list[Shape]]:
        named: dict[str, list[Shape]] = {}
        for shape in self.shapes:
            if shape.role == role:
                named.setdefault(shape.name, []).append(shape)
        return named


def is_scaled_copy(size: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) <= _SHAPE_TOLERANCE


def _cross(ahead: complex, aside: complex) -> float:
    """Positive if `aside` points to the right of `ahead`, on a screen."""
    return ahead.real * aside.imag - ahead.imag * aside.real


def _distance_to_segment(place: complex, start: complex, end: complex) -> float:
    along = min(max(((place - start) / (end - start)).real, 0), 1)
    return abs(start + along * (end - start) - place)
