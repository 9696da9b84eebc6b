"""Gather the pictures and plots of one result."""

from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reprocs_video.commands.report import figures
from reprocs_video.commands.report.heat import heat_map
from reprocs_video.commands.report.player import Player
from reprocs_video.commands.report.thumbnails import thumbnails
from reprocs_video.commands.report.timeline import Timeline, outline
from reprocs_video.frame import Bytes
from reprocs_video.results.reading.result import CheckedFolder
from reprocs_video.results.tables import Activity
from reprocs_video.video import read_picture
from reprocs_video.video.convert import fitted

_PLATE_SIDE, _PATHS_SIDE, _HEAT_SIDE, _THUMBNAIL_SIDE = 1280, 960, 640, 288
_HEAT_SHARE = 0.15  # of the budget
_PLOT_TOPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class ActivityPlot(NamedTuple):
    foreground: str
    top: float
    gaps: str
    missing_seconds: float


class EventPicture(NamedTuple):
    address: str
    shows_peak: bool


@dataclass
class Pictures:
    """Each is a `data:` address or a path, and None where the result lacks what it is made from."""

    plate: str | None = None
    small_plate: str | None = None
    paths: str | None = None
    activity: ActivityPlot | None = None
    has_masks: bool = False
    heat: str | None = None
    heat_is_sampled: bool = False
    events: dict[int, EventPicture] = field(default_factory=dict)


def draw_pictures(result: CheckedFolder, timeline: Timeline, budget: float) -> Pictures:
    """`budget` is the pixels that may be decoded for the heat map and the thumbnails."""
    with ExitStack() as stack:
        return _Painter(result, stack).paint(timeline, budget)


class _Painter:
    def __init__(self, result: CheckedFolder, stack: ExitStack) -> None:
        self._result, self._pictures = result, Pictures()
        self._players: dict[str, Player] = {}
        for output in ("mask", "foreground", "background", "overlay"):
            if player := result.load(output, lambda path: Player(path, result.summary)):
                self._players[output] = stack.enter_context(closing(player))

    def paint(self, timeline: Timeline, budget: float) -> Pictures:
        plate, pictures = self._plate(), self._pictures
        if self._result.activity is not None:
            pictures.activity = _activity_plot(self._result.activity, timeline)
        if plate is not None:
            large = fitted(plate, self._size(_PLATE_SIDE))
            pictures.plate = figures.jpeg(figures.shaded(large, self._result.summary.watched))
            pictures.small_plate = figures.jpeg(fitted(plate, self._size(_THUMBNAIL_SIDE)))
        if "mask" in self._players:
            self._add_heat(plate, budget * _HEAT_SHARE)
        self._add_paths(plate)
        self._add_events(plate, budget * (1 - _HEAT_SHARE))
        return pictures

    def _size(self, side: int, most_scale: float = 1.0) -> tuple[int, int]:
        source = self._result.summary.input
        scale = min(most_scale, side / max(source.width, source.height))
        return max(1, round(source.width * scale)), max(1, round(source.height * scale))

    def _plate(self) -> Bytes | None:
        plate = self._result.load("plate", read_picture)
        if plate is None and (background := self._players.get("background")):
            return background.picture(background.keyframes[-1], self._size(_PLATE_SIDE))
        return plate

    def _active_times(self) -> NDArray[np.float64]:
        activity, summary = self._result.activity, self._result.summary
        if activity is not None:
            return activity.times[activity.moving]
        masks = self._players["mask"]
        end = max(summary.end, masks.keyframes[-1])
        return np.append(np.arange(summary.start, end, max(masks.frame_seconds, 0.04)), end)

    def _add_heat(self, plate: Bytes | None, budget: float) -> None:
        size = self._size(_HEAT_SIDE)
        heat = heat_map(self._players["mask"], self._active_times(), size, budget)
        self._pictures.has_masks, self._pictures.heat_is_sampled = True, heat.is_sampled
        if heat.values.any():
            scene = None if plate is None else fitted(plate, size)
            self._pictures.heat = figures.jpeg(figures.heat_picture(heat.values, scene))

    def _add_paths(self, plate: Bytes | None) -> None:
        size = self._size(_PATHS_SIDE, most_scale=np.inf)  # enlarged, so that lines stay fine
        scene = None if plate is None else fitted(plate, size)
        picture = figures.PathPicture(scene, size, size[0] / self._result.summary.input.width)
        if self._result.follow_paths(picture.add):
            self._pictures.paths = figures.jpeg(picture.pixels)

    def _add_events(self, plate: Bytes | None, budget: float) -> None:
        events, size = self._result.events or {}, self._size(_THUMBNAIL_SIDE)
        numbers = list(events)
        for place, found in thumbnails([*events.values()], self._players, plate, size, budget):
            picture = EventPicture(figures.jpeg(found.pixels, 75), found.is_peak)
            self._pictures.events[numbers[place]] = picture


def _activity_plot(activity: Activity, timeline: Timeline) -> ActivityPlot:
    peaks = timeline.peaks(activity)
    top = next(top for top in _PLOT_TOPS if top >= activity.foreground.max())
    missing = float(np.diff(activity.gaps()).sum())
    return ActivityPlot(outline(peaks, top, floor=1), top, outline(1.0 * np.isnan(peaks)), missing)
