"""Carry the input's sound into a video that we write."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer

from reprocs_video.errors import ReprocsError
from reprocs_video.reading import open_container

_SAMPLE_RATE = 48_000  # for sound that has to be encoded again
_SEEK_LEAD = 2.0  # seconds; containers seek roughly
_JUMP_BACK = 0.5  # seconds; a larger step back means that the recorder's clock restarted


@dataclass(frozen=True)
class Sound:
    """Where to find the sound, and whom to tell if it can't be kept."""

    path: Path
    origin: float
    """The container's timestamp at the source's time 0."""
    warn: Callable[[str], None]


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
            self._packets = self._connect(source, start)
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
            if _start_of(packet) + float((packet.duration or 0) * packet.time_base) > time + 1e-3:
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
        packets = _retimed(source.demux(stream), zero)
        if stream.codec_context.name == "aac":
            return _copied(packets, self._output.add_stream_from_template(stream))
        layout = "mono" if stream.channels == 1 else "stereo"
        return _encoded(packets, self._output.add_stream("aac", _SAMPLE_RATE, layout=layout))


def _start_of(packet: av.Packet) -> float:
    return float((packet.pts or 0) * packet.time_base)


def _retimed(packets: Iterator[av.Packet], zero: float) -> Iterator[av.Packet]:
    """Count time from the container's timestamp `zero`, always forwards."""
    shift, last, expected = None, None, 0
    for packet in packets:
        if not packet.size:
            continue
        if shift is None:
            shift = -round(zero / packet.time_base)
        pts = expected if packet.pts is None else packet.pts + shift
        if last is not None and (expected - pts) * packet.time_base > _JUMP_BACK:
            shift, pts = shift + expected - pts, expected
        packet.pts = packet.dts = last = pts if last is None else max(pts, last + 1)
        expected = last + (packet.duration or 1)
        if last >= 0:
            yield packet


def _copied(packets: Iterator[av.Packet], target: AudioStream) -> Iterator[av.Packet]:
    for packet in packets:
        if not packet.is_corrupt:
            packet.stream = target
            yield packet


def _encoded(packets: Iterator[av.Packet], target: AudioStream) -> Iterator[av.Packet]:
    graph = None
    for packet in packets:
        for samples in packet.decode():
            assert isinstance(samples, av.AudioFrame)
            graph = graph or _resampler(samples, target)
            graph.push(samples)
            yield from _drain(graph, target)
    if graph:
        graph.push(None)
        yield from _drain(graph, target)
        yield from target.encode(None)


def _resampler(first: av.AudioFrame, target: AudioStream) -> av.filter.Graph:
    """Converts for the encoder, and fills gaps with silence so that sound keeps to the picture."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=first.sample_rate,
            format=first.format.name,
            layout=first.layout.name,
            time_base=first.time_base or Fraction(1, first.sample_rate),
        ),
        graph.add("aresample", f"{_SAMPLE_RATE}:async=1:first_pts=0"),
        graph.add("aformat", f"sample_fmts=fltp:channel_layouts={target.layout.name}"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _drain(graph: av.filter.Graph, target: AudioStream) -> Iterator[av.Packet]:
    while True:
        try:
            samples = graph.pull()
        except (av.BlockingIOError, av.EOFError):
            return
        assert isinstance(samples, av.AudioFrame)
        yield from target.encode(samples)
