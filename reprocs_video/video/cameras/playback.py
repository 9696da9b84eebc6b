"""A recording, played at its own pace as if it were a camera."""

import time
from collections.abc import Iterator
from threading import Event

from reprocs_video.video import open_video
from reprocs_video.video.cameras.capture import Capture
from reprocs_video.video.identity import content_id


class Playback:
    """Anything that `open_video` opens."""

    def __init__(self, source: str) -> None:
        self._video = open_video(source)
        self.name = self._video.info.name
        path = self._video.info.path
        self.identity = content_id(path) if path else None
        self.frame_rate = self._video.info.frame_rate
        self.damage: str | None = None

    def captures(self, stop: Event) -> Iterator[Capture]:
        with self._video as video:
            began = time.monotonic()
            for frame in video:
                if stop.wait(max(0.0, began + frame.time - time.monotonic())):
                    return
                yield Capture(frame, frame.time, time.monotonic())
            self.damage = video.damage
