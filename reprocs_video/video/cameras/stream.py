"""Compressed video that arrives as it is made: over the network, or through a pipe."""

import errno
import os
import time
from collections.abc import Iterator
from threading import Event

import av
from av.container import InputContainer

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import Capture, SourceLost
from reprocs_video.video.cameras.decoding import Decoding
from reprocs_video.video.cameras.packets import Pacer, Receiver, Undecodable
from reprocs_video.video.coded.container import video_stream
from reprocs_video.video.convert import Converter

STALL_SECONDS = 5.0
_OPENING_SECONDS = 15.0  # joining a stream means waiting for its next keyframe
_LAUNCH_SECONDS = 3.0  # an allowance for the time before our first line ran
_NO_TIMESTAMPS = 0x80  # FFmpeg's AVFMT_NOTIMESTAMPS
_QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
_NETWORK = {
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp,udp,crypto",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and the smears look like motion
    "allowed_media_types": "video",
}


class _Stream:
    """Decodes one connection after another, into frames of the first one's size."""

    _failure: type[ReprocsError] = ReprocsError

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
        declared = stream.codec_context.framerate or stream.average_rate
        if stamped and declared and declared < 1000:  # more is a clock's rate
            self.frame_rate = float(declared)
        receiver = Receiver(container, stream, pacer if stamped else None)
        decoding = Decoding(stream, stamped)
        receiver.start()
        try:
            for picture, stamp, arrived, skipped in decoding.pictures(receiver.backlog, stop):
                receiver.note_picture()
                self._convert = self._convert or Converter(picture, decoding.aspect_ratio)
                yield Capture(self._convert(picture, 0.0), stamp, arrived, skipped)
        finally:
            receiver.stop.set()
        if isinstance(receiver.error, Undecodable):
            raise self._failure(f"{self.name}: no picture can be decoded; choose H.264 or MJPEG")
        if receiver.error and not stop.is_set():
            raise receiver.error


class NetworkCamera(_Stream):
    """An RTSP or HTTP stream, or a video file on a web server."""

    _failure = SourceLost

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
        self._launched = time.monotonic() - _LAUNCH_SECONDS

    def captures(self, stop: Event) -> Iterator[Capture]:
        options = _QUICK_START | {"protocol_whitelist": self._target.partition(":")[0]}
        try:
            container = av.open(
                self._target, "r", container_options=options, metadata_errors="replace"
            )
        except av.FFmpegError as error:
            raise self._no_video() from error
        pacer = Pacer(head_start=time.monotonic() - self._launched)
        try:
            yield from self._play(container, pacer, stop)
        except av.FFmpegError as error:
            self.damage = f"it broke off ({error.strerror})"
        if self._convert is None and not stop.is_set():
            raise self._no_video()

    def _no_video(self) -> ReprocsError:
        return ReprocsError(
            f"{self.name}: no video came; send a format that streams, such as ffmpeg's -f mpegts"
        )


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
    if isinstance(error, av.InvalidDataError | av.EOFError) or error.errno == errno.EIO:
        return "it sends no video; the URL must be the stream's, not the camera's web page"
    return f"cannot connect ({error.strerror}); check the URL, and that the camera is on"
