"""A video track's packets, numbered, with their timestamps in seconds."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, cast

import av
from av.container import InputContainer
from av.format import Flags

from reprocs_video.video.coded.byte_sources import ByteSource
from reprocs_video.video.coded.container import video_stream
from reprocs_video.video.info import check_size

_MAX_FAILED_READS = 100  # in a row; a demuxer that cannot get past damage fails for ever
_PADDING_BYTES = 256  # more than any cluster or tag header between two packets


@dataclass(eq=False, slots=True)
class Coded:
    """One compressed picture. Its `packet.pts` is `number`, by which its frame is recognised."""

    packet: av.Packet
    number: int
    stamp: float | None
    """When it is shown, in the container's seconds."""
    order: float | None
    """When it is decoded, which never goes back in an undamaged file."""
    position: int | None
    """The byte from which reading comes to this packet."""
    size: int
    is_key: bool
    after_junk: bool
    """Whether the demuxer skipped bytes that it could not read, just before this."""
    is_counted: bool
    """Whether `stamp` only counts packets, as in AVI, whatever order they are shown in."""
    is_spare: bool = False
    """Whether nobody will look at its picture, which is then decoded only if others need it."""


class Anchor(NamedTuple):
    """A keyframe, from which decoding can start, and the time that we gave it."""

    time: float
    number: int
    stamp: float | None
    position: int | None

    @classmethod
    def at(cls, time: float, coded: Coded) -> "Anchor":
        return cls(time, coded.number, coded.stamp, coded.position)


class Demuxer:
    """An open container, read for one video track."""

    def __init__(self, source: ByteSource) -> None:
        self.source = source
        self.container: InputContainer = source.open()
        try:
            self.stream = video_stream(self.container, source.name)
            check_size(
                source.name, self.stream.codec_context.width, self.stream.codec_context.height
            )
        except BaseException:
            self.container.close()
            raise
        self.format = self.container.format.name.split(",")[0]
        is_bare = self.container.format.flags & cast(int, Flags.no_timestamps.value)
        self.has_stamps = not is_bare and not self.format.endswith("_pipe")
        self.is_bytestream = not self.has_stamps or self.format in ("mpegts", "mpeg")
        """Whether reading can start at any byte. Such files can be joined, so times can recur."""
        self.tick = float(self.stream.time_base or 0)
        self.bytes_reached = 0
        self.failure: av.FFmpegError | None = None
        self._last_packets: dict[int, tuple[int | None, int | None]] = {}
        self._numbers = count()
        # A program stream's chunks cut across pictures, so a picture is entered a little early.
        self._positions: deque[int] = deque(maxlen=4 if self.format == "mpeg" else 1)

    def packets(self) -> Iterator[Coded]:
        """Yield the video's packets from the present place on."""
        index, junk, skips_junk = self.stream.index, False, self.format in ("matroska", "flv")
        for packet in self._all_packets():
            position, size, track = packet.pos, packet.size, packet.stream_index
            if position is not None:
                junk |= skips_junk and 0 < self.bytes_reached < position - _PADDING_BYTES
                self.bytes_reached = max(self.bytes_reached, position) + size
            self._last_packets[track] = packet.pts, packet.duration
            if track == index:
                yield self._numbered(packet, junk)
                junk = False

    @property
    def time_reached(self) -> float:
        """The container's time at which the last packet of any track ends."""
        streams = self.container.streams
        ends = [
            float((pts + (duration or 0)) * (streams[track].time_base or 0))
            for track, (pts, duration) in self._last_packets.items()
            if pts is not None
        ]
        return max(ends, default=0.0)

    def seek_time(self, stamp: float) -> bool:
        """Go to the keyframe at or before `stamp`, and say whether the container could."""
        self.bytes_reached = 0
        self._positions.clear()
        with suppress(av.FFmpegError, OverflowError, ZeroDivisionError):
            self.container.seek(round(stamp / self.tick), stream=self.stream)
            return True
        return False

    def seek_byte(self, position: int) -> bool:
        self.bytes_reached = 0
        self._positions.clear()
        with suppress(av.FFmpegError):
            self.container.seek(position, unsupported_byte_offset=True)
            return True
        return False

    def close(self) -> None:
        self.container.close()

    def _all_packets(self) -> Iterator[av.Packet]:
        failures = 0
        while failures < _MAX_FAILED_READS:
            try:
                for packet in self.container.demux():
                    if self.source.interrupted:
                        return
                    if packet.size:
                        failures = 0
                        yield packet
                return
            except av.FFmpegError as error:
                self.failure = error.with_traceback(None)
                if not self.source.reads_past_errors:
                    return
                failures += 1
            except IndexError:  # PyAV's, on a track that appeared after the header
                failures += 1

    def _numbered(self, packet: av.Packet, after_junk: bool) -> Coded:
        stamp, order, is_counted = None, None, self.format == "avi"
        if self.has_stamps:
            pts, dts = None if is_counted else packet.pts, packet.dts
            order = None if dts is None else dts * self.tick
            stamp = order if pts is None else pts * self.tick
        packet.pts = number = next(self._numbers)
        if packet.pos is not None:
            self._positions.append(packet.pos)
        position, is_key = min(self._positions, default=None), packet.is_keyframe
        return Coded(
            packet, number, stamp, order, position, packet.size, is_key, after_junk, is_counted
        )
