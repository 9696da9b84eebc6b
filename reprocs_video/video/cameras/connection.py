"""Open one connection to a network camera, or say why that failed."""

import errno

import av
from av.container import InputContainer

from reprocs_video.video.cameras import rtsp
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import SourceLost
from reprocs_video.video.cameras.relay import Relays, cannot_connect
from reprocs_video.video.coded.byte_sources import ByteSource

STALL_SECONDS = 5.0
QUICK_START = {"fpsprobesize": "0", "analyzeduration": "500000"}
_OPENING_SECONDS = 15.0  # joining a stream means waiting for its next keyframe
_NETWORK = {
    "protocol_whitelist": "http,rtsp,tcp,rtp,udp,crypto",  # no TLS, which is the relays' job
    "http_proxy": "none",  # or FFmpeg takes one from the environment
    "http_persistent": "0",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and the smears look like motion
    "allowed_media_types": "video",
}


class Connection(ByteSource):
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
