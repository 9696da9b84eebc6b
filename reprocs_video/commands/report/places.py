"""Describe the areas and lines for the page: their outlines on the scene, and their totals."""

import math
from array import array
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from reprocs_video.analysis.findings import Waypoint
from reprocs_video.analysis.zones import Shape, Zones
from reprocs_video.commands.report.timeline import Plot, Timeline, Values, svg_path
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.summary import Summary

_ARROWS = "→↘↓↙←↖↑↗"  # clockwise, as angles go where y points down
_ARROW_LENGTH = 0.04  # of the picture's longer side
_HEAD_LENGTH, _HEAD_HALF_WIDTH = 0.4, 0.3  # of the arrow's length
_TOP_LEFT, _CENTRE = (0.0, 0.0), (0.5, 0.5)
_ROUNDING = 1e-3  # subjects; a sum of rounded times must not raise a plot's top by one


class Mark(NamedTuple):
    """A labelled shape on the scene. Points are (x, y), in pixels of the input."""

    label: str
    role: str
    points: ArrayLike
    label_point: ArrayLike
    label_anchor: ArrayLike = _TOP_LEFT
    """The spot of the label that lies on `label_point`, in shares of its width and height."""
    is_line: bool = False
    colour: tuple[int, int, int] | None = None


class AreaFigures(NamedTuple):
    name: str
    visits: int
    seconds: float
    plot: Plot


class Direction(NamedTuple):
    """The crossings of a line in one direction."""

    name: str
    crossings: int
    arrow: str
    plot: Plot


def limits(summary: Summary) -> list[tuple[str, str]]:
    """Each --region and --ignore as (option, "x,y,w,h"). The box is empty for a picture file."""
    return [
        (option, "" if area.startswith("sha256:") or area.count(",") != 3 else area)
        for option in ("region", "ignore")
        for area in getattr(summary.options, option)
    ]


def limit_marks(result: CheckedFolder) -> Iterator[Mark]:
    for option, box in limits(result.summary):
        if box.replace(",", "").isdecimal():
            x, y, width, height = (int(number or 0) for number in box.split(","))
            yield _mark(Shape(option, "rectangle", ((x, y), (x + width, y + height))), option)
    yield from (_mark(shape, "ignore") for shape in result.zones.shapes if shape.role == "ignore")


def zone_marks(zones: Zones) -> Iterator[Mark]:
    for shape in zones.shapes:
        if shape.role == "area":
            yield _mark(shape, "area")
        elif shape.role == "line":
            yield from _line_marks(shape, zones)


def number_mark(point: Waypoint, colour: tuple[int, int, int]) -> Mark:
    return Mark(str(point.track), "track", [], (point.x, point.y), _CENTRE, colour=colour)


def _mark(shape: Shape, role: str) -> Mark:
    points = shape.outline.tolist()
    return Mark(shape.name, role, points, label_point=min(points, key=sum), is_line=shape.is_line)


def _line_marks(shape: Shape, zones: Zones) -> Iterator[Mark]:
    """The line, and an arrow for each direction from the middle of its longest piece."""
    points, length = shape.outline.astype(float), _ARROW_LENGTH * max(zones.size)
    start, end = max(pairwise(points), key=lambda piece: math.dist(*piece))
    along, middle = (end - start) / math.dist(start, end), (start + end) / 2
    yield Mark(shape.name, "line", points, points[0], _anchor_towards(-along), is_line=True)
    for side, normal in _normals(along).items():
        tip = middle + length * normal
        neck, aside = tip - _HEAD_LENGTH * length * normal, _HEAD_HALF_WIDTH * length * along
        arrow, name = [middle, tip, neck - aside, tip, neck + aside], zones.directions[shape.name]
        yield Mark(name[side], "arrow", arrow, tip, _anchor_towards(normal), is_line=True)


def _normals(along: Values) -> dict[str, Values]:
    """Turn a vector to its left and to its right, as seen in the picture."""
    x, y = along
    return {"left": np.array([y, -x]), "right": np.array([-y, x])}


def _anchor_towards(direction: Values) -> Values:
    """Return the anchor that puts a label beside its point, in this direction."""
    return (1 - direction / np.abs(direction).max()) / 2


def area_figures(result: CheckedFolder, timeline: Timeline) -> Iterator[AreaFigures]:
    if result.visits is None:
        return
    for area in result.zones.areas:
        own = ((visit.start, visit.end) for visit in result.visits if visit.zone == area.name)
        spans = np.fromiter(own, np.dtype((float, 2)))
        inside = timeline.overlap(spans)
        top = max(1, math.ceil(inside.max() - _ROUNDING))
        seconds = float(np.diff(spans).sum())
        yield AreaFigures(area.name, len(spans), seconds, Plot(svg_path(inside, top), top))


def line_figures(
    result: CheckedFolder, timeline: Timeline
) -> Iterator[tuple[str, dict[str, Direction]]]:
    """Yield each line's name, and its "left" and "right" directions."""
    if result.crossings is None:
        return
    for line in result.zones.lines:
        times = {"left": array("d"), "right": array("d")}
        for crossing in result.crossings:
            if crossing.line == line.name:
                is_left = crossing.direction == line.directions["left"]
                times["left" if is_left else "right"].append(crossing.time)
        bars = {side: timeline.histogram(times[side]) for side in times}
        top = int(max(1, *(values.max() for values in bars.values())))
        arrows, directions = _arrows(result.zones, line.name), {}
        for side, name in line.directions.items():
            plot = Plot(svg_path(bars[side], top), top)
            directions[side] = Direction(name, len(times[side]), arrows.get(side, ""), plot)
        yield line.name, directions


def _arrows(zones: Zones, line: str) -> dict[str, str]:
    """Return the arrow nearest to each direction, if the line is one straight piece."""
    points = np.vstack([s.outline for s in zones.shapes if s.is_line and s.name == line])
    if len(points) > 2:
        return {}
    return {
        side: _ARROWS[round(math.atan2(y, x) / math.tau * len(_ARROWS)) % len(_ARROWS)]
        for side, (x, y) in _normals(points[1] - points[0]).items()
    }
