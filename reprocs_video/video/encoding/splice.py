"""One sound track, out of excerpts of one or more files."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Floats
from reprocs_video.video import open_container

_RATE, _LAYOUT, _CHANNELS = 48_000, "stereo", 2
_SEEK_LEAD = 2.0  # seconds; containers seek roughly
_DRIFT = _RATE // 25  # samples by which timestamps may wobble, before they are followed


class Excerpt(NamedTuple):
    """The sound of a file, from `start` up to `end` in the times of what is being written."""

    path: Path
    origin: float
    """The container's timestamp at time 0 of those times."""
    start: float
    end: float


@dataclass(frozen=True)
class Splice:
    """Excerpts in order, with silence between them. Bad sound costs a warning, and is silent."""

    excerpts: Sequence[Excerpt]
    warn: Callable[[str], None]

    @contextmanager
    def track(self, output: OutputContainer, start: float) -> Iterator["_Track"]:
        with closing(self._samples(start)) as samples:
            track = _Track(output, samples)
            yield track
            track.flush()

    def _samples(self, start: float) -> Generator[Floats, None, None]:
        """Chunks of (channels, samples) from `start` on, for ever."""
        done = round(start * _RATE)
        for excerpt in self.excerpts:
            first, last = round(excerpt.start * _RATE), round(excerpt.end * _RATE)
            if last <= done:
                continue
            yield from _silence(first - done)
            done = max(done, first)
            is_running = False
            for position, chunk in self._decoded(excerpt, done / _RATE):
                if is_running and abs(position - done) < _DRIFT:
                    position = done
                yield from _silence(min(position, last) - done)
                done = max(done, min(position, last))
                if (chunk := chunk[:, max(done - position, 0) :][:, : last - done]).size:
                    done, is_running = done + chunk.shape[1], True
                    yield chunk
                if done >= last:
                    break
        while True:
            yield from _silence(_RATE)

    def _decoded(self, excerpt: Excerpt, start: float) -> Iterator[tuple[int, Floats]]:
        """Each chunk with the number of its first sample."""
        # A resampler's own threads would live on until the garbage is next collected.
        resampler, position = av.AudioResampler("fltp", _LAYOUT, _RATE, threads=1), 0
        try:
            with open_container(excerpt.path) as source:
                seconds = excerpt.origin + start - _SEEK_LEAD
                if seconds * av.time_base > (source.start_time or 0):
                    source.seek(round(seconds * av.time_base))
                for decoded in _readable(source):
                    for frame in resampler.resample(decoded):
                        if frame.time is not None:
                            position = round((frame.time - excerpt.origin) * _RATE)
                        yield position, np.asarray(frame.to_ndarray(), np.float32)
                        position += frame.samples
        except (av.FFmpegError, ReprocsError, ValueError, IndexError):
            self.warn(f"{excerpt.path}: some of its sound cannot be read, and is left silent")


class _Track:
    def __init__(self, output: OutputContainer, samples: Iterator[Floats]) -> None:
        self._output, self._samples = output, samples
        self._stream = output.add_stream("aac", _RATE, {"aac_coder": "fast"}, layout=_LAYOUT)
        self._stream.codec_context.thread_count = 1  # it has a resampler too
        self._waiting, self._written = next(samples), 0

    def copy_until(self, time: float) -> None:
        while (wanted := round(time * _RATE) - self._written) > 0:
            chunk, rest = self._waiting[:, :wanted], self._waiting[:, wanted:]
            self._waiting = rest if rest.size else next(self._samples)
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(chunk), "fltp", _LAYOUT)
            frame.sample_rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), self._written
            self._written += frame.samples
            self._output.mux(self._stream.encode(frame))

    def flush(self) -> None:
        self._output.mux(self._stream.encode(None))


def _readable(source: InputContainer) -> Iterator[av.AudioFrame]:
    """A damaged packet is a moment of silence."""
    stream = source.streams.audio[0]
    for packet in source.demux(stream):
        with suppress(av.InvalidDataError):
            yield from stream.decode(packet)


def _silence(samples: int) -> Iterator[Floats]:
    for done in range(0, samples, _RATE):
        yield np.zeros((_CHANNELS, min(samples - done, _RATE)), np.float32)
