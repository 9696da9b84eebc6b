"""Read the frames to choose samples from: all of a short input, and bursts from a long file."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from reprocs_video.errors import ReprocsError
from reprocs_video.frame import Frame
from reprocs_video.video import Video, open_video

BURSTS = 40
BURST_FRAMES = 75
LONG = 2 * BURSTS * BURST_FRAMES


class FrameSource:
    """Bursts, because a preview falls on keyframes, and a lamp can blink in time with those."""

    def __init__(self, video: Video, fps: float | None, on_frame: Callable[[], object]) -> None:
        self._video, self._fps, self._on_frame = video, fps, on_frame
        self.damage: str | None = None
        """Where and how the input is broken. Final once iteration has ended."""

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._frames():
            self._on_frame()
            yield frame

    def _frames(self) -> Iterator[Frame]:
        video, info = self._video, self._video.info
        if video.seekable and info.path and info.duration and (info.expected_frames or 0) > LONG:
            first = next(video)
            yield first
            yield from self._bursts(info.path, first.time, info.duration)
        else:
            yield from video
            self.damage = video.damage

    def _bursts(self, path: Path, first: float, duration: float) -> Iterator[Frame]:
        places = np.arange(BURSTS) + np.random.default_rng(0).uniform(0, 0.5, BURSTS)
        for start in first + duration * places / BURSTS:
            try:
                with open_video(path, start=start, end=first + duration, fps=self._fps) as burst:
                    yield from (frame for _, frame in zip(range(BURST_FRAMES), burst, strict=False))
                    self.damage = self.damage or burst.damage
            except ReprocsError:
                self.damage = self.damage or f"it has no readable frames from {start:.0f} s on"
                return
