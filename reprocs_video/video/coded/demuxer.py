"""Read a container's header and its video packets, and seek among them."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, count, dropwhile, islice
from typing import NamedTuple, cast

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from av.video.stream import VideoStream

from reprocs_video.errors import ReprocsError
from reprocs_video.video.coded.container import ByteSource
from reprocs_video.video.info import MAX_SECONDS, TIME_DIGITS, check_size

_MAX_FAILED_READS = 100  # in a row; a demuxer that cannot get past damage fails for ever
_MAX_GOP = 1000  # packets from one keyframe to the next
_PADDING_BYTES = 256  # more than any cluster or tag header between two packets
_PROGRAM_STREAM_LEAD = 4  # packets; its chunks cut across pictures, so we enter it this early
_CLOCK_TAGS = ("com.apple.quicktime.creationdate", "creation_time")
_FIRST_REAL_YEAR = 1990  # a recorder whose clock was never set writes 1904 or 1970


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


class Demuxer:
    """An open container, read for one video track."""

    def __init__(self, source: ByteSource) -> None:
        self.source = source
        self._open()

    def _open(self) -> None:
        container = self.source.open()
        try:
            stream = _video_stream(container, self.source.name)
            check_size(self.source.name, stream.codec_context.width, stream.codec_context.height)
        except BaseException:
            container.close()
            raise
        self.container, self._track = container, stream.index
        self.format = container.format.name.split(",")[0]
        is_bare = container.format.flags & cast(int, Flags.no_timestamps.value)
        self.has_timestamps = not is_bare and not self.format.endswith("_pipe")
        self.is_bytestream = not self.has_timestamps or self.format in ("mpegts", "mpeg")
        """Whether reading can start at any byte. Such files can be joined, so times can recur."""
        self.time_base = float(stream.time_base or 0)
        self.bytes_reached = 0
        self.failure: av.FFmpegError | None = None
        self._track_ends: dict[int, int] = {}  # each in its own time base
        self._numbers = count()
        lead = _PROGRAM_STREAM_LEAD if self.format == "mpeg" else 1
        self._positions: deque[int] = deque(maxlen=lead)

    def close(self) -> None:
        self.container.close()

    @property
    def stream(self) -> VideoStream:
        """Not stored, so that closing frees its decoder's threads."""
        return cast(VideoStream, self.container.streams[self._track])

    def declared_duration(self) -> float | None:
        """The video's length by its header, without any sound that outlasts it."""
        stream = self.stream
        if (duration := (stream.duration or 0) * (stream.time_base or 0)) > 0:
            return float(duration)
        with suppress(KeyError, ValueError):
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            start = float((stream.start_time or 0) * (stream.time_base or 0))
            if 0 < (tagged := hours * 3600 + minutes * 60 + seconds - start) < MAX_SECONDS:
                return tagged
        return max(0, self.container.duration or 0) / av.time_base or None

    def start_clock(self) -> datetime | None:
        """When the recording began, if a tag says so."""
        metadata = self.stream.metadata | self.container.metadata
        tags = {key.lower(): value for key, value in metadata.items()}
        for tag in _CLOCK_TAGS:
            with suppress(KeyError, ValueError):
                clock = datetime.fromisoformat(tags[tag])
                if _FIRST_REAL_YEAR <= clock.year < datetime.max.year:
                    return clock
        return None

    def time_reached(self) -> float:
        """The container's time at which the last packet read, of any track, ends."""
        streams = self.container.streams
        ends = (end * (streams[track].time_base or 0) for track, end in self._track_ends.items())
        return float(max(ends, default=0))

    def packets(self) -> Iterator[Packet]:
        """Yield the video's packets from the present place on."""
        follows_junk, skips_silently = False, self.format in ("matroska", "flv")
        for raw in self._packets_of_all_tracks():
            if raw.pos is not None:
                follows_junk |= skips_silently and 0 < self.bytes_reached < raw.pos - _PADDING_BYTES
                self.bytes_reached = max(self.bytes_reached, raw.pos) + raw.size
            if raw.pts is not None:
                self._track_ends[raw.stream_index] = raw.pts + (raw.duration or 0)
            if raw.stream_index == self._track:
                yield self._numbered(raw, follows_junk)
                follows_junk = False

    def packets_from(self, keyframe: Keyframe) -> Iterator[Packet]:
        """Go to `keyframe` by the index, by its byte or, failing both, by reading anew."""
        if self.is_bytestream:
            has_moved = keyframe.position is not None and self._seek_byte(keyframe.position)
        else:
            has_moved = keyframe.pts is not None and self._seek_time(keyframe.pts)
        if has_moved:
            packets = self.packets()
            for packet in islice(packets, 2 * _MAX_GOP):
                if _is_at(packet, keyframe):
                    return chain([packet], packets)
        spent = self.container
        self._open()
        spent.close()
        return dropwhile(lambda packet: not _is_at(packet, keyframe), self.packets())

    def packets_near(self, pts: float) -> Iterator[Packet]:
        """Some packets from the keyframe at which seeking to `pts` lands, if it can seek."""
        packets = islice(self.packets(), _MAX_GOP if self._seek_time(pts) else 0)
        return dropwhile(lambda packet: not packet.is_key, packets)

    def keyframe_near(self, time: float, known: Keyframe) -> Keyframe | None:
        """The keyframe at which seeking to `time` lands. It is timed by the `known` one's clock."""
        packet = next(self.packets_near(time - known.offset), None)
        if packet is None or packet.pts is None:
            return None
        return Keyframe.at(packet.pts + known.offset, packet)

    def keyframe_before(self, time: float, known: Keyframe, frame_duration: float) -> Keyframe:
        """Find the last keyframe at or before `time`, given a `known` earlier one."""
        if time <= known.time:
            return known
        if known.pts is not None and not self.is_bytestream:
            found = self.keyframe_near(time, known)
            if found and known.time <= found.time <= time:
                return found
        latest = known
        for packet_time, packet in estimate_times(self.packets_from(known), known, frame_duration):
            if packet_time > time:
                break
            if packet.is_key:
                latest = Keyframe.at(packet_time, packet)
        return latest

    def _seek_time(self, pts: float) -> bool:
        self._forget_place()
        with suppress(av.FFmpegError, OverflowError, ZeroDivisionError):
            self.container.seek(round(pts / self.time_base), stream=self.stream)
            return True
        return False

    def _seek_byte(self, position: int) -> bool:
        self._forget_place()
        with suppress(av.FFmpegError):
            self.container.seek(position, unsupported_byte_offset=True)
            return True
        return False

    def _forget_place(self) -> None:
        self.bytes_reached = 0
        self._positions.clear()

    def _packets_of_all_tracks(self) -> Iterator[av.Packet]:
        failures = 0
        while failures < _MAX_FAILED_READS:
            try:
                for raw in self.container.demux():
                    if self.source.interrupted:
                        return
                    if raw.size:
                        failures = 0
                        yield raw
                return
            except av.FFmpegError as error:
                self.failure = error.with_traceback(None)
                if not self.source.reads_past_errors:
                    return
                failures += 1
            except IndexError:  # PyAV's, on a track that appeared after the header
                failures += 1

    def _numbered(self, raw: av.Packet, follows_junk: bool) -> Packet:
        pts, dts, is_counted = None, None, self.format == "avi"
        if self.has_timestamps:
            dts = None if raw.dts is None else raw.dts * self.time_base
            pts = dts if is_counted or raw.pts is None else raw.pts * self.time_base
        raw.pts = number = next(self._numbers)
        if raw.pos is not None:
            self._positions.append(raw.pos)
        position = min(self._positions, default=None)
        return Packet(raw, number, pts, dts, position, raw.is_keyframe, follows_junk, is_counted)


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


def _video_stream(container: InputContainer, name: str) -> VideoStream:
    """The first video track that is not cover art or thumbnails."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        raise ReprocsError(f"{name}: has no video track; check that it is the right file")
    for stream in streams:
        if stream.codec_context is not None:
            return stream
    raise ReprocsError(f"{name}: no decoder for its video; export it as H.264 from the recorder")


def _is_at(packet: Packet, keyframe: Keyframe) -> bool:
    if keyframe.pts is None:
        return packet.position == keyframe.position
    return packet.pts == keyframe.pts and (packet.position or 0) >= (keyframe.position or 0)
