"""A small picture of each event, put together from a result's videos."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.commands.report.player import Player
from reprocs_video.frame import Bytes
from reprocs_video.results.tables import EventRow

_ENCODING_COST = 2e6  # in decoded pixels; it also bounds the size of the page
_SAME_SCENE = 5  # grey levels of mean difference


class Thumbnail(NamedTuple):
    pixels: Bytes
    is_peak: bool


def thumbnails(
    events: list[EventRow],
    players: Mapping[str, Player],
    plate: Bytes | None,
    size: tuple[int, int],
    budget: float,
) -> Iterator[tuple[int, Thumbnail]]:
    """Yield pictures by the event's place in `events`, for as many as `budget` allows."""
    leader = players.get("foreground") or players.get("overlay")
    if leader is None:
        return
    plate = None if plate is None else np.asarray(cv2.resize(plate, size), np.uint8)
    for place, time in _plan(events, leader, budget).items():
        pixels = _draw(time, players, plate, size)
        if pixels is not None:
            yield place, Thumbnail(pixels, time == events[place].peak_time)


def _plan(events: list[EventRow], player: Player, budget: float) -> dict[int, float]:
    """Give each event its cheapest moment, then its peak, the largest first, while it can be paid.

    A peak may lie seconds of decoding past a keyframe.
    """

    def cost(time: float) -> float:
        return 2 * player.cost(time, time) + player.frame_cost + _ENCODING_COST

    times: dict[int, float] = {}
    for place, event in sorted(enumerate(events), key=lambda pair: -pair[1].peak_area):
        keyframe = _keyframe_within(event, player)
        time = event.peak_time if keyframe is None else keyframe
        if cost(time) <= budget:
            times[place], budget = time, budget - cost(time)
    for place, time in times.items():
        extra = cost(events[place].peak_time) - cost(time)
        if extra <= budget:
            times[place], budget = events[place].peak_time, budget - extra
    return times


def _keyframe_within(event: EventRow, player: Player) -> float | None:
    after = bisect_left(player.keyframes, event.peak_time)
    near = player.keyframes[max(0, after - 1) : after + 1]
    inside = [time for time in near if event.start <= time < event.end]
    return min(inside, key=lambda time: abs(time - event.peak_time), default=None)


def _draw(
    time: float, players: Mapping[str, Player], plate: Bytes | None, size: tuple[int, int]
) -> Bytes | None:
    if "overlay" in players:
        return players["overlay"].picture(time, size)
    objects = players["foreground"].picture(time, size)
    mask = players["mask"].picture(time, size, grey=True) if "mask" in players else None
    scene = _scene(time, players.get("background"), plate, size)
    if objects is None or mask is None or scene is None:
        return objects
    return (objects + scene * (1 - mask[..., None] / 255)).clip(0, 255).astype(np.uint8)


def _scene(
    time: float, background: Player | None, plate: Bytes | None, size: tuple[int, int]
) -> Bytes | None:
    """The plate is the cleanest scene, unless the light or the view was different at `time`."""
    then = background.picture(background.keyframe_before(time), size) if background else None
    if then is None or (plate is not None and cv2.absdiff(then, plate).mean() < _SAME_SCENE):
        return plate
    return then
