"""Carry the sound of one or more input files into a video that we write, as AAC."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Discard

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Floats
from reprocs_video.video.coded.container import open_container
from reprocs_video.video.encoding.codecs import MAX_STEP_TICKS

_AAC_RATES = (8000, 11_025, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
# These are all in seconds.
_MIN_STEP = 1e-3  # between packets
_SEEK_LEAD = 2.0  # containers seek roughly
_DECODER_LEAD = 0.2  # a decoder needs the packets before the first that is heard
_CLOCK_RESTART = 0.5  # a larger step back means that the recorder's clock restarted
_JITTER = 0.04  # a smaller error in a timestamp is ignored
_MAX_FILLED_GAP = 10.0  # a longer pause within a file is skipped, not encoded as silence


class Excerpt(NamedTuple):
    """The sound of a file from `start` up to `end`, which are times in the written video."""

    path: Path
    origin: float
    """The file's own timestamp at the written video's time 0."""
    start: float
    end: float


@dataclass(frozen=True)
class Sound:
    """Excerpts in order. Unreadable sound is reported to `warn`, and never stops the pictures."""

    excerpts: Sequence[Excerpt]
    warn: Callable[[str], None]


class SoundTrack:
    """Adds `sound` to `output`, from time `start` on. Where there is none, no track is added."""

    def __init__(self, sound: Sound, output: OutputContainer, start: float) -> None:
        self._output = output
        excerpts = [
            Excerpt(part.path, part.origin + start, max(part.start - start, 0), part.end - start)
            for part in sound.excerpts
            if part.end > start
        ]
        self._packets = _fit_for_mp4(_as_aac(excerpts, output, sound.warn))
        self._waiting = next(self._packets, None)

    def write_until(self, time: float) -> None:
        """Write the sound that ends by the video's `time`."""
        while self._waiting is not None and _end_of(self._waiting) <= time + _MIN_STEP:
            self._output.mux(self._waiting)
            self._waiting = next(self._packets, None)

    def close(self) -> None:
        self._waiting = None
        self._packets.close()


def _as_aac(
    excerpts: list[Excerpt], output: OutputContainer, warn: Callable[[str], None]
) -> Iterator[av.Packet]:
    """Add a stream to `output`, and yield its packets. One uncut file's AAC is only copied."""
    packets: Iterator[tuple[Excerpt, av.Packet]]
    packets = ((excerpt, packet) for excerpt in excerpts for packet in _read(excerpt, warn))
    if (first := next(packets, None)) is None:
        return  # the muxer would hold back every picture while it waited for an empty track
    source, packets = cast(AudioStream, first[1].stream), chain([first], packets)
    # AAC from a transport stream has no header, and MP4 needs one.
    can_copy = source.codec_context.name == "aac" and source.codec_context.extradata
    if can_copy and excerpts[0].end == math.inf:
        copy = output.add_stream_from_template(source)
        for excerpt, packet in packets:
            if _start_of(packet) >= excerpt.start and not packet.is_corrupt:
                packet.stream = copy
                yield packet
        return
    is_one_file = len({excerpt.path for excerpt in excerpts}) == 1
    layout = "mono" if is_one_file and source.channels == 1 else "stereo"
    rate = source.rate if is_one_file and source.rate in _AAC_RATES else _AAC_RATES[-1]
    target = output.add_stream("aac", rate, {"aac_coder": "fast"}, layout=layout)
    target.codec_context.thread_count = 1  # its resampler's threads would outlive the file
    for position, samples in _spliced(packets, target, warn):
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", layout)
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), position
        yield from target.encode(frame)
    yield from target.encode(None)


def _read(excerpt: Excerpt, warn: Callable[[str], None]) -> Iterator[av.Packet]:
    """Yield the packets of the file's first audio stream, timed for the written video."""
    try:
        with open_container(excerpt.path) as container:
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise ValueError("unknown audio codec")
            place = round((excerpt.origin + excerpt.start - _SEEK_LEAD) * av.time_base)
            if place > (container.start_time or 0):
                container.seek(place)
            for other in container.streams:
                other.discard = Discard.default if other is stream else Discard.all
            for packet in _retimed(container.demux(stream), excerpt.origin):
                if _start_of(packet) >= excerpt.end:
                    return
                if _end_of(packet) > excerpt.start - _DECODER_LEAD:
                    yield packet
    except (av.FFmpegError, ReprocsError, ValueError, IndexError):
        warn(_unreadable(excerpt))


def _retimed(packets: Iterator[av.Packet], origin: float) -> Iterator[av.Packet]:
    """Count time from the file's timestamp `origin`, through any restart of the clock."""
    shift, expected = None, None
    for packet in packets:
        if not packet.size:
            continue
        if shift is None:
            shift = -round(origin / packet.time_base)
        pts = (expected or 0) if packet.pts is None else packet.pts + shift
        if expected is not None and (expected - pts) * packet.time_base > _CLOCK_RESTART:
            shift, pts = shift + expected - pts, expected
        packet.pts = packet.dts = pts
        expected = pts + (packet.duration or 1)
        yield packet


def _spliced(
    packets: Iterator[tuple[Excerpt, av.Packet]], target: AudioStream, warn: Callable[[str], None]
) -> Iterator[tuple[int, Floats]]:
    """Yield (first sample's number, samples), cut to the excerpts and with silence between."""
    rate, done = target.rate, 0
    for excerpt, group in groupby(packets, itemgetter(0)):
        first, is_running = round(excerpt.start * rate), False
        try:
            for position, samples in _decoded((packet for _, packet in group), target):
                if is_running and abs(position - done) < _JITTER * rate:
                    position = done
                elif position - max(first, done) > _MAX_FILLED_GAP * rate:
                    done = position
                begin = max(position, first, done)
                end = round(min(position + samples.shape[1], excerpt.end * rate))
                if begin < end:
                    for silent in range(done, begin, rate):
                        yield silent, np.zeros((len(samples), min(begin - silent, rate)), "f4")
                    yield begin, samples[:, begin - position : end - position]
                    done, is_running = end, True
        except (av.FFmpegError, ValueError):
            warn(_unreadable(excerpt))


def _decoded(packets: Iterable[av.Packet], target: AudioStream) -> Iterator[tuple[int, Floats]]:
    """Yield (first sample's number, samples) at the rate and in the layout of `target`."""
    # A resampler's own threads would live on until the garbage is next collected.
    resampler, position = av.AudioResampler("fltp", target.layout, target.rate, threads=1), 0
    for packet in packets:
        frames = []
        with suppress(av.FFmpegError):  # a damaged packet becomes a moment of silence
            frames = cast(list[av.AudioFrame], packet.decode())
        for frame in chain.from_iterable(map(resampler.resample, frames)):
            if frame.time is not None:
                position = round(frame.time * target.rate)
            yield position, np.asarray(frame.to_ndarray(), np.float32)
            position += frame.samples


def _fit_for_mp4(packets: Iterator[av.Packet]) -> Generator[av.Packet, None, None]:
    """Drop packets that overlap, and repeat one in each very long gap: the muxer refuses both."""
    last = -math.inf
    for packet in packets:
        if _start_of(packet) <= last + _MIN_STEP:
            continue
        longest = MAX_STEP_TICKS / cast(AudioStream, packet.stream).rate
        while _start_of(packet) - max(last, 0) > longest:
            last = max(last, 0) + longest - 1
            filler = av.Packet(bytes(packet))
            filler.stream, filler.time_base = packet.stream, packet.time_base
            filler.pts = filler.dts = round(last / packet.time_base)
            filler.duration, filler.is_keyframe = packet.duration, True
            yield filler
        last = _start_of(packet)
        yield packet


def _start_of(packet: av.Packet) -> float:
    return float((packet.pts or 0) * packet.time_base)


def _end_of(packet: av.Packet) -> float:
    return _start_of(packet) + float((packet.duration or 0) * packet.time_base)


def _unreadable(excerpt: Excerpt) -> str:
    return f"{excerpt.path.name}: some of its sound cannot be read, and is left silent"
