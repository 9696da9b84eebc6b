"""Carry the input's sound into a video that we write."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from av.stream import Discard

from reprocs_video.errors import ReprocsError
from reprocs_video.video import open_container
from reprocs_video.video.encoding.codecs import MAX_STEP_TICKS

_AAC_RATES = (8000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
_MIN_STEP = 1e-3  # seconds between packets
_SEEK_LEAD = 2.0  # seconds; containers seek roughly
_JUMP_BACK = 0.5  # seconds; a larger step back means that the recorder's clock restarted


class AudioTrack(Protocol):
    def copy_until(self, time: float) -> None: ...


class Audio(Protocol):
    def track(self, output: OutputContainer, start: float) -> AbstractContextManager[AudioTrack]:
        """Add the sound from time `start` to `output`."""


@dataclass(frozen=True)
class Sound:
    """Where to find the sound, and whom to tell if it can't be kept."""

    path: Path
    origin: float
    """The container's timestamp at the source's time 0."""
    warn: Callable[[str], None]

    def track(self, output: OutputContainer, start: float) -> "SoundTrack":
        return SoundTrack(self, output, start)


class SoundTrack:
    """The first audio stream from the source's time `start`, added to `output` as AAC.

    AAC is copied as it is. Bad sound costs a warning, never the pictures.
    """

    def __init__(self, sound: Sound, output: OutputContainer, start: float) -> None:
        self._sound = sound
        self._output = output
        self._closing = ExitStack()
        self._packets: Iterator[av.Packet] = iter(())
        self._waiting: av.Packet | None = None
        try:
            source = self._closing.enter_context(open_container(sound.path))
            self._packets = _bridged(_rising(self._connect(source, start)))
        except (av.FFmpegError, ReprocsError, ValueError, IndexError):
            sound.warn("the input's sound cannot be read, so the videos are silent")

    def __enter__(self) -> "SoundTrack":
        return self

    def __exit__(self, *_: object) -> None:
        self._packets, self._waiting = iter(()), None
        self._closing.close()

    def copy_until(self, time: float) -> None:
        """Write the sound that ends by the video's `time`."""
        while (packet := self._next() if self._waiting is None else self._waiting) is not None:
            if (
                _start_of(packet) + float((packet.duration or 0) * packet.time_base)
                > time + _MIN_STEP
            ):
                self._waiting = packet
                return
            self._waiting = None
            self._output.mux(packet)

    def _next(self) -> av.Packet | None:
        try:
            return next(self._packets, None)
        except (av.FFmpegError, ValueError):
            self._sound.warn("the input's sound is damaged, so it stops early in the videos")
            return None

    def _connect(self, source: InputContainer, start: float) -> Iterator[av.Packet]:
        stream = source.streams.audio[0]
        if stream.codec_context is None or not stream.rate:
            raise ValueError("unknown audio codec")
        zero = self._sound.origin + start
        if start > _SEEK_LEAD:
            source.seek(round((zero - _SEEK_LEAD) * av.time_base))
        for other in source.streams:
            other.discard = Discard.default if other is stream else Discard.all
        packets = _retimed(source.demux(stream), zero)
        # The muxer would hold back every picture while it waited for an empty track.
        if (first := next(packets, None)) is None:
            return packets
        packets = chain([first], packets)
        # AAC from a transport stream has no header, and MP4 needs one.
        if stream.codec_context.name == "aac" and stream.codec_context.extradata:
            return _copied(packets, self._output.add_stream_from_template(stream))
        layout = "mono" if stream.channels == 1 else "stereo"
        rate = stream.rate if stream.rate in _AAC_RATES else _AAC_RATES[-1]
        target = self._output.add_stream("aac", rate, {"aac_coder": "fast"}, layout=layout)
        target.codec_context.thread_count = 1  # its resampler's threads would outlive the file
        return _encoded(packets, target)


def _start_of(packet: av.Packet) -> float:
    return float((packet.pts or 0) * packet.time_base)


def _retimed(packets: Iterator[av.Packet], zero: float) -> Iterator[av.Packet]:
    """Count time from the container's timestamp `zero`, through any restart of the clock."""
    shift, expected = None, None
    for packet in packets:
        if not packet.size:
            continue
        if shift is None:
            shift = -round(zero / packet.time_base)
        pts = (expected or 0) if packet.pts is None else packet.pts + shift
        if expected is not None and (expected - pts) * packet.time_base > _JUMP_BACK:
            shift, pts = shift + expected - pts, expected
        packet.pts = packet.dts = pts
        expected = pts + (packet.duration or 1)
        if pts >= 0:
            yield packet


def _copied(packets: Iterator[av.Packet], target: AudioStream) -> Iterator[av.Packet]:
    for packet in packets:
        if not packet.is_corrupt:
            packet.stream = target
            yield packet


def _encoded(packets: Iterator[av.Packet], target: AudioStream) -> Iterator[av.Packet]:
    for packet in packets:
        try:
            decoded = packet.decode()
        except av.FFmpegError:
            continue  # a moment of silence
        for samples in decoded:
            assert isinstance(samples, av.AudioFrame)
            yield from target.encode(samples)
    yield from target.encode(None)


def _rising(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Drop what overlaps earlier sound, which the muxer would refuse."""
    last = -math.inf
    for packet in packets:
        if _start_of(packet) > last + _MIN_STEP:
            last = _start_of(packet)
            yield packet


def _bridged(packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    """Put a packet into each gap that is too long for an MP4, whose muxer would abort."""
    last = 0.0
    for packet in packets:
        assert isinstance(packet.stream, AudioStream)
        longest = MAX_STEP_TICKS / packet.stream.rate
        while _start_of(packet) - last > longest:
            last += longest - 1
            filler = av.Packet(bytes(packet))
            filler.stream, filler.time_base = packet.stream, packet.time_base
            filler.pts = filler.dts = round(last / packet.time_base)
            filler.duration, filler.is_keyframe = packet.duration, True
            yield filler
        last = _start_of(packet)
        yield packet
