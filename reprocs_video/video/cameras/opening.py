"""Choose the source that the user named."""

import os
import re

from reprocs_video.errors import ReprocsError, SettingsError
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import Camera
from reprocs_video.video.cameras.network import NetworkCamera
from reprocs_video.video.cameras.playback import Playback
from reprocs_video.video.cameras.stream import Pipe
from reprocs_video.video.cameras.tls import parse_fingerprint
from reprocs_video.video.cameras.webcam import Webcam
from reprocs_video.video.opening import is_pipe, resembles_url

_CAMERA_NUMBER = re.compile(r"(?:/dev/video)?(\d{1,2})")


def open_camera(
    text: str, trusted: str | None = None, loop: bool = False, max_rate: float | None = None
) -> Camera:
    """Take a camera's number or device, a URL, "-", or the name of a file or a named pipe.

    `trusted` is the fingerprint of a network camera's own certificate. `loop` repeats a file.
    """
    is_file = os.path.isfile(text) or os.path.isdir(text)  # noqa: PTH112, PTH113 (they never raise)
    if loop and (not is_file or _CAMERA_NUMBER.fullmatch(text)):
        raise SettingsError("--loop repeats a file; name one that exists as the source")
    if number := _CAMERA_NUMBER.fullmatch(text):
        return Webcam(int(number[1]), max_rate)
    if "://" in text:
        return NetworkCamera(Address.parse(text), trusted and parse_fingerprint(trusted), max_rate)
    if text.startswith("/dev/v4l/") or re.fullmatch(r"/dev/video\d+", os.path.realpath(text)):
        return Webcam(text, max_rate)
    if not os.path.lexists(text) and resembles_url(text):
        raise ReprocsError("the source is no file; write a URL as rtsp://USER:PASSWORD@HOST/PATH")
    return Pipe(text, max_rate) if is_pipe(text) else Playback(text, loop, max_rate)
