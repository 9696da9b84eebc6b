"""One video file that can be played while it grows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
from av.container import OutputContainer
from av.video.stream import VideoStream

from reprocs_video.errors import ReprocsError
from reprocs_video.files import writing_to
from reprocs_video.video.encoding.codecs import MAX_STEP_TICKS, Encoding
from reprocs_video.video.encoding.sound import Sound, SoundTrack

_BT709 = 1  # FFmpeg's number for these primaries and this transfer curve
_MAX_DENOMINATOR = 100_000  # of the frame rate


class VideoFile:
    """Encodes pictures at their own times. The first is shown at 0 and sets the size."""

    def __init__(
        self,
        path: Path,
        encoding: Encoding,
        frame_rate: float,
        sound: Sound | None = None,
        url: str | None = None,
    ) -> None:
        """With a `url`, FFmpeg writes there, and `path` is only the name in messages."""
        self._path, self._url = path, url or f"file:{path.absolute()}"
        self._encoding = encoding
        rate = Fraction(frame_rate).limit_denominator(_MAX_DENOMINATOR)
        self._rate = rate or Fraction(1, _MAX_DENOMINATOR)
        self._tick = Fraction(1, encoding.ticks_per_second)
        self._frame_ticks = max(1, round(1 / (self._rate * self._tick)))
        self._sound = sound
        self._sound_track: SoundTrack | None = None
        self._stream: VideoStream | None = None
        self._closing = ExitStack()
        self._start = 0.0
        self._last_tick = -1
        self._last_picture: av.VideoFrame | None = None
        self._has_step_limit = encoding.container != "matroska"

    def write(self, picture: av.VideoFrame, time: float) -> None:
        with self._reporting():
            stream = self._stream or self._open(picture, time)
            tick = round((time - self._start) / self._tick)
            # A gap that is longer than the format allows shows the last picture again.
            while self._last_picture and tick - self._last_tick > MAX_STEP_TICKS:
                self._show(stream, self._last_picture, self._last_tick + MAX_STEP_TICKS)
            self._show(stream, picture, max(tick, self._last_tick + 1))

    def close(self) -> None:
        with self._reporting(), self._closing:
            stream, track, self._stream, self._sound_track = (
                self._stream,
                self._sound_track,
                None,
                None,
            )
            if stream:
                self._encode(stream, None)
            if track:
                track.write_until(float((self._last_tick + self._frame_ticks) * self._tick))

    def _show(self, stream: VideoStream, picture: av.VideoFrame, tick: int) -> None:
        picture.pts, picture.time_base = tick, self._tick
        self._last_tick, self._last_picture = tick, picture if self._has_step_limit else None
        self._encode(stream, picture)
        if self._sound_track:
            self._sound_track.write_until(float(tick * self._tick))

    def _open(self, first: av.VideoFrame, time: float) -> VideoStream:
        encoding = self._encoding
        options = dict(encoding.container_options)
        container = av.open(self._url, "w", encoding.container, container_options=options)
        self._closing.enter_context(container)
        stream = container.add_stream(encoding.codec, self._rate, dict(encoding.codec_options))
        assert isinstance(stream, VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = first.width, first.height, first.format.name
        codec.time_base = stream.time_base = self._tick
        codec.thread_type, codec.thread_count = "FRAME", encoding.threads
        codec.colorspace, codec.color_range = first.colorspace, first.color_range
        if first.format.name != "gray":
            codec.color_primaries = codec.color_trc = _BT709
        if self._sound:
            self._sound_track = SoundTrack(self._sound, container, time)
            self._closing.callback(self._sound_track.close)
        container.start_encoding()  # makes the file now, since its folder may be renamed later
        self._stream, self._start = stream, time
        return stream

    def _encode(self, stream: VideoStream, picture: av.VideoFrame | None) -> None:
        for packet in stream.encode(picture):
            packet.duration = self._frame_ticks  # or players drop the last frame
            cast(OutputContainer, stream.container).mux(packet)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            with writing_to(self._path):
                yield
        except av.FFmpegError as error:
            raise ReprocsError(
                f"{self._path}: cannot be encoded ({error.strerror}); leave it out of --outputs"
            ) from error
