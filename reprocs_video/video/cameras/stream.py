"""Compressed video that arrives as it is made: over the network, or through a pipe."""

import errno
import time
from collections.abc import Iterator
from threading import Event

import av
from av.container import InputContainer

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import Capture, SourceLost
from reprocs_video.video.cameras.decoding import FreshPictures
from reprocs_video.video.cameras.packets import Pacer, Receiver, Undecodable
from reprocs_video.video.cameras.relay import Relays, cannot_connect
from reprocs_video.video.coded.byte_sources import ByteSource, PipeBytes
from reprocs_video.video.coded.packets import Demuxer
from reprocs_video.video.convert import Converter
from reprocs_video.video.opening import name_of, open_descriptor

STALL_SECONDS = 5.0
_OPENING_SECONDS = 15.0  # joining a stream means waiting for its next keyframe
_LAUNCH_SECONDS = 3.0  # an allowance for the time before our first line ran
_QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
_NETWORK = {
    "protocol_whitelist": "http,rtsp,tcp,rtp,udp,crypto",  # no TLS, which is the relays' job
    "http_proxy": "none",  # or FFmpeg takes one from the environment
    "http_persistent": "0",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and the smears look like motion
    "allowed_media_types": "video",
}


class _Stream:
    """Decodes one connection after another, into frames of the first one's size."""

    _failure: type[ReprocsError] = ReprocsError

    def __init__(self, name: str, identity: str | None) -> None:
        self.name, self.identity = name, identity
        self.damage: str | None = None
        self.frame_rate: float | None = None
        self._converter: Converter | None = None

    def _play(self, demuxer: Demuxer, pacer: Pacer | None, stop: Event) -> Iterator[Capture]:
        """Raise whatever broke the connection, once all that came before it is decoded."""
        # FFmpeg makes up timestamps for MJPEG, Y4M and bare codecs, whatever their pace.
        stamped = demuxer.has_stamps and not demuxer.format.endswith("pipe")
        declared = demuxer.stream.codec_context.framerate or demuxer.stream.average_rate
        if stamped and declared and declared < 1000:  # more is a clock's rate
            self.frame_rate = float(declared)
        receiver = Receiver(demuxer, pacer if stamped else None)
        pictures = FreshPictures(demuxer, stamped, self._converter)
        receiver.start()
        try:
            for capture in pictures.captures(receiver.backlog, stop):
                receiver.note_picture()
                self._converter = pictures.converter
                yield capture
        finally:
            receiver.stop.set()
        if isinstance(receiver.error, Undecodable):
            raise self._failure(f"{self.name}: no picture can be decoded; choose H.264 or MJPEG")
        if receiver.error and not stop.is_set():
            raise receiver.error


class NetworkCamera(_Stream):
    """An RTSP or HTTP stream, or a video file on a web server."""

    _failure = SourceLost

    def __init__(self, address: Address, trusted: str | None) -> None:
        """`trusted` is the fingerprint of the camera's own certificate."""
        super().__init__(address.name, address.name if address.is_distinct else None)
        self._address, self._trusted = address, trusted

    def captures(self, stop: Event) -> Iterator[Capture]:
        with Relays(self._trusted) as relays:
            demuxer = Demuxer(_Connection(self._address, relays))
            is_file = _is_file(demuxer.container)
            # What comes in bursts is paced. A camera is not, so that it is never behind.
            pacer = Pacer(0) if is_file or demuxer.format == "hls" else None
            cause = None
            try:
                yield from self._play(demuxer, pacer, stop)
            except av.FFmpegError as error:
                stalled = isinstance(error, av.ExitError)
                cause = "it has stalled" if stalled else "the connection broke"
            cause = relays.failure or cause
        if is_file:
            self.damage = cause and f"the download is not whole ({cause})"
        elif not stop.is_set():
            raise SourceLost(f"{self.name}: {cause or 'the stream has stopped'}")


class _Connection(ByteSource):
    seekable = reads_past_errors = False

    def __init__(self, address: Address, relays: Relays) -> None:
        self.name, self._url, self._relays = address.name, address.url, relays

    def open(self) -> InputContainer:
        options = _QUICK_START | _NETWORK
        if self._url.startswith("rtsps:"):
            options["rtsp_transport"] = "tcp"  # UDP would go around the encryption
        try:
            container = av.open(
                self._relays.local_url(self._url),
                "r",
                container_options=options,
                timeout=(_OPENING_SECONDS, STALL_SECONDS),
                metadata_errors="replace",
            )
        except av.FFmpegError as error:
            # FFmpeg's own error repeats the URL, with its password.
            raise SourceLost(f"{self.name}: {self._relays.failure or _explain(error)}") from None
        if not container.streams.video:
            container.close()
            cause = self._relays.failure or "it sends no video; check the path of the URL"
            raise SourceLost(f"{self.name}: {cause}")
        return container


class Pipe(_Stream):
    """A pipe, whose writer may be any camera, or may pour out a recording."""

    def __init__(self, path: str) -> None:
        super().__init__(name_of(path), None)
        self._path = path
        self._launched = time.monotonic() - _LAUNCH_SECONDS

    def captures(self, stop: Event) -> Iterator[Capture]:
        demuxer = Demuxer(PipeBytes(self.name, open_descriptor(self._path), **_QUICK_START))
        pacer = Pacer(head_start=time.monotonic() - self._launched)
        try:
            yield from self._play(demuxer, pacer, stop)
        except av.FFmpegError as error:
            self.damage = f"reading failed ({error.strerror})"
        if self._converter is None and not stop.is_set():
            raise ReprocsError(
                f"{self.name}: no video came; send a format that streams, as ffmpeg's -f mpegts"
            )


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
    return cannot_connect(error.strerror)
