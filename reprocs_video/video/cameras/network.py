"""Connect to a network camera, or say why that failed."""

import errno
from collections.abc import Iterator
from threading import Event

import av
from av.container import InputContainer
from av.stream import Discard

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras import rtsp
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import Capture, SourceLost
from reprocs_video.video.cameras.receiver import Pacer
from reprocs_video.video.cameras.relay import Relays, cannot_connect
from reprocs_video.video.cameras.stream import QUICK_START, LiveStream
from reprocs_video.video.coded.container import ByteSource
from reprocs_video.video.coded.demuxer import Demuxer

STALL_SECONDS = 5.0
_OPENING_SECONDS = 15.0  # joining a stream means waiting for its next keyframe
_NETWORK = {
    "protocol_whitelist": "http,rtsp,tcp,rtp,udp,crypto",  # no TLS, which is the relays' job
    "http_proxy": "none",  # or FFmpeg takes one from the environment
    "http_persistent": "0",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and the smears look like motion
    "allowed_media_types": "video",
}


class _Connection(ByteSource):
    seekable = reads_past_errors = False

    def __init__(self, address: Address, relays: Relays) -> None:
        self.name, self._url, self._relays = address.name, address.url, relays

    def open(self) -> InputContainer:
        try:
            container = self._open_directly() or self._open_relayed()
        except av.FFmpegError as error:
            # FFmpeg's own error repeats the URL, with its password.
            raise SourceLost(f"{self.name}: {self._relays.failure or _explain(error)}") from None
        if not container.streams.video:
            container.close()
            cause = self._relays.failure or "it sends no video; check the path of the URL"
            raise SourceLost(f"{self.name}: {cause}")
        return container

    def is_recording(self, container: InputContainer) -> bool:
        """Whether what `open` returned has an end."""
        match container.format.name:
            case "rtsp":
                return self._relays.has_rtsp_recording
            case "hls":
                return bool(container.duration)
            case "mpjpeg":  # some cameras declare a huge length
                return False
        return bool(container.size)

    def _open_directly(self) -> InputContainer | None:
        """Open plain RTSP without a relay, which would rule out UDP. None if it needs one."""
        if not self._url.startswith("rtsp:"):
            return None
        try:
            container = _open_url(self._url)
        except av.HTTPUnauthorizedError:
            if rtsp.ask_for_challenges(self._url, STALL_SECONDS).other_methods:
                return None
            raise
        if container.duration:  # FFmpeg makes one up for a range by the clock, even an open one
            container.close()
            return None
        return container

    def _open_relayed(self) -> InputContainer:
        return _open_url(self._relays.local_url(self._url), rtsp_transport="tcp")


class NetworkCamera(LiveStream):
    """An RTSP or HTTP stream, or a video file on a web server."""

    _failure = SourceLost

    def __init__(self, address: Address, trusted: str | None, max_rate: float | None) -> None:
        """`trusted` is the fingerprint of the camera's own certificate."""
        super().__init__(address.name, address.identity, max_rate)
        self._address, self._trusted = address, trusted
        self._live_format: str | None = None  # None until a live stream has come

    def captures(self, stop: Event) -> Iterator[Capture]:
        with Relays(self._address.url, self._trusted) as relays:
            demuxer = self._connect(_Connection(self._address, relays))
            # Pace what arrives in bursts. Pacing a live camera would only add delay.
            pacer = Pacer(0) if not self._live_format or demuxer.format == "hls" else None
            cause = None
            try:
                yield from self._play(demuxer, pacer, stop)
            except av.FFmpegError as error:
                stalled = isinstance(error, av.ExitError)
                cause = "it has stalled" if stalled else "the connection broke"
            cause = relays.failure or cause
        if not self._live_format:
            self.damage = cause and f"the download is not whole ({cause})"
        elif not stop.is_set():
            raise SourceLost(f"{self.name}: {cause or 'the stream has stopped'}")

    def _connect(self, connection: _Connection) -> Demuxer:
        """Once a source has been live, any answer but a live stream counts as an outage."""
        try:
            demuxer = Demuxer(connection)
        except ReprocsError as error:
            raise SourceLost(str(error)) from None
        is_recording = connection.is_recording(demuxer.container)
        # A "no signal" picture that is sent without a length differs only in its format.
        is_picture = demuxer.format.endswith("_pipe") and demuxer.format != self._live_format
        if self._live_format and (is_recording or is_picture):
            demuxer.close()
            raise SourceLost(f"{self.name}: the stream has stopped")
        if not is_recording:
            self._live_format = demuxer.format
        for stream in demuxer.container.streams:
            if stream.index != demuxer.stream.index:  # or HLS downloads every variant
                stream.discard = Discard.all
        return demuxer


def _open_url(url: str, **options: str) -> InputContainer:
    return av.open(
        url,
        "r",
        container_options=QUICK_START | _NETWORK | options,
        timeout=(_OPENING_SECONDS, STALL_SECONDS),
        metadata_errors="replace",
    )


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
