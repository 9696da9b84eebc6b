"""A camera that is plugged into this computer."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

import cv2

from reprocs_video.frame import Frame
from reprocs_video.video.cameras.capture import Capture, SourceLost
from reprocs_video.video.thinning import Thinning

_BACKENDS = {"linux": cv2.CAP_V4L2, "darwin": cv2.CAP_AVFOUNDATION, "win32": cv2.CAP_DSHOW}
_PERMISSIONS = {
    "linux": "that you are in the group 'video'",
    "darwin": "that your terminal is allowed under System Settings > Privacy & Security > Camera",
    "win32": "that desktop apps are allowed under Settings > Privacy & security > Camera",
}


class Webcam:
    """The camera with this number, counted from 0, or at this device's path."""

    damage: str | None = None
    identity: str | None
    frame_rate: float | None = None

    def __init__(self, device: int | str, max_rate: float | None) -> None:
        self.name = self.identity = f"camera {device}"
        self._device = device  # a path is followed anew each time: its number may change
        self._max_rate = max_rate
        self._size: tuple[int, int] | None = None
        # Say at once if there is none. macOS also asks for permission only on the main thread.
        with self._opened():
            pass

    def captures(self, stop: Event) -> Iterator[Capture]:
        with self._opened() as device:
            declared = device.get(cv2.CAP_PROP_FPS)
            thinning = Thinning(declared if declared > 0 else None, self._max_rate)
            self.frame_rate = thinning.rate
            while not stop.is_set():
                worked, pixels = device.read()
                arrived = time.monotonic()
                if not worked:
                    raise SourceLost(f"{self.name}: it gives no picture; is it unplugged or busy?")
                if not thinning.takes(arrived):
                    continue
                self._size = self._size or (pixels.shape[1], pixels.shape[0])
                rgb = cv2.cvtColor(cv2.resize(pixels, self._size), cv2.COLOR_BGR2RGB)
                yield Capture(Frame.from_array(rgb.astype("uint8", copy=False)), None, arrived)

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # we name the cause
        device = cv2.VideoCapture(self._device, _BACKENDS.get(sys.platform, cv2.CAP_ANY))
        try:
            if not device.isOpened():
                raise SourceLost(
                    f"{self.name}: no camera found; check that it is plugged in, that no other "
                    f"program uses it, and {_PERMISSIONS.get(sys.platform, 'that you may use it')}"
                    ", or give a URL or a file"
                )
            yield device
        finally:
            device.release()
