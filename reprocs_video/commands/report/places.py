"""Describe the areas and lines for the page: their outlines on the scene, and their totals."""

from array import array
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reprocs_video.analysis.findings import Waypoint
from reprocs_video.analysis.zones import Shape, Zones
from reprocs_video.commands.report.timeline import Timeline, svg_path
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.summary import Summary

_ARROWS = "→↘↓↙←↖↑↗"
_ARROW_LENGTH = 0.04  # of the picture's longer side
_BARB = 0.4 + 0.3j  # of an arrow's head, back and sideways, relative to the arrow


class Mark(NamedTuple):
    """A labelled shape on the scene. Points are x + iy, in pixels of the input."""

    label: str
    role: str
    is_line: bool
    points: list[complex]
    label_point: complex
    label_anchor: complex = 0j
    """The spot of the label that lies on `label_point`, in shares of its width and height."""
    colour: tuple[int, int, int] | None = None


class AreaFigures(NamedTuple):
    name: str
    visits: int
    seconds: float
    plot: str
    top: float


class LineFigures(NamedTuple):
    name: str
    directions: dict[str, str]
    """The name of each side. It is keyed by "left" and "right", as the next three are."""
    counts: dict[str, int]
    arrows: dict[str, str]
    plots: dict[str, str]
    top: int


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
            yield from _line_marks(
                shape, zones.directions[shape.name], _ARROW_LENGTH * max(zones.size)
            )


def number_mark(point: Waypoint, colour: tuple[int, int, int]) -> Mark:
    place = complex(point.x, point.y)
    return Mark(str(point.track), "track", False, [], place, _anchor_towards(0j), colour)


def _mark(shape: Shape, role: str) -> Mark:
    points = [complex(x, y) for x, y in shape.outline.tolist()]
    top_left = min(points, key=lambda point: point.real + point.imag)
    return Mark(shape.name, role, shape.is_line, points, top_left)


def _line_marks(shape: Shape, names: dict[str, str], arrow_length: float) -> Iterator[Mark]:
    """The line, and an arrow for each direction from the middle of its longest piece."""
    line = _mark(shape, "line")
    start, end = max(pairwise(line.points), key=lambda piece: abs(piece[1] - piece[0]))
    ahead, middle = (end - start) / abs(end - start), (start + end) / 2
    yield line._replace(label_point=line.points[0], label_anchor=_anchor_towards(-ahead))
    for side, way in (("left", -1j * ahead), ("right", 1j * ahead)):
        step = way * arrow_length
        tip = middle + step
        arrow = [middle, tip, tip - step * _BARB, tip, tip - step * _BARB.conjugate()]
        yield Mark(names[side], "arrow", True, arrow, tip, _anchor_towards(way))


def _anchor_towards(direction: complex) -> complex:
    """The anchor that puts a label beside its point in this direction, or on it for 0."""
    return (1 + 1j - direction / (max(abs(direction.real), abs(direction.imag)) or 1)) / 2


def area_figures(result: CheckedFolder, timeline: Timeline) -> Iterator[AreaFigures]:
    for area in result.zones.areas if result.visits is not None else ():
        own = ((v.start, v.end) for v in result.visits or () if v.zone == area.name)
        spans = np.fromiter(own, np.dtype((float, 2)))
        inside = timeline.overlap(spans)
        top = float(max(1, np.ceil(inside.max() - 1e-3)))
        seconds = float(np.diff(spans).sum())
        yield AreaFigures(area.name, len(spans), seconds, svg_path(inside, top), top)


def line_figures(result: CheckedFolder, timeline: Timeline) -> Iterator[LineFigures]:
    for line in result.zones.lines if result.crossings is not None else ():
        times = {"left": array("d"), "right": array("d")}
        for crossing in result.crossings or ():
            if crossing.line == line.name:
                is_left = crossing.direction == line.directions["left"]
                times["left" if is_left else "right"].append(crossing.time)
        bars = {side: timeline.histogram(moments) for side, moments in times.items()}
        top = int(max(1, *(values.max() for values in bars.values())))
        yield LineFigures(
            line.name,
            line.directions,
            {side: len(moments) for side, moments in times.items()},
            _arrows([s for s in result.zones.shapes if s.is_line and s.name == line.name]),
            {side: svg_path(values, top) for side, values in bars.items()},
            top,
        )


def _arrows(shapes: list[Shape]) -> dict[str, str]:
    """Which way each direction goes in the picture, if the line is one straight piece."""
    if len(shapes) > 1 or len(shapes[0].points) > 2:
        return {"left": "", "right": ""}
    across, down = np.diff(shapes[0].outline, axis=0)[0]
    ahead = round(float(np.arctan2(down, across)) / (np.pi / 4))
    return {"left": _ARROWS[(ahead - 2) % 8], "right": _ARROWS[(ahead + 2) % 8]}
