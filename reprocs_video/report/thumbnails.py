"""A small picture of each event, put together from a result's videos."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np

from reprocs_video.events import Event
from reprocs_video.frame import Bytes
from reprocs_video.report.player import Player

_ENCODING_COST = 2e6  # in decoded pixels; it also bounds the size of the page
_PEAK_SHARE = 0.6  # of the budget; the rest is kept for keyframes


class Thumbnail(NamedTuple):
    pixels: Bytes
    is_peak: bool


def thumbnails(
    events: list[Event],
    players: Mapping[str, Player],
    plate: Bytes | None,
    size: tuple[int, int],
    budget: float,
) -> Iterator[tuple[int, Thumbnail]]:
    """Yield pictures by the event's place in `events`, the largest events first.

    A peak may lie seconds of decoding past a keyframe. When the budget runs low, an event is
    shown at a keyframe inside it, if it has one.
    """
    leader = players.get("foreground") or players.get("overlay")
    if leader is None:
        return
    plate = None if plate is None else np.asarray(cv2.resize(plate, size), np.uint8)
    reserve = 0.0 if np.isinf(budget) else budget * (1 - _PEAK_SHARE)
    for place, event in sorted(enumerate(events), key=lambda pair: -pair[1].peak_area):
        is_peak = budget > reserve
        time = event.peak_time if is_peak else _keyframe_within(event, leader)
        if time is None or budget <= 0:
            continue
        budget -= 2 * leader.cost(time, time) + leader.frame_cost + _ENCODING_COST
        pixels = _draw(time, players, plate, size)
        if pixels is not None:
            yield place, Thumbnail(pixels, is_peak)


def _keyframe_within(event: Event, player: Player) -> float | None:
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
    scene = plate
    if background := players.get("background"):  # it has that hour's light, unlike the plate
        scene = background.picture(background.keyframe_before(time), size)
    if objects is None or mask is None or scene is None:
        return objects
    return (objects + scene * (1 - mask[..., None] / 255)).clip(0, 255).astype(np.uint8)
