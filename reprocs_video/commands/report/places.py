"""Areas and lines, as marks on the scene and as figures over time."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reprocs_video.analysis.findings import Crossing, Visit
from reprocs_video.analysis.zones import Shape, Zones
from reprocs_video.commands.report.timeline import Timeline, outline
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.summary import Summary

_ARROWS = "→↘↓↙←↖↑↗"


class Mark(NamedTuple):
    label: str
    role: str
    is_line: bool
    points: str
    """As SVG takes them."""
    corner: tuple[float, float]
    """Where the label goes."""


class AreaFigures(NamedTuple):
    name: str
    visits: int
    seconds: float
    plot: str
    top: float


class LineFigures(NamedTuple):
    name: str
    counts: dict[str, int]
    """These three are by direction."""
    arrows: dict[str, str]
    plots: dict[str, str]
    top: int


def limits(summary: Summary) -> list[tuple[str, str]]:
    """Each --region and --ignore, as its option and its box. A picture has no box."""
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


def zone_marks(zones: Zones) -> list[Mark]:
    return [_mark(shape, shape.role) for shape in zones.shapes if shape.role in ("area", "line")]


def _mark(shape: Shape, role: str) -> Mark:
    corners = shape.outline
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
    x, y = corners[corners.sum(axis=1).argmin()].tolist()
    return Mark(shape.label, role, shape.is_line, points, (x, y))


def area_figures(result: CheckedFolder, timeline: Timeline) -> Iterator[AreaFigures]:
    visits: dict[str, list[Visit]] = defaultdict(list)
    for visit in result.visits or ():
        visits[visit.zone].append(visit)
    for area in result.zones.areas if result.visits is not None else ():
        spans = [(visit.start, visit.end) for visit in visits[area.name]]
        inside = timeline.overlap(spans)
        top = float(max(1, np.ceil(inside.max() - 1e-3)))
        seconds = sum(end - start for start, end in spans)
        yield AreaFigures(area.name, len(spans), seconds, outline(inside, top), top)


def line_figures(result: CheckedFolder, timeline: Timeline) -> Iterator[LineFigures]:
    crossings: dict[str, list[Crossing]] = defaultdict(list)
    for crossing in result.crossings or ():
        crossings[crossing.line].append(crossing)
    for line in result.zones.lines if result.crossings is not None else ():
        own = crossings[line.name]
        sides = line.directions.items()
        times = {side: [c.time for c in own if c.direction == name] for side, name in sides}
        bars = {side: timeline.histogram(moments) for side, moments in times.items()}
        top = int(max(1, *(values.max() for values in bars.values())))
        yield LineFigures(
            line.name,
            {side: len(moments) for side, moments in times.items()},
            _arrows([s for s in result.zones.shapes if s.is_line and s.name == line.name]),
            {side: outline(values, top) for side, values in bars.items()},
            top,
        )


def _arrows(shapes: list[Shape]) -> dict[str, str]:
    """Which way each direction goes in the picture, if the line is one straight piece."""
    if len(shapes) > 1 or len(shapes[0].points) > 2:
        return {"left": "", "right": ""}
    across, down = np.diff(shapes[0].outline, axis=0)[0]
    ahead = round(float(np.arctan2(down, across)) / (np.pi / 4))
    return {"left": _ARROWS[(ahead - 2) % 8], "right": _ARROWS[(ahead + 2) % 8]}
