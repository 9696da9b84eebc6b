"""A recording, played at its own pace as if it were a camera."""

import time
from collections.abc import Iterator
from threading import Event

from reprocs_video.video import open_video
from reprocs_video.video.cameras.capture import Capture
from reprocs_video.video.identity import content_id


class Playback:
    """Anything that `open_video` opens. With `loop`, it starts again at its end; time runs on."""

    def __init__(self, source: str, loop: bool, max_rate: float | None) -> None:
        self._video, self._loop = open_video(source, max_rate=max_rate), loop
        self.name = self._video.info.name
        path = self._video.info.path
        self.identity = content_id(path) if path else None
        self.frame_rate: float | None = self._video.info.frame_rate
        self.damage: str | None = None

    def captures(self, stop: Event) -> Iterator[Capture]:
        with self._video as video:
            began, played = time.monotonic(), 0.0
            while True:
                for frame in video:
                    stamp = played + frame.time
                    if stop.wait(max(0.0, began + stamp - time.monotonic())):
                        return
                    yield Capture(frame, stamp, time.monotonic())
                self.damage = video.damage
                if not self._loop:
                    return
                played = stamp + 1 / video.info.frame_rate
                video.seek(0)
