"""A video track's packets, and the keyframes among them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import av

from reprocs_video.video.info import TIME_DIGITS


@dataclass(eq=False, slots=True)
class Packet:
    """One compressed picture."""

    raw: av.Packet
    number: int
    """Also stored as `raw.pts`, so that the decoded picture leads back to its packet."""
    pts: float | None
    """When it is shown, in seconds on the container's clock."""
    dts: float | None
    """When it is decoded, which never goes back in an undamaged file."""
    position: int | None
    """The byte from which reading comes to this packet."""
    is_key: bool
    follows_junk: bool
    """Whether the demuxer skipped bytes that it could not read, just before this."""
    is_counted: bool
    """Whether `pts` only counts packets, as in AVI, whatever order they are shown in."""
    is_unwanted: bool = False
    """Whether nobody will look at its picture, which is then decoded only if others need it."""


class Keyframe(NamedTuple):
    """A packet from which decoding can start, and its time in seconds from the first frame."""

    time: float
    number: int
    pts: float | None
    position: int | None

    @classmethod
    def at(cls, time: float, packet: Packet) -> "Keyframe":
        return cls(time, packet.number, packet.pts, packet.position)

    @property
    def offset(self) -> float:
        """What to add to a nearby packet's `pts` to get its time."""
        return self.time - (self.pts or 0.0)


def estimate_times(
    packets: Iterable[Packet], start: Keyframe, frame_duration: float
) -> Iterator[tuple[float, Packet]]:
    """Estimate, without decoding, the times of the packets from `start` on."""
    offset, latest_time, last_dts = start.offset, start.time - frame_duration, -math.inf
    for packet in packets:
        if packet.pts is None or packet.dts == last_dts:
            time = latest_time + frame_duration
        else:
            if packet.dts is not None and packet.dts < last_dts:  # the clock was set back
                offset = latest_time + frame_duration - packet.pts
            time = packet.pts + offset
        latest_time = max(latest_time, time)
        last_dts = last_dts if packet.dts is None else packet.dts
        yield round(time, TIME_DIGITS), packet
