"""Named areas and counting lines. A place is x + iy, in pixels from the top left."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.scale import Scale, parse_length

Direction = Literal["left", "right"]
Role = Literal["area", "line", "ignore", "scale", "point"]

_WORD = re.compile(r"[^\W\d_]+")
_ROLE_WORDS: dict[str, Role] = {
    "ignore": "ignore",
    "ignored": "ignore",
    "scale": "scale",
    "scalebar": "scale",
}
# A label from its first number on. "ca.4m" is refused, since it could mean 4 m or 0.4 m.
_LENGTH_IN_LABEL = re.compile(r"\D*?((?:(?<![^\W_])[.,]|(?<![.,]))\d.*?)[\s.)\]]*")
_CIRCLE_CORNERS = 128  # which misses the radius by 0.03%
_SUBPIXEL_BITS = 4
_SHAPE_TOLERANCE = 0.02  # of a scaled copy's proportions, for rounding


class Shape(NamedTuple):
    """One shape, as LabelMe stores it."""

    label: str
    kind: str
    """A polygon, rectangle (two corners), circle (centre, rim), line, linestrip or point."""
    points: tuple[tuple[float, float], ...]
    was_counted: bool = False
    """Whether a stored result has counts for it. If so, its label gives it no special role."""

    @property
    def is_line(self) -> bool:
        return self.kind in ("line", "linestrip")

    @property
    def named_roles(self) -> list[Role | None]:
        """For each word of the label, the role that it names."""
        return [_ROLE_WORDS.get(word) for word in _WORD.findall(self.label.casefold())]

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


class Area:
    """The union of the areas that share a name."""

    def __init__(self, name: str, outlines: list[NDArray[np.float32]]) -> None:
        self.name, self._outlines = name, outlines
        self._bounds = _bounds(outlines)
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

    def __init__(self, name: str, outlines: list[NDArray[np.float32]]) -> None:
        self.name = name
        self._segments = [
            (start, end)
            for outline in outlines
            for start, end in pairwise(complex(x, y) for x, y in outline.tolist())
            if start != end
        ]

    def crossed(self, before: complex, after: complex) -> Iterator[tuple[float, Direction]]:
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
    """Overrules a scale among the shapes."""

    @cached_property
    def areas(self) -> list[Area]:
        return [Area(*named) for named in self._outlines("area").items()]

    @cached_property
    def lines(self) -> list[Line]:
        return [Line(*named) for named in self._outlines("line").items()]

    @property
    def warnings(self) -> list[str]:
        names = [repr(shape.label) for shape in self.shapes if shape.role == "point"]
        return [f"points among the zones were left out: {len(names)}, as {n}" for n in names[:1]]

    @property
    def scale(self) -> Scale:
        drawn = (shape.scale() for shape in self.shapes if shape.role == "scale")
        return self.given_scale or next(drawn, Scale())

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

    def _outlines(self, role: str) -> dict[str, list[NDArray[np.float32]]]:
        outlines: dict[str, list[NDArray[np.float32]]] = {}
        for shape in self.shapes:
            if shape.role == role:
                outlines.setdefault(shape.label, []).append(shape.outline)
        return outlines


def is_scaled_copy(size: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) <= _SHAPE_TOLERANCE


def _bounds(outlines: list[NDArray[np.float32]]) -> list[float]:
    corners = np.vstack(outlines)
    return [*corners.min(0).tolist(), *corners.max(0).tolist()]


def _cross(ahead: complex, aside: complex) -> float:
    """Positive if `aside` points to the right of `ahead`, on a screen."""
    return ahead.real * aside.imag - ahead.imag * aside.real


def _distance_to_segment(place: complex, start: complex, end: complex) -> float:
    along = min(max(((place - start) / (end - start)).real, 0), 1)
    return abs(start + along * (end - start) - place)
