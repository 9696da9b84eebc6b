"""Gather everything that the page shows of one result."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from reprocs_video.analysis.events import Event
from reprocs_video.commands.report import figures
from reprocs_video.commands.report.heat import heat_map
from reprocs_video.commands.report.player import Player
from reprocs_video.commands.report.thumbnails import thumbnails
from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Bytes
from reprocs_video.results.outputs import FILE_NAMES
from reprocs_video.results.reading.tables import Activity, read_activity, read_events
from reprocs_video.results.summary import Summary
from reprocs_video.video import read_picture
from reprocs_video.video.convert import fitted

Part = TypeVar("Part")

_PLATE_SIDE, _HEAT_SIDE, _THUMBNAIL_SIDE = 1280, 640, 288
_HEAT_SHARE = 0.15  # of the budget
_UNFINISHED = {
    "running": "The run has not ended, or was killed. This page shows what it has written so far.",
    "interrupted": "The run was interrupted, so the rest of the footage was not examined.",
    "partial": "The input is damaged. Every frame that could be read was examined.",
    "failed": "The run failed, so the rest of the footage was not examined.",
}


class Card(NamedTuple):
    event: Event
    picture: str | None = None
    shows_peak: bool = True


@dataclass
class Section:
    """Pictures are `data:` addresses, and None where the result lacks what they are made from."""

    name: str
    summary: Summary
    frames: int
    end: float
    warnings: list[str]
    plate: str | None = None
    small_plate: str | None = None
    plot: str | None = None
    has_metrics: bool = False
    has_masks: bool = False
    heat: str | None = None
    heat_is_sampled: bool = False
    cards: list[Card] | None = None
    ran_out: bool = False
    """Whether the budget left events without a picture of their own."""
    problems: list[str] = field(default_factory=list)
    """Why files that are there could not be used."""

    @property
    def active_seconds(self) -> float:
        return sum(card.event.end - card.event.start for card in self.cards or [])


def build_section(name: str, folder: Path, summary: Summary, budget: float) -> Section:
    """`budget` is the pixels that may be decoded for the heat map and the thumbnails."""
    with ExitStack() as stack:
        return _Builder(name, folder, summary, stack).build(budget)


class _Builder:
    def __init__(self, name: str, folder: Path, summary: Summary, stack: ExitStack) -> None:
        self._folder, self._summary = folder, summary
        warnings = [_UNFINISHED.get(summary.status), summary.error, *summary.warnings]
        self._section = Section(
            name, summary, summary.frames, summary.end, [*filter(None, warnings)]
        )
        self._players: dict[str, Player] = {}
        for output in ("mask", "foreground", "background", "overlay"):
            if player := self._load(output, lambda path: Player(path, summary)):
                self._players[output] = stack.enter_context(closing(player))

    def build(self, budget: float) -> Section:
        plate, events = self._plate(), self._load("events", read_events)
        activity = self._load("metrics", read_activity)
        if activity is not None and not len(activity.times):
            activity = None
        self._add_plot(activity, events)
        if plate is not None:
            self._section.plate = figures.jpeg(fitted(plate, self._size(_PLATE_SIDE)))
            self._section.small_plate = figures.jpeg(fitted(plate, self._size(_THUMBNAIL_SIDE)))
        if "mask" in self._players:
            self._add_heat(self._active_times(activity), plate, budget * _HEAT_SHARE)
        if events is not None:
            self._add_cards(events, plate, budget * (1 - _HEAT_SHARE))
        return self._section

    def _load(self, output: str, read: Callable[[Path], Part]) -> Part | None:
        path = self._folder / FILE_NAMES[output]
        try:
            return read(path) if path.exists() else None
        except ReprocsError as error:
            self._section.problems.append(str(error).replace(str(path), path.name))
            return None

    def _size(self, side: int) -> tuple[int, int]:
        width, height = self._summary.input.width, self._summary.input.height
        scale = min(1.0, side / max(width, height))
        return max(1, round(width * scale)), max(1, round(height * scale))

    def _plate(self) -> Bytes | None:
        plate = self._load("plate", read_picture)
        if plate is None and (background := self._players.get("background")):
            return background.picture(background.keyframes[-1], self._size(_PLATE_SIDE))
        return plate

    def _add_plot(self, activity: Activity | None, events: list[Event] | None) -> None:
        section = self._section
        # The summary of a killed run is older than its tables and videos.
        ends = [event.end for event in events or []]
        if activity is not None:
            ends.append(activity.times[-1])
            section.frames = max(section.frames, len(activity.times))
        section.end = max([section.end, self._summary.start, *ends])
        section.has_metrics = activity is not None
        if activity is not None or events:
            start = self._summary.start
            section.plot = figures.activity_plot(activity, events or [], start, section.end)

    def _active_times(self, activity: Activity | None) -> NDArray[np.float64]:
        if activity is not None:
            return activity.times[activity.moving]
        masks = self._players["mask"]
        end = max(self._section.end, masks.keyframes[-1])
        return np.append(np.arange(self._summary.start, end, max(masks.frame_seconds, 0.04)), end)

    def _add_heat(self, active: NDArray[np.float64], plate: Bytes | None, budget: float) -> None:
        size = self._size(_HEAT_SIDE)
        heat = heat_map(self._players["mask"], active, size, budget)
        self._section.has_masks, self._section.heat_is_sampled = True, heat.is_sampled
        if heat.values.any():
            scene = None if plate is None else fitted(plate, size)
            self._section.heat = figures.jpeg(figures.heat_picture(heat.values, scene))

    def _add_cards(self, events: list[Event], plate: Bytes | None, budget: float) -> None:
        cards = self._section.cards = [Card(event) for event in events]
        size = self._size(_THUMBNAIL_SIDE)
        for place, thumbnail in thumbnails(events, self._players, plate, size, budget):
            cards[place] = Card(
                events[place], figures.jpeg(thumbnail.pixels, 75), thumbnail.is_peak
            )
        has_pictures = any(card.picture for card in cards)
        self._section.ran_out = has_pictures and not all(card.picture for card in cards)
