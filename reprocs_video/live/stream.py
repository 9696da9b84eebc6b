"""Compressed video that arrives as it is made: over the network, or through a pipe."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from threading import Event

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from reprocs_video.errors import ReprocsError
from reprocs_video.live.address import Address
from reprocs_video.live.capture import STALE_SECONDS, Capture, SourceLost
from reprocs_video.live.packets import LEAP_SECONDS, Backlog, Pacer, Receiver
from reprocs_video.reading.container import video_stream
from reprocs_video.reading.convert import Converter
from reprocs_video.reading.info import MAX_PIXELS

STALL_SECONDS = 5.0
_OPENING_SECONDS = 15.0  # joining a stream means waiting for its next keyframe
_HEAD_START_SECONDS = 5.0
_NO_TIMESTAMPS = 0x80  # FFmpeg's AVFMT_NOTIMESTAMPS
_QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
_NETWORK = {
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp,udp,crypto",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and the smears look like motion
    "allowed_media_types": "video",
}


class _Stream:
    """Decodes one connection after another, into frames of the first one's size."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.damage: str | None = None
        self.frame_rate: float | None = None
        self._convert: Converter | None = None

    def _play(
        self, container: InputContainer, pacer: Pacer | None, stop: Event
    ) -> Iterator[Capture]:
        """Raise whatever broke the connection, once all that came before it is decoded."""
        stream = video_stream(container, self.name)
        stamped = _has_timestamps(container)
        if stamped and stream.guessed_rate and stream.guessed_rate < 1000:  # not a clock's rate
            self.frame_rate = float(stream.guessed_rate)
        receiver = Receiver(container, stream, pacer if stamped else None)
        decoding = _Decoding(stream, stamped)
        receiver.start()
        try:
            for picture, stamp, arrived, skipped in decoding.pictures(receiver.backlog, stop):
                self._convert = self._convert or Converter(picture, decoding.aspect_ratio)
                yield Capture(self._convert(picture, 0.0), stamp, arrived, skipped)
        finally:
            receiver.stop.set()
        if receiver.error and not stop.is_set():
            raise receiver.error


class NetworkCamera(_Stream):
    """An RTSP or HTTP stream, or a video file on a web server."""

    def __init__(self, address: Address) -> None:
        super().__init__(address.name)
        self._address = address

    def captures(self, stop: Event) -> Iterator[Capture]:
        container = self._connect()
        is_file = _is_file(container)
        # What comes in bursts is paced. A camera is not, so that it is never behind.
        pacer = Pacer(0) if is_file or container.format.name == "hls" else None
        try:
            yield from self._play(container, pacer, stop)
        except av.FFmpegError as error:
            if not is_file:
                stalled = isinstance(error, av.ExitError)
                cause = "it has stalled" if stalled else "the connection broke"
                raise SourceLost(f"{self.name}: {cause}") from None
            self.damage = f"the download broke off ({error.strerror})"
        if not is_file and not stop.is_set():
            raise SourceLost(f"{self.name}: the stream has stopped")

    def _connect(self) -> InputContainer:
        try:
            container = av.open(
                self._address.url,
                "r",
                container_options=_QUICK_START | _NETWORK,
                timeout=(_OPENING_SECONDS, STALL_SECONDS),
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            # FFmpeg's own error repeats the URL, with its password.
            raise SourceLost(f"{self.name}: {_explain(error)}") from None
        if not container.streams.video:
            container.close()
            raise SourceLost(f"{self.name}: it sends no video; check the path of the URL")
        return container


class Pipe(_Stream):
    """A pipe, whose writer may be a camera or may pour out a recording."""

    def __init__(self, name: str, path: str | None = None) -> None:
        """Without a path it is standard input."""
        super().__init__(name)
        if path is None and os.isatty(0):
            raise ReprocsError(f"{name}: it is a terminal; pipe a video in, or name a source")
        self._target = "pipe:0" if path is None else f"file:{path}"

    def captures(self, stop: Event) -> Iterator[Capture]:
        options = _QUICK_START | {"protocol_whitelist": self._target.partition(":")[0]}
        try:
            container = av.open(
                self._target, "r", container_options=options, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise ReprocsError(
                f"{self.name}: no video came; send a format that streams, as ffmpeg's -f mpegts"
            ) from error
        try:
            yield from self._play(container, Pacer(_HEAD_START_SECONDS), stop)
        except av.FFmpegError as error:
            self.damage = f"it broke off ({error.strerror})"


class _Decoding:
    """One connection's decoder. It outlives the container, which the receiver closes."""

    def __init__(self, stream: VideoStream, stamped: bool) -> None:
        self.aspect_ratio = stream.sample_aspect_ratio
        self._tick = float(stream.time_base or 0) if stamped else 0.0
        self._codec = stream.codec_context
        self._codec.thread_type = "SLICE"  # each frame thread would add a frame of delay
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        self._last_stamp: float | None = None

    def pictures(
        self, backlog: Backlog, stop: Event
    ) -> Iterator[tuple[av.VideoFrame, float | None, float, int]]:
        """Yield the fresh ones, each with its stamp, its arrival and the frames lost before it."""
        lost = 0
        for (packet, arrived), skipped in backlog.drain(stop):
            lost += skipped
            if skipped:
                self._codec.flush_buffers()
            for picture in self._decode(packet):
                if picture is None or (backlog and time.monotonic() - arrived > STALE_SECONDS):
                    lost += 1
                else:
                    yield picture, self._stamp(picture), arrived, lost
                    lost = 0
        for picture in filter(None, self._decode(None)):
            yield picture, self._stamp(picture), time.monotonic(), 0

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame | None]:
        """None stands for a damaged picture, whose smears would look like motion."""
        with suppress(av.FFmpegError):
            return [None if each.is_corrupt else each for each in self._codec.decode(packet)]
        return [None]

    def _stamp(self, picture: av.VideoFrame) -> float | None:
        """None also where the sender's clock has just jumped."""
        if not self._tick or picture.pts is None:
            return None
        before, self._last_stamp = self._last_stamp, picture.pts * self._tick
        is_steady = before is None or 0 < self._last_stamp - before < LEAP_SECONDS
        return self._last_stamp if is_steady else None


def _has_timestamps(container: InputContainer) -> bool:
    """FFmpeg makes up 25 a second for MJPEG and for bare codecs, whatever their pace."""
    layout = container.format
    return not (layout.flags & _NO_TIMESTAMPS or layout.name.endswith("pipe"))


def _is_file(container: InputContainer) -> bool:
    if container.format.name == "mpjpeg":  # some cameras declare a huge length
        return False
    return bool(container.duration if container.format.name in ("hls", "rtsp") else container.size)


def _explain(error: av.FFmpegError) -> str:
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "the login was refused; check USER:PASSWORD@ in the URL"
    if isinstance(error, av.HTTPClientError):
        return f"no stream there ({error.strerror}); check the path of the URL"
    if isinstance(error, av.ExitError):
        return f"no answer in {_OPENING_SECONDS:g} s; check the address, and that the camera is on"
    if isinstance(error, av.InvalidDataError):
        return "it sends no video; give the URL of the stream, not of the camera's web page"
    return f"cannot connect ({error.strerror}); check the URL, and that the camera is on"
