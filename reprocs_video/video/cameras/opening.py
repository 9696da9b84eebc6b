"""Choose the source that the user named."""

import os
import re
import stat
from pathlib import Path

from reprocs_video.errors import ReprocsError
from reprocs_video.video.cameras.address import Address
from reprocs_video.video.cameras.capture import Source
from reprocs_video.video.cameras.playback import Playback
from reprocs_video.video.cameras.stream import NetworkCamera, Pipe
from reprocs_video.video.cameras.webcam import Webcam

_CAMERA = re.compile(r"(?:/dev/video)?(\d{1,2})")


def open_source(text: str) -> Source:
    """Take a camera's number, a URL, "-", or the name of a file or a named pipe."""
    if camera := _CAMERA.fullmatch(text):
        return Webcam(int(camera[1]))
    if "://" in text:
        return NetworkCamera(Address.parse(text))
    if text == "-":
        return Playback(text) if _is_file(0) else Pipe("standard input")
    if not os.path.lexists(text) and re.search(r":.*[@=]|\?.*=", text):
        # It is not repeated, because a mistyped URL can hold a password.
        raise ReprocsError("the source is no file; write a URL as rtsp://USER:PASSWORD@HOST/PATH")
    if os.path.lexists(text) and Path(text).is_fifo():
        return Pipe(text, text)
    return Playback(text)


def _is_file(descriptor: int) -> bool:
    return stat.S_ISREG(os.fstat(descriptor).st_mode)
